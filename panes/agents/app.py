"""The Agents pane: the agents, their runs and logs, and the roles and skills."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from textual.containers import Vertical
from textual.timer import Timer
from textual.widget import Widget
from textual.widgets import Static

from office.base.errors import OfficeError
from panes.agents import agent_actions, role_actions, run_actions, skill_actions
from panes.agents.log_view import LogView
from panes.agents.transcript import Lines
from panes.shared.app import PaneApp
from panes.shared.containers import Tabs
from panes.shared.hints import key_of
from panes.shared.lines import TextRow, TextView
from panes.shared.table import Column, Table
from panes.shared.theme import BAD, MUTED, WARN, Cell, line, text

if TYPE_CHECKING:
    from office.agents.bundle import RoleStatus
    from office.agents.logs import RunLog
    from office.agents.skill_list import ListedSkill
    from office.paperclip.models import Agent, Run
    from office.tasks.model import Snapshot, Task
    from panes.agents.data import Library, RunFacts, RunReader, TeamFacts
    from panes.agents.render import Sheet

_LIVE_SECONDS = 1.0  # Only while a run is live.
_TEAM_SECONDS = 15.0  # Role files and logins change without any event.
_AGENT_COLUMNS = [
    Column("AGENT", 12),
    Column("STATE", 12),
    Column("ROLE", 9, hide_below=70),
    Column("MODEL", 34, hide_below=120),
    Column("RUNS", 5, right=True, hide_below=60),
    Column("NOW"),
]
_RUN_COLUMNS = [
    Column("STATUS", 11),
    Column("TASK", 8),
    Column("TITLE"),
    Column("AGENT", 12, hide_below=100),
    Column("STARTED", 16, hide_below=120),
    Column("TOOK", 4, right=True, hide_below=70),
    Column("TOKENS", 9, right=True, hide_below=60),
    Column("COST", 9, right=True),
]
_ROLE_COLUMNS = [
    Column("ROLE", 16),
    Column("STATE", 9),
    Column("EXTENDS", 12, hide_below=100),
    Column("SIZE", 9, right=True, hide_below=60),
    Column("SKILLS"),
]
_SKILL_COLUMNS = [Column("SKILL", 30), Column("STATE", 13), Column("FROM", 8, hide_below=70), Column("ROLES")]


class AgentsPane(PaneApp):
    HEADING = "Agents"
    CSS_PATH = "agents.tcss"
    BINDINGS = [
        *run_actions.LOG_KEYS,
        *run_actions.KEYS,
        *agent_actions.KEYS,
        *role_actions.KEYS,
        *skill_actions.KEYS,
    ]

    def __init__(self, folder: Path, alone: bool = False) -> None:
        super().__init__(folder, alone)
        self.sheet: Sheet | None = None
        self.key_of = partial(key_of, self)
        self.log_run: Run | None = None  # The run whose log is open.
        self._open_log: RunLog | None = None
        self._reader: RunReader | None = None
        self._followed_task: str | None = None
        self._team: TeamFacts | None = None
        self._library: Library | None = None
        self._wanted: tuple[str | None, str | None] = (None, None)  # The role and the skill to move to.
        self._ticker: Timer | None = None

    def body(self) -> Iterable[Widget]:
        self.agents = Table["Agent"](
            _AGENT_COLUMNS,
            key=lambda it: it.id,
            cells=self._agent_cells,
            empty="no agents",
            title="Agents",
            id="agent-list",
        )
        self.runs = Table["Run"](
            _RUN_COLUMNS,
            key=lambda it: it.id,
            cells=self._run_cells,
            empty="no runs yet",
            title="Runs",
            id="run-list",
        )
        self.roles = Table["RoleStatus"](
            _ROLE_COLUMNS, key=lambda it: it.name, cells=_role_cells, title="Roles", id="role-list"
        )
        self.skills = Table["ListedSkill"](
            _SKILL_COLUMNS, key=lambda it: it.name, cells=_skill_cells, title="Skills", id="skill-list"
        )
        self.role_detail, self.skill_detail = TextView(title="Role"), TextView(title="Skill")
        self.agent_detail, self.run_detail = TextView(title="Agent"), TextView(title="Run")
        self.refusals = Static(markup=False, id="refusals")
        self.log_view = LogView()
        self.run_parts = Vertical(self.runs, self.run_detail, id="run-parts")
        self.tabs = Tabs(
            Vertical(self.refusals, self.agents, self.agent_detail, id="agents"),
            Vertical(self.run_parts, self.log_view, id="runs"),
            Vertical(self.roles, self.role_detail, id="roles"),
            Vertical(self.skills, self.skill_detail, id="skills"),
        )
        yield self.tabs

    def on_mount(self) -> None:
        self.screen.set_focus(self.agents)
        self._ticker = self.set_interval(_LIVE_SECONDS, self._read_runs, pause=True)
        self.set_interval(_TEAM_SECONDS, self.read_team)
        self.set_interval(_TEAM_SECONDS, self.read_library)

    def _agent_cells(self, agent: "Agent") -> Sequence[Cell]:
        assert self.sheet
        return self.sheet.agent_cells(agent)

    def _run_cells(self, run: "Run") -> Sequence[Cell]:
        assert self.sheet
        return self.sheet.run_cells(run)

    # Keeping current

    def show_snapshot(self, snapshot: "Snapshot") -> None:
        from panes.agents.render import Sheet

        self.sheet = self.sheet or Sheet(snapshot, self.key_of)
        self.sheet.snapshot = snapshot
        self.agents.show(snapshot.agents)
        self.runs.show(snapshot.runs)
        if opened := self.log_run:
            self.log_run = next((run for run in snapshot.runs if run.id == opened.id), opened)
        live = sum(run.live for run in snapshot.runs)
        waiting = f", {live - snapshot.running} waiting" if live > snapshot.running else ""
        self.tabs.set_note(line((f"{snapshot.running} running{waiting} ", "" if live else MUTED)))
        if self._ticker:
            (self._ticker.resume if live else self._ticker.pause)()
        self._follow_choice()
        self._show_details()
        self._read_runs()
        self.read_team()

    def show_chosen(self, task: "Task | None") -> None:
        self._follow_choice()

    def _follow_choice(self) -> None:
        """Go to a newly chosen task's run, once: an update must not move the cursor."""
        task, current = self.chosen_task, self.runs.current
        if task and task.last_run and task.id != self._followed_task:
            self._followed_task = task.id
            if not current or current.task_id != task.id:
                self.runs.move_to((task.live_run or task.last_run).id)
            if self.log_run and self.log_run.task_id != task.id:
                self.close_log()

    def feed_failed(self, error: OfficeError) -> None:
        super().feed_failed(error)
        if self._ticker:
            self._ticker.pause()
        if not self.snapshot:
            for detail in (self.agent_detail, self.run_detail):
                detail.show([], empty=text("not known: see above", BAD))

    def reload(self) -> None:
        self._team = None
        self._read_runs()
        self.read_team()
        self.read_library()

    def performed(self) -> None:
        super().performed()
        self.read_team()
        self.read_library()

    def office_opened(self) -> None:
        self.read_library()

    def _read_runs(self) -> None:
        if self.snapshot:
            self.fetch("runs", partial(self._run_facts, self.snapshot.runs), self._runs_read)
            self._read_log()

    def _run_facts(self, runs: list["Run"]) -> "RunFacts":
        from panes.agents.data import RunReader

        self._reader = self._reader or RunReader(self.office)
        return self._reader.read(runs)

    def _runs_read(self, facts: "RunFacts") -> None:
        assert self.sheet
        self.sheet.runs = facts
        self._show_details()

    def read_team(self) -> None:
        if self.snapshot:
            from panes.agents.data import read_team

            self.fetch(
                "team", partial(read_team, self.office, self.snapshot.agents, self._team), self._team_read
            )

    def _team_read(self, facts: "TeamFacts") -> None:
        assert self.sheet
        if facts is self._team:
            return
        self.sheet.team = self._team = facts
        refused = self.sheet.refused_roles()
        self.refusals.update(refused)
        self.refusals.display = bool(refused)
        self._show_details()

    def _show_details(self) -> None:
        self._show_library_details()
        if not (sheet := self.sheet):
            return
        agent, run = self.agents.current, self.runs.current
        _fill(self.agent_detail, agent.name if agent else "Agent", sheet.agent_rows(agent) if agent else [])
        _fill(self.run_detail, f"Run {run.id[:8]}" if run else "Run", sheet.run_rows(run) if run else [])
        if self.log_run:
            self.log_view.heading.update(sheet.log_heading(self.log_run))
        self.agents.refresh()
        self.runs.refresh()
        self.refresh_footer()

    def on_table_moved(self, event: Table.Moved) -> None:
        if event.table is self.runs and event.by_user and event.item and event.item.task_id:
            self._followed_task = event.item.task_id
            self.choose(event.item.task_id)
        self._show_details()

    def on_tabs_changed(self) -> None:
        if self.tabs.active != "runs":
            self.close_log()
        self._focus()
        self._show_library_details()
        self.read_library()

    def _focus(self) -> None:
        on_runs = self.log_view.view if self.log_run else self.runs
        parts = {"agents": self.agents, "runs": on_runs, "roles": self.roles, "skills": self.skills}
        self.main_screen.set_focus(parts[self.tabs.active])
        self.refresh_bindings()

    # Roles and skills. They are files, so they are read and changed without the server.

    @property
    def in_library(self) -> bool:
        return self.tabs.active in ("roles", "skills")

    @property
    def library(self) -> "Library":
        if not self._library:
            raise OfficeError("busy", "The roles have not been read.", "Try again in a moment.")
        return self._library

    def read_library(self, role: str | None = None, skill: str | None = None) -> None:
        """The cursor goes to this role or skill once it is listed."""
        if role or skill:
            self._wanted = (role, skill)
        if self.in_library and self.local and self.local.office:
            from panes.agents.data import read_library

            self.fetch(
                "library", partial(read_library, self.folder), self._library_read, self._library_failed
            )

    def _library_read(self, library: "Library") -> None:
        self._library = library
        self.roles.show(library.roles)
        self.skills.show(library.skills)
        if self.roles.move_to(self._wanted[0] or "") or self.skills.move_to(self._wanted[1] or ""):
            self._wanted = (None, None)
        self._show_library_details()

    def _library_failed(self, error: OfficeError) -> None:
        for table in (self.roles, self.skills):
            table.show_unknown(line((error.message, BAD)))
        self.say(f"{error.message} {error.fix}", WARN)

    def _show_library_details(self) -> None:
        if not (self._library and self.in_library):
            return
        from panes.agents.render_roles import role_rows, skill_rows

        role, skill, library = self.roles.current, self.skills.current, self._library
        if self.tabs.active == "roles":
            agents = self.snapshot.agents if self.snapshot else None
            rows = role_rows(role, library.loaded.get(role.name), agents) if role else []
            _fill(self.role_detail, role.name if role else "Role", rows)
        else:
            rows = skill_rows(skill, library.files.get(skill.name), self.key_of) if skill else []
            _fill(self.skill_detail, skill.name if skill else "Skill", rows)
        self.refresh_footer()

    # The log

    @property
    def run_in_hand(self) -> "Run | None":
        """The run that a key acts on: the open one, the one under the cursor, or that agent's foremost."""
        if self.tabs.active == "runs":
            return self.log_run or self.runs.current
        agent = self.agents.current
        return next(iter(self.sheet.runs_of(agent)), None) if self.sheet and agent else None

    @property
    def task_in_hand(self) -> "Task | None":
        run = self.run_in_hand
        return self.sheet.task_of(run) if run and self.sheet else None

    def open_log(self) -> None:
        from office.agents.logs import RunLog

        run = self.log_run = self.run_in_hand
        assert run
        self._open_log = RunLog(self.office, run.id)
        self.clear_filter()
        self.runs.move_to(run.id)
        if run.task_id:
            self._followed_task = run.task_id
            self.choose(run.task_id)
        self.log_view.start()
        self.run_parts.display, self.log_view.display = False, True
        self.tabs.show("runs")
        self._focus()
        self._show_details()
        self._read_log()

    def close_log(self) -> None:
        if self.log_run:
            self.clear_filter()
            self.log_run = self._open_log = None
            self.log_view.start()
            self.run_parts.display, self.log_view.display = True, False
            self._focus()

    def go_back(self) -> None:
        self.close_log()

    def _read_log(self) -> None:
        if log := self._open_log:
            self.fetch(
                "log", lambda: Lines.of(log.read_all()), partial(self._log_read, log), self._log_failed
            )

    def _log_read(self, log: "RunLog", more: Lines) -> None:
        if log is self._open_log and self.log_run:
            self.log_view.add(more, self.log_run.live)

    def _log_failed(self, error: OfficeError) -> None:
        self.log_view.show_trouble(error.message)
        self.say(f"The log could not be read: {error.message}", WARN)


def _role_cells(role: "RoleStatus") -> Sequence[Cell]:
    from panes.agents.render_roles import role_cells

    return role_cells(role)


def _skill_cells(skill: "ListedSkill") -> Sequence[Cell]:
    from panes.agents.render_roles import skill_cells

    return skill_cells(skill)


def _fill(view: TextView, title: str, rows: list[TextRow]) -> None:
    same = str(view.border_title) == str(line(title))
    view.border_title = line(title)
    if not rows or rows != view.rows:
        view.show(rows, view.cursor if same else None)
