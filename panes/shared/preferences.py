"""The user's theme and keys, from settings.toml."""

from typing import Any

from textual.app import App

from office.base.errors import OfficeError
from office.base.text import did_you_mean
from office.config.settings import Settings, settings_path
from panes.shared.keys import DECLARED
from panes.shared.theme import default_theme

_EVERY_PANE = ("pane", "go", "move")


def apply_preferences(app: App[Any], pane: str, settings: Settings) -> OfficeError | None:
    """Use whatever can be used, and return the first thing that cannot."""
    if not app.no_color:
        app.theme = settings.theme if settings.theme in app.available_themes else default_theme()
    keymap = {name: _key_names(keys) for name, keys in settings.keys.items() if keys.strip()}
    app.set_keymap(keymap)
    if settings.theme and settings.theme not in app.available_themes:
        fix = did_you_mean(settings.theme, app.available_themes, "Ctrl+T lists the themes.")
        return OfficeError("bad-config", f"{settings_path()}: there is no theme {settings.theme}.", fix)
    for name in sorted(keymap.keys() - DECLARED.keys()):
        if name.partition(".")[0] in (pane, *_EVERY_PANE):
            fix = did_you_mean(name, DECLARED, "The manual's page on the panes lists the names.")
            return OfficeError("bad-config", f"{settings_path()}: no key is named {name}.", fix)
    return None


def _key_names(keys: str) -> str:
    """`Ctrl+X, Esc` as Textual spells it. A single letter keeps its case."""
    names = [name.strip() for name in keys.split(",") if name.strip()] or ["comma"]
    spelled = (name if len(name) == 1 else name.lower() for name in names)
    return ",".join(
        {"esc": "escape", "pgup": "pageup", "pgdn": "pagedown"}.get(name, name) for name in spelled
    )
