"""Dialogs. Each gives its answer to a callback, and Esc gives none."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widget import Widget

from office.base.errors import OfficeError
from panes.shared.bars import Footer
from panes.shared.containers import Page
from panes.shared.keys import key
from panes.shared.table import Column, Heading, Table
from panes.shared.theme import MUTED, Cell, line, lines, text

T = TypeVar("T")
_PICK_ROOM = 67  # For a label and its note, in a dialog of the usual width.


class Dialog(ModalScreen[T | None], Generic[T]):
    """A titled box with its own keys below. A subclass gives `body`, and ends with `answer`."""

    AUTO_FOCUS = "*"
    BINDINGS = [key("dialog.back", "escape", "Back", "Close this without doing anything.")]

    def __init__(self, title: str, *, danger: bool = False) -> None:
        super().__init__(classes="-danger" if danger else None)
        self._heading = line(title)

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = self._heading
            yield from self.body()
            yield Footer()

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    def answer(self, value: T | None) -> None:
        if self.is_active:  # A second key may arrive before the dialog has gone.
            self.dismiss(value)

    def action_back(self) -> None:
        self.answer(None)


class Notice(Dialog[T]):
    """Text to read."""

    def __init__(self, title: str, message: Cell, *, danger: bool = False) -> None:
        super().__init__(title, danger=danger)
        self.message = message

    def body(self) -> Iterable[Widget]:
        page = Page()
        page.show(self.message)
        yield page


class Confirm(Notice[bool]):
    BINDINGS = [
        key("dialog.yes", "y", "Yes", "Do it."),
        key("dialog.no", "n", "No", "Leave everything as it is.", action="back"),
    ]

    def action_yes(self) -> None:
        self.answer(True)


class Failure(Notice[None]):
    """The one way in which a failed action is shown: the cause, then the next step."""

    BINDINGS = [
        key("dialog.close", "enter", "Close", "Close this.", action="back"),
        key("dialog.copy", "c", "Copy", "Copy the message to the clipboard."),
    ]

    def __init__(self, error: OfficeError, title: str) -> None:
        super().__init__(title, lines([text(error.message, "bold"), "", error.fix]), danger=True)

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(str(self.message))
        self.query_one(".dialog").border_subtitle = "copied"

    def on_key(self, event: events.Key) -> None:
        """The next step may name one of the pane's keys, so those close this and act."""
        below = self.app.screen_stack[-2].active_bindings.get(event.key) if self.is_active else None
        if below and event.is_printable and below.binding.id and event.key not in self.active_bindings:
            event.stop()
            self.answer(None)
            self.app.call_later(self.app.run_action, below.binding.action, below.node)


@dataclass(frozen=True)
class Choice(Generic[T]):
    value: T
    label: Cell
    note: Cell = ""


class Pick(Dialog[Choice[T]]):
    """One of a list. Typing narrows the list."""

    BINDINGS = [
        key("dialog.choose", "enter", "Choose", "Take the marked line.", priority=True),
        key("dialog.next", "down,ctrl+n", "Next", "Mark the next line.", action="step(1)", footer=False),
        key(
            "dialog.previous",
            "up,ctrl+p",
            "Previous",
            "Mark the line above.",
            action="step(-1)",
            footer=False,
        ),
    ]

    def __init__(
        self, title: str, choices: Sequence[Choice[T] | Heading], message: Cell = "", current: T | None = None
    ) -> None:
        super().__init__(title)
        self._choices, self._message, self._current = choices, message, current
        real = [choice for choice in choices if isinstance(choice, Choice)]
        widest = max((line(choice.label).cell_length for choice in real), default=0)
        noted = max((line(choice.note).cell_length for choice in real), default=0)
        self.set_class(widest + noted > _PICK_ROOM, "-large")
        self._list = Table[Choice[T]](
            [Column(width=min(widest, 36)), Column()] if noted else [Column(), Column(width=0)],
            key=lambda choice: str(id(choice)),
            cells=lambda choice: (choice.label, line(choice.note).stylize(MUTED)),
            empty="nothing to choose from",
        )
        self._list.can_focus = False

    def body(self) -> Iterable[Widget]:
        from textual.widgets import Static

        from panes.shared.fields import Field

        if self._message:
            yield Static(lines([self._message]), classes="lead")
        yield Field(placeholder="type to narrow the list")
        yield self._list

    def on_mount(self) -> None:
        self._list.styles.height = max(2, min(len(self._choices), self.app.size.height // 2))
        self._list.show(self._choices)
        self.watch(self.query_one("Field"), "value", self._narrow, init=False)
        for choice in self._list.items:
            if self._current is not None and choice.value == self._current:
                self._list.move_to(str(id(choice)))

    def _narrow(self, typed: str) -> None:
        """Enter should take the line of that name, not an earlier one whose note has the word."""
        self._list.set_filter(typed)
        if name := typed.strip().casefold():
            labels = [(str(choice.label).casefold(), choice) for choice in self._list.items]
            named = [choice for label, choice in labels if label.endswith(name)]
            named += (choice for label, choice in labels if name in label)
            if named:
                self._list.move_to(str(id(named[0])))

    def action_step(self, distance: int) -> None:
        (self._list.action_scroll_down if distance > 0 else self._list.action_scroll_up)()

    def action_choose(self) -> None:
        if self._list.current:
            self.answer(self._list.current)
