"""The New task pane."""

from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from pathlib import Path

from textual import events, on
from textual.containers import Horizontal, VerticalScroll
from textual.widget import Widget
from textual.widgets import Input, TextArea

from office.base.errors import OfficeError
from office.base.text import start_of
from office.tasks.model import Snapshot, Task
from office.tasks.state import Group
from panes.new.draft import DraftFile, SavedDraft
from panes.new.form import CommandField, Completion, Entry, TitleField
from panes.new.lists import Lists
from panes.shared.app import PaneApp
from panes.shared.dialogs import Choice
from panes.shared.fields import Field, is_text
from panes.shared.keys import key
from panes.shared.no_model import offer_a_way
from panes.shared.states import state_line, whose
from panes.shared.table import Column, Table
from panes.shared.text_box import TextBox
from panes.shared.theme import MUTED, WARN, line

_FIELD_OF_ERROR = {"blockers": "blocker", "verify": "command"}
_EDITING_KEYS = ("enter", "tab", "shift+tab", "backspace", "delete", "left", "right", "ctrl+j", "ctrl+s")
_PEOPLE = {"yes": "the default agent", "no": "nobody, for now", "me": "by hand, in its own worktree"}
_WAYS_TO_LAND = {"ask": "it waits for you", "auto": "it lands by itself, after the check and a paid review"}


