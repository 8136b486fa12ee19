"""The switcher as a dialog over any pane."""

from collections.abc import Iterable
from pathlib import Path

from textual.widget import Widget

from panes.shared.dialogs import Dialog
from panes.shared.fields import FilterField
from panes.shared.keys import key
from panes.shared.places import Places


class SwitcherScreen(Dialog[None]):
    CSS = """
    SwitcherScreen .dialog { width: 180; height: 30; padding: 0; }
    SwitcherScreen .dialog Places > * { height: 1fr; max-height: 100%; margin: 0; }
    SwitcherScreen .dialog Footer { margin: 0; }
    """
    BINDINGS = [key("pane.filter", "slash", "Filter", "Show only what holds these words.")]

    def __init__(self, here: Path) -> None:
        super().__init__("Switcher")
        self._places = Places(here, left=lambda: self.answer(None))

    def body(self) -> Iterable[Widget]:
        yield self._places

    def on_mount(self) -> None:
        self._places.load()

    async def action_filter(self) -> None:
        table = self._places.table
        if not self.query(FilterField):
            field = _Filter(table.filter_text, table.set_filter, lambda: self.set_focus(table))
            await self.mount(field, after=self._places)
        self.set_focus(self.query_one(FilterField))

    async def action_clear_filter(self) -> None:
        self._places.table.set_filter("")
        self.set_focus(self._places.table)
        await self.query(FilterField).remove()


class _Filter(FilterField):
    BINDINGS = [key("filter.clear", "escape", "Clear", "Clear the filter.", action="screen.clear_filter")]
