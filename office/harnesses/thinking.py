"""Levels of thinking. A harness passes over one that its model lacks, or sends it on to be refused."""

import re

from office.base.errors import OfficeError
from office.base.text import start_of
from office.harnesses.harness import Harness, Model

DEFAULT = "default"  # As the user's own settings for the harness have it.


def levels_of(harness: Harness, model: Model | None) -> tuple[str, ...] | None:
    """None: they are not known, so any word may be one."""
    return model.levels if model and model.levels is not None else harness.thinking_levels or None


def has_level(harness: Harness, model: Model | None, level: str) -> bool:
    levels = levels_of(harness, model)
    return bool(re.fullmatch(r"[a-z][a-z0-9_-]{0,29}", level)) if levels is None else level in levels


def require_level(harness: Harness, model: Model | None, typed: str) -> str:
    """Empty for the default."""
    level = typed.strip().casefold()
    if level == DEFAULT or has_level(harness, model, level):
        return "" if level == DEFAULT else level
    levels, owner = levels_of(harness, model), f"{model.name} in {harness.title}" if model else harness.title
    if levels == ():
        raise OfficeError("bad-config", f"{owner} has no levels of thinking.", "Choose another model.")
    known = ", ".join(levels) if levels else "a word that the model knows, such as high"
    message = f"{owner} has no level of thinking {start_of(typed, 60)!r}."
    raise OfficeError("bad-config", message, f"Give {known}, or {DEFAULT}.")
