"""Naming a key in a sentence."""

from textual.binding import Binding

from panes.shared.app import PaneApp
from panes.shared.keys import spelled


def key_of(app: PaneApp, name: str) -> str:
    """The key of one of the pane's own actions, as the user has mapped it, active now or not."""
    declared = next(each.key for each in app.BINDINGS if isinstance(each, Binding) and each.id == name)
    return spelled((app.settings.keys.get(name, "").strip() or declared).split(",")[0] or "comma")
