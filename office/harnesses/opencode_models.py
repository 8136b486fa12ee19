"""OpenCode's list of models. It has free hosted ones with no login, to which nobody's code goes unasked."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from office.config.settings import Price
from office.harnesses import user_files
from office.harnesses.harness import Catalog, Model
from office.harnesses.plans import is_plan

_HOSTED = "opencode"
_ENTRY = re.compile(r"^\{$.*?^\}$", re.MULTILINE | re.DOTALL)


class _Cost(msgspec.Struct):
    input: float = 0
    output: float = 0
    cache: dict[str, float] = {}


class Listed(msgspec.Struct):
    id: str
    provider: str = msgspec.field(name="providerID")
    cost: _Cost = msgspec.field(default_factory=_Cost)
    capabilities: dict[str, Any] = {}
    release_date: str = ""
    variants: dict[str, Any] = {}

    @property
    def name(self) -> str:
        return f"{self.provider}/{self.id}"

    @property
    def price(self) -> Price | None:
        """It gives zeros for a model that it has no price for."""
        cost = self.cost
        if max(cost.input, cost.output) <= 0:
            return None
        read, written = (cost.cache.get(kind) or None for kind in ("read", "write"))
        return Price(input=cost.input, output=cost.output, cache_read=read, cache_write=written)


def listed_in(printed: str) -> list[Listed]:
    """From `opencode models --verbose`. A model that cannot call tools cannot be an agent."""
    found = []
    for entry in _ENTRY.findall(printed):
        with suppress(msgspec.DecodeError):
            found.append(msgspec.json.decode(entry, type=Listed))
    return [each for each in found if each.capabilities.get("toolcall", True)]


def catalog_of(
    listed: Sequence[Listed],
    *,
    logins: Mapping[str, Any],
    set_up: Mapping[str, Any],
    usual: Sequence[str],
    hosted_key: bool,
) -> Catalog:
    """`usual` is what the user has chosen in OpenCode, the surest first."""

    def model(each: Listed) -> Model:
        signed_in = user_files.table_in(logins, each.provider).get("type") == "oauth"
        return Model(
            name=each.name,
            provider=each.provider,
            id=each.id,
            price=each.price,
            subscription=signed_in or is_plan(each.provider),
            levels=tuple(each.variants),
        )

    def is_stored(each: Listed) -> bool:
        return each.provider in logins or each.provider in set_up

    free = [each for each in listed if each.provider == _HOSTED and not each.price]
    own = {each.name: each for each in listed if each not in free or hosted_key or _HOSTED in logins}
    newest = sorted(own.values(), key=lambda each: (is_stored(each), each.release_date), reverse=True)
    chosen = [*(own[name] for name in usual if name in own), *(each for each in newest if each not in free)]
    return Catalog(
        models=[model(each) for each in own.values()] if chosen else [],
        on_request=[model(each) for each in free],
        default=chosen[0].name if chosen else None,
        by_variable=bool(chosen) and not is_stored(chosen[0]),
    )
