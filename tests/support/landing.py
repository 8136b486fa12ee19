"""A small vocabulary for tests of the gate, on real git and the real Paperclip."""

import os
import uuid
from pathlib import Path

import pytest
from msgspec.structs import replace

from office.base.clock import now
from office.base.errors import OfficeError
from office.config import project as project_config
from office.config.check import check_path
from office.gate.change import load_change
from office.gate.check import leftover_checkouts
from office.git import changes
from office.keeper import asking
from office.landing import queue
from office.landing.catch_up import catch_up
from office.landing.undo import undo_task
from office.paperclip import issues
from office.records.landing import Journal, Receipt, Review
from office.records.requests import Outcome
from office.status.judge import judge, judged
from office.tasks import actions
from office.tasks.feed import TaskFeed
from office.tasks.filing import Draft, file_task
from office.tasks.holds import release_holds
from office.tasks.lookup import get_task
from office.tasks.mirror import published
from office.tasks.model import Snapshot
from tests.support.keeper import as_keeper
from tests.support.repositories import TEN_LINES, locks_in

FILES = {"README.md": "# app\n", "text": TEN_LINES, "mine": "mine\n", ".gitignore": "*.env\nbuilt/\n"}


class Desk:
    def __init__(self, sandbox, folder=None, office=None):
        self.sandbox = sandbox
        self.office = office or sandbox.adopt(folder or sandbox.repo(files=FILES))
        self.folder = self.office.folder
        self.events = []

    def git(self, *args):
        return self.sandbox.git(self.folder, *args)

    def commit(self, files, message="Work on the base"):
        return self.sandbox.commit(self.folder, files, message)

    @property
    def base(self):
        return self.office.repo.tip(self.office.base)

    @property
    def status(self):
        """The user's uncommitted work."""
        return self.git("status", "--porcelain", "--", ":!.harness").splitlines()

    def set(self, key, value):
        project_config.set_value(self.folder, key, value)

    def check(self, script):
        check_path(self.folder).write_text(script)

    def task(self, *commits, title="A task", reviewed=True, **draft):
        """A task taken by hand, with each dict of files as a commit, and a clean review on record."""
        task = self.file(title, **draft)
        for number, files in enumerate(commits, 1):
            self.sandbox.commit(task.worktree, files, f"{title}, part {number}")
        if reviewed and commits:
            self.record_review(task)
        return task

    def record_review(self, task, verdict="clean", **fields):
        change = load_change(self.office, task)
        patch_id = changes.patch_id(self.office.repo, change.fork, change.tip)
        self.office.store.put(
            task.id,
            Review(
                verdict=verdict,
                commit=change.tip,
                fork=change.fork,
                patch_id=patch_id,
                reviewed_at=now(),
                **fields,
            ),
        )

    def file(self, title, **draft):
        return file_task(self.office, Draft(title=title, assign="me", **draft))

    def read(self, task):
        """As its runs leave it."""
        return get_task(self.office, task.key)

    def tasks(self):
        return TaskFeed(self.office).refresh()

    def fresh(self, task):
        """With its final state."""
        return judged(self.office, self.read(task))

    def keeper(self, on=None, only=None):
        """A keeper in this process. `on` is called with each line of the gate, in the step's own thread."""

        def note(line):
            self.events.append(line)
            if on:
                on(line)

        def tasks(crew):
            def read():
                return Snapshot([self.read(task) for task in only], [], []) if only else self.tasks()

            snapshot = read()
            return read() if not crew.landing and catch_up(self.office, snapshot.tasks) else snapshot

        return as_keeper(self.office, tasks, self.read, note)

    def approve(self, *tasks, awaited=False, **options):
        batch = str(uuid.uuid4())
        made = (
            asking.landing_request(self.office, self.read(task), asking.Options(**options), batch)
            for task in tasks
        )
        queue.submit(self.office, requests := [replace(request, awaited=awaited) for request in made])
        return requests

    def outcome(self, request):
        return self.office.store.get(Outcome, request.id)

    def land(self, *tasks, cancel=None, on=None, **options):
        """Approve them together and work until each has an outcome. Setting `cancel` withdraws them."""

        def withdraw_if_cancelled(line=None):
            if line and on:
                on(line)
            for request in requests if cancel and cancel.is_set() else ():
                queue.withdraw(self.office, request)

        with self.keeper(withdraw_if_cancelled, only=tasks) as keeper:
            catch_up(self.office, map(self.read, tasks))
            requests = self.approve(*tasks, awaited=True, **options)
            keeper.until(lambda: withdraw_if_cancelled() or all(map(self.outcome, requests)), "the outcomes")
        release_holds(self.office)
        return [self.outcome(request) for request in requests]

    def merge(self, task, **options):
        """The receipt, or the pull request. A refusal is raised."""
        [outcome] = self.land(task, **options)
        if outcome.refusal:
            raise outcome.refusal.error()
        return outcome.receipt or outcome.pull_request

    def refused(self, task, code, **options):
        """The merge must fail with `code`, and leave the base and the task's work as they were."""
        before = self.base
        with pytest.raises(OfficeError) as raised:
            self.merge(task, **options)
        assert raised.value.code == code, raised.value.message
        assert self.base == before
        assert self.receipt(task) is None
        assert task.worktree.is_dir()
        self.assert_tidy()
        return raised.value

    def reconcile(self):
        """What the keeper does about the base and the held tasks."""
        told = catch_up(self.office, self.tasks().tasks)
        release_holds(self.office, self.tasks().tasks)
        return told

    def undo(self, task):
        return undo_task(self.office, self.read(task))

    def cancel(self, task):
        return actions.cancel(self.office, task)

    def conflicts(self):
        """The files that the screens show as conflicting, by task id."""
        shown = judge(self.office, self.tasks(), True).snapshot.tasks
        return {task.id: list(task.conflicts) for task in shown if task.conflicts}

    def unfinished(self):
        return self.office.store.all(Journal)

    def receipt(self, task):
        return self.office.store.get(Receipt, task.id)

    def on_task(self, task, kind):
        return [copy.record for copy in published(issues.list_work_products(self.office.api, task.id), kind)]

    def assert_tidy(self):
        assert self.unfinished() == {}
        assert leftover_checkouts(self.office) == []
        assert "office-gate" not in self.git("worktree", "list")
        assert locks_in(self.office.repo.common_dir.parent) == []

    def cli(self, *args, **options):
        return self.sandbox.json(*args, cwd=self.folder, **options)


@pytest.fixture
def desk(request, company, sandbox):
    if "model" in request.fixturenames:
        request.getfixturevalue("model")
    return Desk(sandbox)


def once(step, action, holding=""):
    """For `Desk.merge(on=…)`: do something at the first such event."""
    done = []

    def on(event):
        if event.step == step and holding in event.text and not done:
            done.append(event)
            action()

    return on


def is_running(pid_file: Path):
    try:
        return Path(f"/proc/{int(pid_file.read_text())}/stat").read_text().split(") ")[1][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def with_token_in_environment():
    os.environ["PAPERCLIP_API_KEY"] = "not-for-checks"
