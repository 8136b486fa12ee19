"""The user's model, for a program that calls it directly."""

from office.harnesses import registry
from office.harnesses.harness import Endpoint

__all__ = ["Endpoint", "model_endpoint"]


def model_endpoint(harness: str, model: str | None) -> Endpoint | None:
    """None when there is no such model, or it needs the harness itself, as a subscription does."""
    chosen = registry.harness(harness)
    if not chosen.installed():
        return None
    catalog = chosen.catalog()
    found = chosen.find_model(model or catalog.default or "", catalog)
    return chosen.endpoint(found) if found else None
