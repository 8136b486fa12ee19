"""Two offices in one process, each with its own data folder and clone, on one Paperclip and one remote."""

from contextlib import contextmanager

import pytest

from office.adoption.adopt import adopt
from office.adoption.request import Request
from office.base.errors import OfficeError
from office.keeper import life
from office.landing import push
from office.landing.sync import sync
from office.status.feed import current
from tests.support.landing import FILES, Desk
from tests.support.remote import Hosted


class Clone:
    """`with clone as desk:` makes its data folder the one that office finds."""

    def __init__(self, sandbox, name, make_office):
        self.name, self._home = name, sandbox.root / f"office-{name}"
        with self._at_home():
            self.desk = Desk(sandbox, office=make_office())
            life.stop(self.desk.office, by_person=False)
        assert not self.desk.office.embedded

    def __enter__(self):
        self._entered = self._at_home()
        self._entered.__enter__()
        return self.desk

    def __exit__(self, *_):
        self._entered.__exit__(None, None, None)

    def tasks(self):
        with self as desk:
            return {task.key: task for task in current(desk.office).tasks}

    def sync(self):
        """Where the bases have diverged, it rebases as office advises."""
        with self as desk:
            try:
                sync(desk.office)
            except OfficeError as error:
                assert error.code == "diverged", error.message
                desk.git(*error.fix.partition(": git ")[2].split())
                sync(desk.office)

    def push(self):
        with self as desk:
            try:
                push.push(desk.office, push.outgoing(desk.office))
            except OfficeError as error:
                assert error.code == "diverged", error.message

    def check_out(self, branch):
        """To look at a teammate's pull request."""
        self.desk.git("fetch", "-q", "origin", branch)
        self.desk.git("branch", "--force", branch, "FETCH_HEAD")

    @contextmanager
    def _at_home(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("OFFICE_HOME", str(self._home))
            yield


def two_clones(shared_server, sandbox):
    """The project's own folder, a teammate's clone, and their remote."""
    shared_server.offer_as_a_teams()
    home, other = sandbox.repo(files=FILES), sandbox.root / "code" / "other"
    first = Clone(sandbox, "a", lambda: sandbox.adopt(home))
    sandbox.git(home, "add", ".harness")
    sandbox.git(home, "commit", "-qm", "Share the set-up")
    remote = Hosted(sandbox, home)
    sandbox.git(sandbox.root, "clone", "-q", home, other)
    sandbox.git(other, "remote", "remove", "origin")
    remote.connect(other)
    return first, Clone(sandbox, "b", lambda: adopt(Request(folder=other)).office), remote
