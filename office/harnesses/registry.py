"""The harnesses, by name."""

from collections.abc import Sequence
from datetime import timedelta

from office.base.clock import now
from office.base.errors import OfficeError
from office.base.text import did_you_mean, nearest
from office.harnesses.claude import ClaudeCode
from office.harnesses.codex import Codex
from office.harnesses.harness import TOO_OLD, Harness, Model
from office.harnesses.opencode import OpenCode
from office.harnesses.pi import Pi

HARNESSES: dict[str, Harness] = {each.name: each for each in (Pi(), ClaudeCode(), Codex(), OpenCode())}
BROUGHT_ALONG = next(each for each in HARNESSES.values() if each.brought_along)
_JUST_NOW = timedelta(seconds=5)  # Asking again takes seconds, and nobody signs in that fast.


def harness(name: str) -> Harness:
    if name not in HARNESSES:
        fix = did_you_mean(name, HARNESSES, f"Choose one of {', '.join(HARNESSES)}.")
        raise OfficeError("bad-config", f"There is no harness {name!r}.", fix)
    return HARNESSES[name]


def preferred_harness(model: str | None = None) -> Harness:
    """The first that has `model`, else the first with a login. With none, the one brought along.

    A sign-in beats a variable, which may be in the shell for something else.
    """
    ranked = []
    too_old = []
    for candidate in HARNESSES.values():
        try:
            catalog = candidate.catalog()
        except OfficeError as error:  # Repair reports a missing or broken one if an agent uses it.
            too_old += [candidate] if error.code == TOO_OLD else []
            continue
        found = candidate.find_model(model, catalog) if model else None
        if not (catalog.models or found):
            continue
        is_listed = not model or found in (*catalog.models, *catalog.on_request)
        if is_listed and not catalog.by_variable:
            return candidate
        ranked.append(((not is_listed, not found, catalog.by_variable), candidate))
    return min(ranked, key=lambda each: each[0])[1] if ranked else (*too_old, BROUGHT_ALONG)[0]


def require_model(chosen: Harness, name: str | None, extensions: Sequence[str] = ()) -> Model:
    """The model of that name, or the user's usual one. Raises `no-model` with the way to get one."""
    for refresh in (False, True):  # A kept list may hide a new model or a new login.
        catalog = chosen.catalog(extensions, refresh)
        if model := chosen.find_model(name or catalog.default or "", catalog):
            return model
        if not catalog.models and catalog.probed_at and now() - catalog.probed_at < _JUST_NOW:
            break
    if not catalog.models:
        raise OfficeError(
            "no-model",
            f"{chosen.title} has no login or key, so no model can run.",
            "Sign in with `office agent login`, or export a key and run `office` again. "
            "To do the task by hand, assign it to `me`.",
        )
    raise unknown_model(chosen, name or "", [model.name for model in catalog.models])


def unknown_model(chosen: Harness, name: str, known: Sequence[str]) -> OfficeError:
    same_id = [full for full in known if full.endswith(f"/{name}")]
    near = same_id or nearest(name, known) or known[:3]
    return OfficeError(
        "no-model",
        f"{chosen.title} has no model {name!r}. The nearest: {', '.join(near)}.",
        "Choose one with `office agent set NAME --model MODEL`. `office agent models` lists them all.",
    )