class NewPane(PaneApp):
    HEADING = "New task"
    CSS_PATH = "new.tcss"
    AUTO_FOCUS = None  # Closing `?` must not put the person back into a field.
    BINDINGS = [
        key(
            "new.next",
            "enter",
            "Next",
            "Go to the next field. From Assign on, file the task.",
            priority=True,
        ),
        key("new.leave_fields", "escape", "Leave", "Leave the fields, so that 1 to 8 and ? are keys."),
        key("new.file", "ctrl+s", "File", "File the task, from any field."),
        key("new.plan", "ctrl+g", "Plan", "File it as a goal, for which an agent first proposes steps."),
        key("new.choose", "ctrl+l", "List", "Choose the field's value from a list."),
        key(
            "new.import",
            "f2,I",
            "Import",
            "File many tasks: from a file, from GitHub, or from a list in the form.",
        ),
        key("new.edit", "enter,i", "Edit", "Go back into the fields."),
        key("new.discard", "ctrl+n", "Discard", "Throw this draft away.", footer=False),
    ]

    def __init__(self, folder: Path, alone: bool = False) -> None:
        super().__init__(folder, alone)
        blockers = Completion(lambda: (task.key for task in self._open_tasks()), several=True)
        assignees = Completion(self._assignees, several=False)
        ways = Completion(lambda: _WAYS_TO_LAND, several=False)
        fields: dict[str, Field | TextBox] = {
            "title": TitleField(placeholder="what is to be done, in one line"),
            "description": TextBox(placeholder="what the agent should know"),
            "blocker": Field(placeholder="keys of tasks that must be merged first", suggester=blockers),
            "command": CommandField(placeholder="a verify command, which must pass before the merge"),
            "assign": Field(placeholder="yes (or empty), no, me, or an agent's name", suggester=assignees),
            "land": Field(
                placeholder="ask (or empty), or auto: by itself once it has passed", suggester=ways
            ),
            "race": Field(placeholder="3, or agents: A, B", suggester=Completion(self._agents, several=True)),
        }
        self._entries = {name: Entry(name, field) for name, field in fields.items()}
        self._last_entry = self._entries["title"]
        self._lists = Lists(self, self._entries)
        self._others = Table[Task](
            [Column(width=8), Column(), Column(width=19, hide_below=70)],
            key=lambda task: task.id,
            cells=lambda task: (line((task.key, MUTED)), task.title, state_line(task.state)),
            empty="no open tasks",
            title="Open tasks",
            id="others",
        )
        self._others.can_focus = self._others.show_cursor = False
        self._draft = SavedDraft()
        self._file: DraftFile | None = None
        self._filing = self._as_goal = False
        self._typed_ahead: list[events.Key | events.Paste] = []
        self._replaying = False

    def body(self) -> Iterable[Widget]:
        *above, land, race = self._entries.values()
        form = VerticalScroll(*above, Horizontal(land, race, id="seldom"), id="form", can_focus=False)
        yield Horizontal(form, self._others)

    def on_mount(self) -> None:
        self.action_edit()

    # The draft

    def office_opened(self) -> None:
        self._file = DraftFile(self.office.state_dir)
        try:
            saved = self._file.load()
        except OfficeError as error:
            self.say(f"{error.message} The form starts empty.", WARN)
            return
        self._draft = saved
        for name, entry in self._entries.items():  # Keys may have come before the draft did.
            if saved.fields.get(name):
                entry.fill(saved.fields[name] + entry.typed)
        self._keep_draft()

    @on(Input.Changed, "Entry > Field")
    @on(TextArea.Changed, "Entry > TextBox")
    def _typed(self) -> None:
        for name, entry in self._entries.items():
            if entry.typed != self._draft.fields.get(name, ""):
                entry.show_error(None)
        self._keep_draft()
        self._show_hints()

    def _keep_draft(self) -> None:
        fields = {name: entry.typed for name, entry in self._entries.items()}
        self._draft = SavedDraft(fields=fields, token=self._draft.token)
        if self._file:
            self._file.put(self._draft)
            self.fetch("draft", self._file.flush, lambda _: None)

    def on_unmount(self) -> None:
        if self._file:
            self._file.flush()

    def _start_afresh(self) -> None:
        self._draft = SavedDraft()
        for entry in self._entries.values():
            entry.fill("")
            entry.show_error(None)
        self._keep_draft()
        self._last_entry = self._entries["title"]
        if self.main_screen.focused:
            self.action_edit()
        if self._typed_ahead:
            self._replaying = True
            self.call_later(self._replay)

    def on_title_field_overflowed(self, event: TitleField.Overflowed) -> None:
        description = self._entries["description"]
        description.fill("\n".join(filter(None, (description.typed, event.rest))))

    # Lists of tasks

    def on_title_field_filled(self, event: TitleField.Filled) -> None:
        self._lists.offer(event.pasted)

    def why_not_import(self) -> str | None:
        return self.why_offline()

    def action_import(self) -> None:
        self._lists.choose_source()

    # Completion

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._others.show(self._open_tasks())
        self._show_hints()

    def _open_tasks(self) -> list[Task]:
        return [task for task in self.snapshot.tasks if task.group is not Group.DONE] if self.snapshot else []

    def _assignees(self) -> dict[str, str]:
        agents = self.snapshot.agents if self.snapshot else []
        return _PEOPLE | {agent.name: f"agent, {agent.status}" for agent in agents}

    def _agents(self) -> list[str]:
        return [agent.name for agent in self.snapshot.agents] if self.snapshot else []

    def _show_hints(self) -> None:
        blocker, assign = self._entries["blocker"], self._entries["assign"]
        keys = blocker.typed.replace(",", " ").split()
        named = self.snapshot.find(keys[-1]) if self.snapshot and keys else None
        blocker.show_hint(f"{named.key} {start_of(named.title, 50)}" if named else "")
        meanings = {name.casefold(): meaning for name, meaning in self._assignees().items()}
        meaning = meanings.get(assign.typed.strip().casefold() or "yes")
        assign.show_hint(f"Enter files it: {meaning}" if meaning and assign.field.has_focus else "")
        land = self._entries["land"]
        way = _WAYS_TO_LAND.get(land.typed.strip().casefold() or "ask")
        reach = "Tab comes here" if assign.field.has_focus else ""
        land.show_hint(f"Enter files it: {way}" if way and land.field.has_focus else reach)
        race = self._entries["race"]
        race.show_hint("several attempts at once, each paid for; one lands" if race.field.has_focus else "")

    def why_not_choose(self) -> str | None:
        return self.why_offline()

    def action_choose(self) -> None:
        entry = self._last_entry
        if entry.id == "assign":
            choices = [Choice(name, name, meaning) for name, meaning in self._assignees().items()]
            self.pick("Assign", choices, entry.fill)
        elif entry.id == "land":
            self.pick(
                "Land", [Choice(way, way, meaning) for way, meaning in _WAYS_TO_LAND.items()], entry.fill
            )
        elif entry.id == "race":
            choices = [Choice(name, name) for name in self._agents()]
            named = [entry.typed.strip(" ,")] if entry.typed.strip(" ,0123456789") else []
            self.pick("Add to the race", choices, lambda name: entry.fill(", ".join([*named, name])))
        else:
            choices = [Choice(task.key, task.key, task.title) for task in self._open_tasks()]
            self.pick("Blocker", choices, lambda chosen: entry.fill(f"{entry.typed} {chosen}".strip()))

    # Moving between the fields

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        in_fields = self.main_screen.focused is not None
        if action == "choose":
            return in_fields and self._last_entry.id in ("blocker", "assign", "land", "race")
        if action in ("next", "leave_fields"):
            return in_fields and self.screen is self.main_screen
        return not in_fields if action == "edit" else super().check_action(action, parameters)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(event.widget.parent, Entry):
            self._last_entry = event.widget.parent
            self._show_hints()
            self.refresh_footer()

    def action_next(self) -> None:
        entries, focused = list(self._entries.values()), self.screen.focused
        following = [after for before, after in pairwise(entries) if before.field is focused]
        if following and following[0].id not in ("land", "race"):  # Seldom wanted, and Tab reaches them.
            self.screen.set_focus(following[0].field)
        else:
            self.action_file()

    def action_leave_fields(self) -> None:
        self.screen.set_focus(None)

    def action_edit(self) -> None:
        self.main_screen.set_focus(self._last_entry.field)

    def go_to(self, pane: str) -> None:
        self.action_edit()  # Whoever comes back, by `n` on Board say, will start typing at once.
        super().go_to(pane)

    def action_discard(self) -> None:
        self.confirm("Discard this draft?", "All fields are emptied.", self._start_afresh, danger=True)

    # Filing

    def action_plan(self) -> None:
        self.action_file(as_goal=True)

    def action_file(self, as_goal: bool = False) -> None:
        if self._filing:
            return
        self._keep_draft()
        self._as_goal, self._filing = as_goal, True
        if self.local or self.problem:
            self._file_if_seen(self._draft.fields)
        else:
            self.say("Filing…", MUTED, stay=True)
            self.once_opened = partial(self._file_if_seen, self._draft.fields)

    def _file_if_seen(self, seen: dict[str, str]) -> None:
        draft, as_goal = self._draft, self._as_goal

        def work() -> Task:
            if draft.fields != seen:
                raise OfficeError(
                    "draft", "An earlier draft has come back into the form.", "Look it over, and file again."
                )
            return draft.file(self.office, self.progress, as_goal)

        self.perform("Filing", work, self._filed, self._refused)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and self._is_for_next_task(event):
            self._typed_ahead.append(event)
        else:
            await super().on_event(event)

    def _is_for_next_task(self, event: events.Key | events.Paste) -> bool:
        """The fields are about to be emptied, so what is typed now waits until they are."""
        if event.is_forwarded or not (self._filing or self._replaying):
            return False
        typing = isinstance(event, events.Paste) or is_text(event)
        editing = bool(self._typed_ahead) and isinstance(event, events.Key) and event.key in _EDITING_KEYS
        return (typing or editing) and isinstance(self.focused, Field | TextBox)

    async def _replay(self) -> None:
        waiting, self._typed_ahead, self._replaying = self._typed_ahead, [], False
        if not self.main_screen.focused:
            self.action_edit()
        for event in waiting:
            await self.on_event(event)

    def _filed(self, task: Task) -> None:
        self._filing = False
        if self._draft.is_what(task):
            self._start_afresh()
            self.say(f"Filed. {whose(task)}")
        else:
            self._draft = SavedDraft()
            self._keep_draft()
            earlier = (
                f"An earlier try had already filed {task.key}, “{task.title}”, without your later edits."
            )
            self.say(f"{earlier} Edit it on Board, or file this as another task.", WARN, stay=True)

    def _refused(self, error: OfficeError) -> None:
        self._filing = False
        if self._typed_ahead:
            self.say("What you typed meanwhile is kept for the next task.", WARN)
        about = str(error.details.get("field", ""))
        if entry := self._entries.get(_FIELD_OF_ERROR.get(about, about)):
            entry.show_error(error)
            self.main_screen.set_focus(entry.field)
        else:
            self.fail(OfficeError(error.code, error.message, f"{error.fix}\nThe draft is kept."))
        if error.code == "no-model" and not self._as_goal:  # Only an agent can plan.
            offer_a_way(self, error, self._file_for, self._entries["assign"].typed)

    def _file_for(self, assignee: str) -> None:
        self._entries["assign"].fill(assignee)
        self.action_file()
