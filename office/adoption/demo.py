"""A throwaway office on the embedded server. There is one per user, and it needs no key or git identity."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from office.adoption import demo_content, demo_race
from office.adoption.adopt import adopt
from office.adoption.project import project_by_id
from office.adoption.request import Request
from office.agents.membership import membership, team
from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.paths import data_dir, private_dir
from office.base.progress import Progress, quiet
from office.config import kept_copy
from office.context import Office, connect
from office.git import worktrees
from office.git.repo import Repo
from office.keeper import life
from office.paperclip import access, agents, issues, projects
from office.records.offices import find_binding, forget_binding
from office.runtime.missing import ensure_programs
from office.runtime.programs import FOR_EVERY_OFFICE
from office.session import build, navigate
from office.tasks.chosen import choose
from office.tasks.filing import Draft, file_task
from office.tasks.lookup import attempts_of
from office.tasks.plans.proposal import new_plan
from office.tasks.races import file_race

NAME = "demo"
_COMPANY = "Demo"  # Its own, so that it uses up none of the user's task numbers.
# In the demo's repository only.
_GIT_SETTINGS = {
    "user.name": "office demo",
    "user.email": "demo@localhost",
    "commit.gpgSign": "false",
    "core.hooksPath": ".git/hooks",
    "core.autocrlf": "false",
    "core.excludesFile": os.devnull,
}


def demo_folder() -> Path:
    return data_dir().resolve() / "demo"


def open_demo(progress: Progress = quiet) -> tuple[Office, bool]:
    """The demo as the user left it, or a new one. Also says whether it is new."""
    _forget_other_server()
    folder = demo_folder()
    finished = folder / ".git" / "demo-prepared"
    with locked(data_dir() / "demo.lock", "preparing the demo", on_wait=progress):
        ensure_programs("paperclip", *FOR_EVERY_OFFICE, progress=progress)
        api, binding = connect(None, progress=progress), find_binding(folder)
        if binding and finished.exists() and project_by_id(api, binding.project_id):
            return adopt(Request(folder=folder), progress=progress).office, False
        _remove(progress)
        progress("preparing the demo")
        _make_repository(folder)
        company = os.environ.get("PAPERCLIP_COMPANY_ID") or next(
            (each.id for each in access.list_companies(api) if each.name == _COMPANY), None
        )
        request = Request(folder=folder, new=NAME, company=company or access.create_company(api, _COMPANY).id)
        office = adopt(request, progress=progress).office
        _prepare_changes(office)
        finished.touch()
        return office, True


def remove_demo(progress: Progress = quiet) -> bool:
    """Delete its session, project, worktrees and folder. False when there was none."""
    with locked(data_dir() / "demo.lock", "preparing the demo", on_wait=progress):
        return _remove(progress)


def _forget_other_server() -> None:
    """The demo must never appear on a server that other people see."""
    if os.environ.pop("PAPERCLIP_API_URL", "").strip():
        for name in ("PAPERCLIP_API_KEY", "PAPERCLIP_COMPANY_ID"):
            os.environ.pop(name, None)


def _make_repository(folder: Path) -> None:
    Repo(private_dir(folder)).create(_GIT_SETTINGS, "--initial-branch=main")
    _commit(folder, demo_content.START, "Say hello")


def _prepare_changes(office: Office) -> None:
    _commit(office.folder, {}, "Set up office")
    tasks = []
    for change in demo_content.CHANGES:
        task = file_task(office, Draft(title=change.title, description=change.description, assign="me"))
        _commit(office.worktree_path(task.key), change.files, change.title)
        tasks.append(task)
    _prepare_race(office)
    _commit(office.folder, demo_content.MEANWHILE, "Say that a name can be given")
    goal = Draft(title=demo_content.GOAL, description=demo_content.ABOUT_THE_PLAN, chosen=False)
    new_plan(office, goal, demo_content.STEPS)
    choose(office, tasks[0].id)


def _prepare_race(office: Office) -> None:
    draft = Draft(title=demo_race.TITLE, description=demo_race.DESCRIPTION, assign="me")
    race = file_race(office, draft, str(len(demo_race.ATTEMPTS)))
    for attempt, files in zip(attempts_of(office, race), demo_race.ATTEMPTS, strict=True):
        _commit(office.worktree_path(attempt.key), files, "Shout a greeting")


def _commit(checkout: Path, files: Mapping[str, str], message: str) -> None:
    for name, text in files.items():
        (checkout / name).parent.mkdir(exist_ok=True)
        (checkout / name).write_text(text)
    worktrees.commit_everything(Repo(checkout), message)


def _remove(progress: Progress) -> bool:
    folder = demo_folder()
    binding = find_binding(folder)
    existed = bool(binding) or folder.exists()
    if binding:
        if not navigate.may_run_in(folder):  # Its panes would go on reading and storing what is deleted.
            build.close(folder)
        office = Office(binding, progress=progress)
        life.stop(office)
        _remove_project(office)
        for own in (office.worktrees_dir, office.store.root, office.state_dir):
            shutil.rmtree(own, ignore_errors=True)
        forget_binding(folder)
        kept_copy.discard(folder)
    if folder.exists():
        shutil.rmtree(folder)
    if binding:  # Last, if this command is running in that very session.
        build.close(folder)
    return existed


def _remove_project(office: Office) -> None:
    api = office.api
    if not project_by_id(api, office.project_id):
        return
    for agent in filter(membership, team(office)):
        agents.terminate(api, agent.id)
    try:
        found = issues.list_issues(api, office.company_id, office.project_id)
        for issue in sorted(found, key=lambda issue: -(issue.issue_number or 0)):  # Children before parents.
            issues.delete_issue(api, issue.id)
        projects.delete_project(api, office.project_id)
    except OfficeError as error:
        if "status" not in error.details:
            raise
        # Paperclip keeps what an agent has run on. Archived, it is in no list.
        projects.archive_project(api, office.project_id)
