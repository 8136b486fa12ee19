"""A small vocabulary for tests of the gate, on real git and the real Paperclip."""

import os
from pathlib import Path

import pytest

from office.base.clock import now
from office.base.errors import OfficeError
from office.config import harness
from office.config.check import check_path
from office.git import changes
from office.landing.change import load_change
from office.landing.gate import Options
from office.landing.merge import merge
from office.landing.reconcile import reconcile
from office.paperclip import issues
from office.records.landing import Journal, Receipt, Review, leftover_checkouts
from office.tasks.filing import Draft, file_task
from office.tasks.lookup import get_task, list_tasks
from office.tasks.mirror import published
from tests.support.repositories import TEN_LINES, locks_in

FILES = {"README.md": "# app\n", "text": TEN_LINES, "mine": "mine\n", ".gitignore": "*.env\nbuilt/\n"}


class Desk:
    def __init__(self, sandbox, folder=None):
        self.sandbox = sandbox
        self.office = sandbox.adopt(folder or sandbox.repo(files=FILES))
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
        harness.set_value(self.folder, key, value)

    def check(self, script):
        check_path(self.folder).write_text(script)

    def task(self, *commits, title="A task", reviewed=True, **draft):
        """A task taken by hand, with each dict of files as a commit, and a clean review on record."""
        task = file_task(self.office, Draft(title=title, assign="me", **draft))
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

    def fresh(self, task):
        return get_task(self.office, task.key)

    def merge(self, task, cancel=None, on=None, **options):
        """`on` is called with each event, so a test can act at that moment of the merge."""

        def note(event):
            self.events.append(event)
            if on:
                on(event)

        return merge(self.office, task.key, Options(**options), note, cancel)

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
        return reconcile(self.office, list_tasks(self.office))

    def receipt(self, task):
        return self.office.store.get(Receipt, task.id)

    def on_task(self, task, kind):
        return [copy.record for copy in published(issues.list_work_products(self.office.api, task.id), kind)]

    def assert_tidy(self):
        assert self.office.store.all(Journal) == {}
        assert leftover_checkouts(self.office.store) == []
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
