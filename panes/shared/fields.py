"""Text fields. Their cursors do not blink, since a blink wakes an idle pane twice a second."""

from collections.abc import Callable

from textual import events
from textual.strip import Strip
from textual.suggester import Suggester
from textual.widgets import Input

from office.base.text import one_line
from panes.shared.keys import key
from panes.shared.theme import safe_strip

_JOINERS = ("\u200c", "\u200d")  # Persian and joined emoji need them. Textual calls them unprintable.


def is_text(event: events.Key) -> bool:
    return event.is_printable or event.character in _JOINERS


class Field(Input):
    """One line of text."""

    def __init__(
        self,
        value: str = "",
        placeholder: str = "",
        id: str | None = None,
        suggester: Suggester | None = None,
    ) -> None:
        super().__init__(value, placeholder, id=id, suggester=suggester, compact=True, select_on_focus=False)
        self.cursor_blink = False

    def render_line(self, y: int) -> Strip:
        return safe_strip(super().render_line(y))

    def on_key(self, event: events.Key) -> None:
        if event.character and is_text(event) and not event.is_printable:
            self.replace(event.character, *self.selection)

    def on_paste(self, event: events.Paste) -> None:
        # Input would keep the first line and drop the rest without a word.
        event.prevent_default()
        event.stop()
        self.take_paste(event.text.replace("\r\n", "\n").replace("\r", "\n"))

    def take_paste(self, pasted: str) -> None:
        self.replace(one_line(pasted.strip("\n")), *self.selection)


class FilterField(Field):
    BINDINGS = [
        key("filter.keep", "enter,down", "Keep", "Keep the filter and go back to the list."),
        key("filter.clear", "escape", "Clear", "Clear the filter.", action="app.back"),
    ]

    def __init__(self, value: str, changed: Callable[[str], None], kept: Callable[[], None]) -> None:
        super().__init__(value)
        self._changed, self._kept = changed, kept

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        if self.has_focus:
            self._changed(event.value)

    def action_keep(self) -> None:
        self._changed(self.value)
        self._kept()
