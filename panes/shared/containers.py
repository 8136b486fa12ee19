"""The parts that a pane's body is laid out from."""

from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Container, Vertical, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Static

from panes.shared.keys import MOVE_KEYS
from panes.shared.theme import INFO, MUTED, Cell, fitted, line, text


class Split(Container):
    """Its children stand side by side on a wide screen, and above each other on any other."""


class Page(VerticalScroll):
    """Wrapped text that scrolls. For thousands of lines, draw line by line instead."""

    BINDINGS = [*MOVE_KEYS]

    def __init__(self, *, title: str = "", id: str | None = None) -> None:
        super().__init__(id=id, classes="panel" if title else None)
        self.border_title = line(title) if title else None
        self._body = Static(markup=False)
        self._subject: object = None
        self._shown = Content("")

    def compose(self) -> ComposeResult:
        yield self._body

    def show(self, content: Cell, subject: object = None) -> None:
        """Replace the text. The view goes back to the top only when the subject is another."""
        content = text(content) if isinstance(content, str) else content
        if not content.is_same(self._shown):
            self._shown = content
            self._body.update(content)
        if subject != self._subject:
            self._subject = subject
            self.scroll_home(animate=False, immediate=True)


class Tabs(Vertical):
    """Shows one child at a time. A child's id is the name of its tab."""

    @dataclass
    class Changed(Message):
        name: str

    def __init__(self, *children: Widget) -> None:
        self._bar = _TabBar(self)
        super().__init__(self._bar, *children)
        self.active = ""
        self.note = Content("")

    @property
    def names(self) -> list[str]:
        return [child.id for child in self.children if child.id]

    def on_mount(self) -> None:
        self._display(self.active or self.names[0])

    def show(self, name: str) -> None:
        if name != self.active:
            self._display(name)
            parts = self.get_child_by_id(name).walk_children(Widget, with_self=True)
            self.screen.set_focus(next((part for part in parts if part.focusable and part.display), None))
            self.post_message(self.Changed(name))

    def step(self, distance: int) -> None:
        self.show(self.names[(self.names.index(self.active) + distance) % len(self.names)])

    def set_note(self, note: Cell) -> None:
        """A few words to the right of the tabs' names."""
        self.note = line(note)
        self._bar.refresh()

    def _display(self, name: str) -> None:
        self.active = name
        for child in self.children:
            child.display = child.id in (None, name)
        self._bar.refresh()
        self.refresh_bindings()


class _TabBar(Widget):
    ALLOW_SELECT = False

    def __init__(self, tabs: Tabs) -> None:
        super().__init__(classes="tab-bar")
        self._tabs = tabs
        self.auto_links = False

    def render(self) -> Content:
        bar = Content("")
        for place, name in enumerate(self._tabs.names):
            style = f"bold reverse {INFO}" if name == self._tabs.active else MUTED
            bar += line(" ", line((f" {name} ", style)).stylize(f"@click=show({place})"))
        return line(bar, " ", fitted(self._tabs.note, self.size.width - bar.cell_length - 2, right=True))

    def action_show(self, place: int) -> None:
        self._tabs.show(self._tabs.names[place])
