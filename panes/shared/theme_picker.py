"""Choosing a theme by looking at it."""

from collections.abc import Iterable

from textual.theme import Theme

from panes.shared.dialogs import Choice, Pick
from panes.shared.table import Table


class ThemePicker(Pick[str]):
    """The pane takes on the marked theme, and its former one again if none is chosen."""

    def __init__(self, themes: Iterable[Theme], current: str) -> None:
        ordered = sorted(themes, key=lambda theme: (not theme.name.startswith("office"), not theme.ansi))
        choices = [Choice(theme.name, theme.name, _note(theme)) for theme in ordered]
        super().__init__("Theme", choices, current=current)
        self._before = current

    def on_table_moved(self, event: Table.Moved) -> None:
        event.stop()
        if self.is_active and self._list.current:
            self.app.theme = self._list.current.value

    def action_back(self) -> None:
        self.app.theme = self._before
        super().action_back()


def _note(theme: Theme) -> str:
    return ("dark" if theme.dark else "light") + (", in your terminal's own 16 colours" if theme.ansi else "")
