"""A field of several lines. It is a module of its own because TextArea is slow to import."""

from dataclasses import dataclass

from textual import events
from textual.message import Message
from textual.strip import Strip
from textual.widgets import TextArea

from panes.shared.fields import is_text
from panes.shared.keys import key
from panes.shared.suspend import edit_text
from panes.shared.theme import safe_strip


class TextBox(TextArea):
    """Enter submits, as in a one-line field. A paste keeps its lines."""

    BINDINGS = [
        key("text.new_line", "ctrl+j,shift+enter,alt+enter", "New line", "Start a new line."),
        key("text.editor", "ctrl+o", "Editor", "Write this text in $VISUAL or $EDITOR."),
    ]

    @dataclass
    class Submitted(Message):
        text: str

    def __init__(self, text: str = "", placeholder: str = "", id: str | None = None) -> None:
        super().__init__(text, placeholder=placeholder, id=id, compact=True, highlight_cursor_line=False)
        self.cursor_blink = False

    def on_mount(self) -> None:
        self.move_cursor(self.document.end)

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter":
            event.prevent_default()
            event.stop()
            self.post_message(self.Submitted(self.text))
        elif event.character and is_text(event) and not event.is_printable:
            self.replace(event.character, *self.selection, maintain_selection_offset=False)

    def on_paste(self, event: events.Paste) -> None:
        # TextArea would also take the focus, later, from wherever the next keys have moved it.
        event.prevent_default()
        event.stop()
        self.replace(event.text, *self.selection, maintain_selection_offset=False)

    def render_line(self, y: int) -> Strip:
        return safe_strip(super().render_line(y))

    def action_new_line(self) -> None:
        self.replace("\n", *self.selection, maintain_selection_offset=False)

    def action_editor(self) -> None:
        edited = edit_text(self.app, self.text)
        if edited is not None:
            self.replace(edited, (0, 0), self.document.end, maintain_selection_offset=False)
