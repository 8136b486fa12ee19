"""The form's fields."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.message import Message
from textual.suggester import Suggester
from textual.widgets import Static

from office.base.errors import OfficeError
from panes.shared.fields import Field
from panes.shared.text_box import TextBox
from panes.shared.theme import BAD, Cell, line, text


class Entry(Vertical):
    """One field in a titled box, with a hint on its edge and room for an error."""

    def __init__(self, name: str, field: Field | TextBox) -> None:
        super().__init__(id=name, classes="panel")
        self.field = field
        self.border_title = name.capitalize()
        self._error = Static(classes="error")

    def compose(self) -> ComposeResult:
        yield self.field
        yield self._error

    @property
    def typed(self) -> str:
        return self.field.text if isinstance(self.field, TextBox) else self.field.value

    def fill(self, words: str) -> None:
        if isinstance(self.field, TextBox):
            self.field.load_text(words)
            self.field.move_cursor(self.field.document.end)
        else:
            self.field.value = words
            self.field.cursor_position = len(words)

    def show_hint(self, hint: Cell) -> None:
        self.border_subtitle = line(hint) if hint else None

    def show_error(self, error: OfficeError | None) -> None:
        self.set_class(error is not None, "-wrong")
        if error:
            self._error.update(text(f"{error.message} {error.fix}", BAD))


class TitleField(Field):
    """Of a paste with several lines, the first is the title and the rest is for the description."""

    @dataclass
    class Overflowed(Message):
        rest: str

    @dataclass
    class Filled(Message):
        """A paste is all that the field was given, so it may be a list of tasks."""

        pasted: str

    def take_paste(self, pasted: str) -> None:
        first, _, rest = pasted.strip("\n").partition("\n")
        was_empty = not self.value.strip()
        super().take_paste(first)
        if rest:
            self.post_message(self.Overflowed(rest.lstrip("\n")))
        if was_empty:
            self.post_message(self.Filled(pasted))


class CommandField(Field):
    def take_paste(self, pasted: str) -> None:
        from office.tasks.texts import joined_commands

        super().take_paste(joined_commands(pasted) if "\n" in pasted.strip() else pasted)


class Completion(Suggester):
    """Completes the last word, or with `several` false the whole value, from names that change."""

    def __init__(self, names: Callable[[], Iterable[str]], several: bool) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self._names, self._several = names, several

    async def get_suggestion(self, value: str) -> str | None:
        start = value.replace(",", " ").rpartition(" ")[2] if self._several else value
        fitting = (name for name in self._names() if start and name.casefold().startswith(start.casefold()))
        found = next(fitting, None)
        return found and value.removesuffix(start) + found
