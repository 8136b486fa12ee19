"""The dialog that asks for text."""

from collections.abc import Callable, Iterable

from textual.widget import Widget
from textual.widgets import Static

from office.base.errors import OfficeError
from panes.shared.dialogs import Dialog
from panes.shared.fields import Field
from panes.shared.keys import key
from panes.shared.text_box import TextBox
from panes.shared.theme import BAD, Cell, lines, text


class Ask(Dialog[str]):
    """`check` may raise an OfficeError, which is shown at the field and keeps the dialog open."""

    BINDINGS = [key("dialog.submit", "enter", "Done", "Accept this text.", priority=True)]

    def __init__(
        self,
        title: str,
        message: Cell = "",
        value: str = "",
        *,
        multiline: bool = False,
        allow_empty: bool = False,
        check: Callable[[str], object] | None = None,
    ) -> None:
        super().__init__(title)
        self._message, self._allow_empty, self._check = message, allow_empty, check
        self._field = TextBox(value) if multiline else Field(value)
        self._error = Static(classes="refusal")
        self._error.display = False

    def body(self) -> Iterable[Widget]:
        if self._message:
            yield Static(lines([self._message]), classes="lead")
        yield self._field
        yield self._error

    def action_submit(self) -> None:
        typed = self._field.text if isinstance(self._field, TextBox) else self._field.value
        try:
            if not (typed.strip() or self._allow_empty):
                raise OfficeError("usage", "This is empty.", "Type something, or press Esc.")
            if self._check:
                self._check(typed)
        except OfficeError as error:
            self._error.update(text(f"{error.message} {error.fix}", BAD))
            self._error.display = True
        else:
            self.answer(typed)
