import pytest

from office.base.errors import OfficeError
from office.landing.push import outgoing, push


@pytest.fixture
def remote(offline, sandbox):
    path = sandbox.root / "remote.git"
    sandbox.git(sandbox.root, "init", "-q", "--bare", "-b", "main", path)
    offline.git("remote", "add", "origin", path)
    offline.git("push", "-qu", "origin", "main")
    return path


def push_from_elsewhere(sandbox, remote):
    sandbox.git(sandbox.root, "clone", "-q", remote, clone := sandbox.root / "clone")
    theirs = sandbox.commit(clone, {"theirs": "\n"})
    sandbox.git(clone, "push", "-q")
    return theirs


def test_the_command_pushes_the_base_alone_and_names_what_went(offline, sandbox, remote):
    offline.git("config", "push.followTags", "true")
    task = offline.task({"one": "1\n"})
    offline.merge(task)
    offline.task({"open": "\n"})
    offline.git("tag", "-am", "private", "private")

    pushed = sandbox.json("push", cwd=offline.folder)

    assert (pushed["commit"], pushed["tasks"], len(pushed["commits"])) == (offline.base, [task.key], 1)
    assert sandbox.git(remote, "for-each-ref", "--format=%(refname) %(objectname)") == (
        f"refs/heads/main {offline.base}"
    )
    assert sandbox.json("push", cwd=offline.folder)["commits"] == []


def test_what_another_has_pushed_is_never_overwritten(offline, sandbox, remote):
    offline.commit({"ours": "\n"})
    shown = outgoing(offline.office)
    theirs = push_from_elsewhere(sandbox, remote)

    with pytest.raises(OfficeError, match="did not take the push"):
        push(offline.office, shown)
    assert sandbox.json("push", cwd=offline.folder, status=1)["error"] == "diverged"
    assert sandbox.git(remote, "rev-parse", "main") == theirs


def test_what_was_taken_back_after_the_look_is_not_pushed(offline, sandbox, remote):
    before = offline.base
    offline.commit({"secret": "\n"})
    shown = outgoing(offline.office)
    offline.git("reset", "-q", "--hard", before)

    with pytest.raises(OfficeError, match="has moved back"):
        push(offline.office, shown)
    assert sandbox.git(remote, "rev-parse", "main") == before


def test_without_an_upstream_it_says_how_to_give_one(offline, sandbox):
    assert sandbox.json("push", cwd=offline.folder, status=1)["error"] == "no-upstream"
