"""The project tab: what this office is, and its options."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from office.base.editor import editor_command
from office.base.environment import machine_name
from office.base.errors import OfficeError
from office.base.files import change_stamp
from office.config.check import check_path
from office.config.notes import notes_path
from office.config.project import config_path
from office.records.sandbox import Sandbox
from panes.project.options import OPTIONS, Option, explanation, summary, typed
from panes.shared.app import PaneApp
from panes.shared.containers import Page, Split
from panes.shared.dialogs import Choice
from panes.shared.jobs import Failed
from panes.shared.keys import key
from panes.shared.states import section
from panes.shared.suspend import run_program
from panes.shared.table import Column, Table
from panes.shared.theme import BAD, MUTED, STRONG, WARN, Cell, line, lines

if TYPE_CHECKING:
    from office.context import Office
    from office.tasks.model import Snapshot

_LOOK_SECONDS = 2


class ProjectTab(Vertical):
    SCOPED_CSS = False  # A scoped rule cannot name the screen.
    DEFAULT_CSS = """
    ProjectTab > Static { height: auto; padding: 0 2; }
    ProjectTab > Split > Page { max-height: 5; }
    Screen.-wide ProjectTab > Static { margin: 1 0; }
    Screen.-wide ProjectTab > Split > Page { max-height: 100%; }
    """
    BINDINGS = [
        key("project.change", "enter", "Change", "Change the chosen option."),
        key("project.edit", "e", "Editor", "Open the file that holds the chosen option in your editor."),
    ]

    def __init__(self) -> None:
        self._facts = Static()
        self._values: dict[str, str] = {}
        self._options = Table[Option](
            [Column(width=14), Column()],
            key=lambda option: option.key,
            cells=lambda option: (option.label, summary(option, self._values[option.key])),
            title="Options",
        )
        self._about = Page(title="About")
        super().__init__(self._facts, Split(self._options, self._about), id="project")
        self._session: str | None = None
        self._stamps: object = None

    @property
    def _pane(self) -> PaneApp:
        return cast(PaneApp, self.app)

    def on_mount(self) -> None:
        self.screen.set_focus(self._options)

    def watch_files(self) -> None:
        self.set_interval(_LOOK_SECONDS, self._load_if_changed)

    def _load_if_changed(self) -> None:
        if self._read_stamps() != self._stamps:
            self.load()

    def load(self) -> None:
        office, self._stamps = self._pane.office, self._read_stamps()
        self._pane.fetch("options", partial(_read_options, office), self._show_options, self._show_failure)
        self._pane.fetch("session", partial(_session_name, office), self._show_session)
        self.show_facts()

    def _read_stamps(self) -> object:
        office = self._pane.office
        files = [change_stamp(path(office.folder)) for path in (config_path, check_path, notes_path)]
        return files, office.store.stamp(Sandbox)

    def show_facts(self) -> None:
        pane = self._pane
        if not (pane.local and pane.local.office):
            return
        binding = pane.office.binding
        facts: dict[str, Cell] = {
            "project": line((binding.project_name, STRONG), "  ", (binding.project_id, MUTED)),
            "folder": binding.folder,
            "machine": machine_name(),
            "session": self._session or line(("…", MUTED)),
            "server": binding.url or "embedded",
            "tasks": _task_counts(pane.snapshot),
        }
        if binding.elsewhere:
            from office.tasks.sharing import FROM_HERE

            facts["agents"] = line((f"work in {binding.elsewhere}. ", WARN), FROM_HERE)
        self._facts.update(lines(line((f"{label:<9}", MUTED), value) for label, value in facts.items()))

    def _show_session(self, name: str) -> None:
        self._session = name
        self.show_facts()

    def _show_options(self, values: dict[str, str]) -> None:
        self._values = values
        self._options.show(OPTIONS)
        self.on_table_moved()

    def _show_failure(self, error: OfficeError) -> None:
        # The values that were read last are no longer the ones in force.
        self._options.empty = "not known: press e to mend harness.toml"
        self._options.show([])
        self._about.show(lines([line((error.message, BAD)), error.fix]))
        self._values = {}

    def on_table_moved(self) -> None:
        if option := self._options.current:
            self._about.border_title = line(option.key)
            self._about.show(explanation(option, self._values[option.key]), option)
        self.refresh_bindings()

    def why_not_change(self) -> str | None:
        if not (option := self._options.current):
            return "No option is chosen."
        return self._pane.why_offline() if option.key in ("base", "default_agent") else None

    def action_change(self) -> None:
        pane, option = self._pane, self._options.current
        assert option
        value, title = self._values[option.key], option.label.capitalize()

        def pick(names: list[str]) -> None:
            choices = [Choice(name, name, "now" if name == value else "") for name in names]
            pane.pick(title, choices, partial(self._save, option), message=option.about, current=value)

        def ask(start: str, refusal: str = "") -> None:
            def save(text: str) -> None:
                if text.strip() != value:
                    self._save(option, text, lambda error: ask(text, f"{error.message} {error.fix}"))

            message = line((refusal, BAD)) if refusal else option.about
            pane.ask(title, save, message=message, value=start, multiline=option.multiline, allow_empty=True)

        if option.key == "base":
            pane.perform("Listing branches", partial(_branches, pane.office), pick)
        elif option.key == "default_agent":
            pick([agent.name for agent in pane.snapshot.agents] if pane.snapshot else [])
        elif option.choices:
            pick(list(option.choices))
        else:
            ask(value)

    def _save(self, option: Option, text: str, refused: Failed | None = None) -> None:
        def saved(_: object) -> None:
            self._pane.say(f"Saved the {option.label}." if option.multiline else f"Saved {option.key}.")
            self.load()

        self._pane.perform(
            "Saving", partial(_set_option, self._pane.office, option.key, text), saved, refused
        )

    def action_edit(self) -> None:
        option, folder = self._options.current, self._pane.office.folder
        files: dict[str, Path] = {"check": check_path(folder), "notes": notes_path(folder)}
        path = files.get(option.key if option else "", config_path(folder))
        if run_program(self.app, editor_command(str(path)), folder) in (126, 127):
            raise OfficeError("no-editor", "The editor could not be started.", "Check $VISUAL and $EDITOR.")
        self.load()


def _task_counts(snapshot: "Snapshot | None") -> Content:
    if snapshot is None:
        return line(("not known", MUTED))
    counts = Counter(section(task).lower() for task in snapshot.tasks)
    return line(
        " · ".join(f"{group} {count:,}" for group, count in counts.items()) or "no tasks in this project"
    )


def _read_options(office: "Office") -> dict[str, str]:
    from office.adoption.options import read_options

    return {name: typed(value) for name, value in read_options(office).items()}


def _set_option(office: "Office", name: str, text: str) -> None:
    from office.adoption.options import set_option

    set_option(office, name, text)


def _session_name(office: "Office") -> str:
    from office.session.listing import find_session

    session = find_session(office.folder)
    return session.name if session else f"{office.binding.session} (closed)"


def _branches(office: "Office") -> list[str]:
    from office.context import BRANCH_PREFIXES

    return sorted(name for name in office.repo.branch_tips() if not name.startswith(BRANCH_PREFIXES))
