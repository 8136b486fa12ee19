"""From New task to an import: a pasted list, a file, or GitHub's issues."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from office.base.paths import typed_path
from office.base.text import counted, one_line
from panes.new.form import Entry
from panes.shared.app import PaneApp
from panes.shared.dialogs import Choice
from panes.shared.theme import MUTED, WARN

if TYPE_CHECKING:
    from office.tasks.backlog.entries import TaskList
    from panes.new.import_dialog import Outcome

_PASTED = "Your list"  # One name for every paste, so that a mended one is known as the same list.


class Lists:
    def __init__(self, pane: PaneApp, form: Mapping[str, Entry]) -> None:
        self._pane, self._form = pane, form
        self._first_line = ""  # Of the last paste. The title has spaces for its tabs.

    def offer(self, pasted: str) -> None:
        """The paste is in the form already, and stays there unless it is imported."""
        from office.tasks.backlog.from_markdown import ITEM
        from office.tasks.backlog.reading import starts_as_list

        self._first_line = pasted.strip("\n").partition("\n")[0]
        several, is_all = starts_as_list(pasted), self._typed().split() == pasted.split()
        if several and is_all and not self._pane.why_offline():
            self._from_text(pasted)
        elif several or len(ITEM.findall(pasted)) > 1:
            self._pane.say("This is one task. Import files each item of its list as a task.", MUTED)

    def choose_source(self) -> None:
        choices: list[Choice[Callable[[], None]]] = [
            Choice(self._ask_for_file, "A file", "Markdown, CSV or JSON"),
            Choice(self._ask_for_label, "GitHub", "the repository's open issues"),
        ]
        if (typed := self._typed()).strip():
            choices.insert(0, Choice(partial(self._from_text, typed), "This form", "the list that it holds"))
        self._pane.pick("Import tasks from", choices, lambda go_on: go_on())

    def _typed(self) -> str:
        title = self._form["title"].typed
        first = self._first_line if title == one_line(self._first_line) else title
        return "\n".join(filter(None, (first, self._form["description"].typed)))

    def _from_text(self, text: str) -> None:
        from office.tasks.backlog.reading import read_list

        self._open(partial(read_list, text, _PASTED), in_form=True)

    def _ask_for_file(self) -> None:
        from office.tasks.backlog.reading import read_file

        def read(typed: str) -> None:
            self._open(partial(read_file, self._pane.office.folder / typed_path(typed.strip())))

        self._pane.ask("Import a file", read, message="Its path, from the project's folder.")

    def _ask_for_label(self) -> None:
        from office.tasks.backlog.from_github import read_github

        def read(typed: str) -> None:
            labels = [label.strip() for label in typed.split(",") if label.strip()]
            self._open(partial(read_github, self._pane.office, labels))

        message = "The labels that an issue must have, with commas between. Empty: every open issue."
        self._pane.ask("Import from GitHub", read, message=message, allow_empty=True)

    def _open(self, read: Callable[[], "TaskList"], in_form: bool = False) -> None:
        from panes.new.import_dialog import ImportDialog

        dialog = ImportDialog(self._pane, read, self._form["assign"].typed, self._form["land"].typed)
        self._pane.open_dialog(dialog, partial(self._ended, in_form))

    def _ended(self, in_form: bool, outcome: "Outcome") -> None:
        keys = [task.key for task in outcome.filed]
        filed = f"Filed {counted(len(keys), 'task')}"
        if outcome.stopped:
            self._pane.say(f"Stopped. {filed}; the same import files the rest.", WARN, stay=True)
            return
        if in_form:
            for name in ("title", "description", "assign", "land"):
                self._form[name].fill("")
        self._pane.say(
            f"{filed}: {' to '.join(dict.fromkeys([keys[0], keys[-1]]))}." if keys else f"{filed}."
        )
