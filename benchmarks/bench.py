"""The benchmark's own machine: a HOME, a tmux server, an embedded Paperclip and offices with tasks."""

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from benchmarks import seeding
from benchmarks.screen import Screen
from office.adoption.adopt import adopt
from office.adoption.request import Request
from office.context import Office
from office.keeper import life
from office.paperclip import issues
from office.records.offices import all_bindings
from office.runtime import server
from office.tasks.lookup import list_tasks
from tests.support.model import ScriptedModel
from tests.support.sandbox import OFFICE, Sandbox
from tests.support.server import install_runtime
from tests.support.tasks import change
from tests.support.terminal import stop_tmux

USUAL_TASKS = 100
TITLE_WORD = "Seeded"  # In every title, so a screen that has it shows tasks.
_DESCRIPTION = "Make the parser accept this kind of line, and add a test that shows it. " * 4
_STATUSES = ("todo", "backlog", "done", "done")


def new_sandbox():
    return Sandbox(Path(tempfile.mkdtemp(prefix="of-bench-")).resolve())


class Bench(ExitStack):
    def __init__(self, repeats, keep=None):
        super().__init__()
        self.repeats = repeats
        install_runtime()
        self.sandbox = new_sandbox()
        self.data = keep.resolve() if keep else self.sandbox.root
        own = {"OFFICE_HOME": str(self.data / "office"), "PI_OFFLINE": "1"}
        self.enter_context(patch.dict(os.environ, self.sandbox.environment() | own, clear=True))
        self.callback(self.sandbox.close)
        self.callback(server.stop)
        self.callback(self.clear)
        self.model = ScriptedModel()
        self.callback(self.model.stop)
        self.model.set_up_pi(self.sandbox.home)

    def clear(self):
        """End every tmux session and keeper."""
        stop_tmux()
        for binding in all_bindings():
            life.stop(Office(binding, start_server=False), by_person=False)

    def office(self, name, tasks=0):
        """An adopted repository of 50 commits, with so many tasks."""
        folder = self.data / "code" / name
        if not folder.exists():
            folder.mkdir(parents=True)
            self.sandbox.git(folder, "init", "-qb", "main")
            for number in range(50):
                self.sandbox.commit(folder, {f"part_{number}.py": f"PART = {number}\n"}, f"Commit-{number}")
        office = adopt(Request(folder=folder, new=name)).office

        if not list_tasks(office):
            for number, status in enumerate(_STATUSES if tasks else ()):
                body = {
                    "projectId": office.project_id,
                    "title": f"{TITLE_WORD} task {number}",
                    "description": _DESCRIPTION,
                    "status": status,
                }
                issue = issues.create_issue(office.api, office.company_id, body)
                seeding.copy_task(issue.id, len(range(number, tasks, len(_STATUSES))) - 1)
        return office

    def with_tasks(self, count=USUAL_TASKS):
        return self.office(f"tasks-{count}", count)

    def with_changes(self, name, count, files):
        """An office with so many open changes. `files` makes the files of one from its number."""
        office = self.office(name)
        for number in range(sum(task.has_commits for task in list_tasks(office)), count):
            change(office, f"{TITLE_WORD} change {number}", files(number))
        return office

    def open(self, office):
        """`office FOLDER` on a terminal, with no session up."""
        self.clear()
        return Screen(*OFFICE, office.folder)
