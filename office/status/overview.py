"""Every project at a glance: where it is, what runs there and what needs a person."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec.structs import replace

from office.base.clock import now
from office.base.environment import machine_name
from office.base.errors import OfficeError
from office.base.progress import Progress, quiet
from office.records.offices import Binding, all_bindings, find_binding
from office.session import listing

if TYPE_CHECKING:
    from office.context import Office
    from office.costs.total import Total
    from office.status.feed import StatusFeed
    from office.tasks.model import Snapshot

Presence = Literal["open", "closed", "folder gone", "not adopted"]
_AT_ONCE = 8


class Item(msgspec.Struct, frozen=True):
    key: str
    title: str
    state: str


class Overview(msgspec.Struct, frozen=True, kw_only=True):
    """`running` and `needs_you` are None while they are not known; `problem` may say why."""

    project: str
    project_id: str
    folder: str | None
    machine: str | None
    session: str | None = None
    state: Presence
    running: tuple[Item, ...] | None = None
    needs_you: tuple[Item, ...] | None = None
    problem: str | None = None


def offices() -> list[Overview]:
    """This user's offices, from the records and tmux alone."""
    sessions = listing.sessions()
    return [_office(binding, sessions) for binding in all_bindings()]


def today_in_all() -> tuple["Total", int]:
    """What this user's projects have cost today, and how many they are. It needs no server."""
    from office.context import Office
    from office.costs.ledger import recorded_costs
    from office.costs.total import Total

    today, by_project = now().astimezone().date(), {each.project_id: each for each in all_bindings()}
    costs = (
        cost for each in by_project.values() for cost in recorded_costs(Office(each, start_server=False))
    )
    return Total.of(cost for cost in costs if cost.day == today), len(by_project)


def with_tasks(overview: Overview, snapshot: "Snapshot") -> Overview:
    running = [task for task in snapshot.tasks if task.live_run and task.live_run.status == "running"]
    return replace(
        overview,
        running=tuple(Item(task.key, task.title, task.assignee or "running") for task in running),
        needs_you=tuple(Item(task.key, task.title, task.state.value) for task in snapshot.needs_you),
        problem=None,
    )


class Survey:
    """Asks each office's server, and starts none. A later look fetches only what changed."""

    def __init__(self) -> None:
        self._feeds: dict[str, StatusFeed] = {}

    def look(self, found: list[Overview]) -> list[Overview]:
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            return list(pool.map(self._look, found))

    def _look(self, overview: Overview) -> Overview:
        from office.context import open_office
        from office.status.feed import StatusFeed

        if not overview.folder or overview.problem:
            return overview
        try:
            if overview.folder not in self._feeds:
                self._feeds[overview.folder] = StatusFeed(
                    open_office(Path(overview.folder), start_server=False)
                )
            return with_tasks(overview, self._feeds[overview.folder].refresh())
        except OfficeError as error:
            self._feeds.pop(overview.folder, None)  # The server may come back on another port.
            return replace(overview, problem=f"{error.message} {error.fix}")


def other_projects(office: "Office", known: list[Overview]) -> list[Overview]:
    """The company's projects that no folder here has adopted. What needs a person takes their git to tell."""
    from office.paperclip.projects import list_projects

    adopted = {overview.project_id for overview in known}
    projects = [found for found in list_projects(office.api, office.company_id) if found.id not in adopted]
    running = _running_by_project(office) if projects else {}
    return [
        Overview(
            project=project.name,
            project_id=project.id,
            folder=project.folder,
            machine=project.machine,
            state="not adopted",
            running=None if running is None else tuple(running.get(project.id, ())),
        )
        for project in sorted(projects, key=lambda project: project.name.casefold())
    ]


def wake(folder: Path, progress: Progress = quiet) -> None:
    """Bring back what a reboot took from an office: its server, then its tmux session."""
    from office.context import connect
    from office.session.build import reopen

    if listing.find_session(folder):
        return
    if folder.is_dir() and (binding := find_binding(folder)) and binding.url is None:
        connect(None, progress=progress).close()
    reopen(folder)


def _office(binding: Binding, sessions: list[listing.Session]) -> Overview:
    session = listing.find_session(Path(binding.folder), sessions)
    there = Path(binding.folder).is_dir()
    return Overview(
        project=binding.project_name,
        project_id=binding.project_id,
        folder=binding.folder,
        machine=machine_name(),
        session=session.name if session else binding.session,
        state="folder gone" if not there else "open" if session else "closed",
        problem=None if there else "The folder is gone. If it has moved, run `office` in its new place.",
    )


def _running_by_project(office: "Office") -> dict[str | None, list[Item]] | None:
    from office.paperclip.issues import get_issue
    from office.paperclip.runs import running_now

    if (running := running_now(office.api, office.company_id)) is None:
        return None
    found: dict[str | None, list[Item]] = {}
    for task_id, agent_name in running:
        issue = get_issue(office.api, task_id)
        found.setdefault(issue.project_id, []).append(Item(issue.key, issue.title, agent_name or "running"))
    return found
