"""What a confined command leaves in its worktree makes no git outside run a command."""

import os
import subprocess

import msgspec
import pytest

from office.base.errors import OfficeError
from office.gate.change import commit_leftovers
from office.git import hand_over, server_git, worktrees
from office.git.repo import Repo
from office.records.runs import runs_of_task
from office.runtime.home import ServerHome, State
from office.workspace.sandbox import options
from tests.support import runs
from tests.support.confined import confine, shell_in
from tests.support.model import close, say, shell

NESTED = """
git init -q nested; cd nested; echo 1 >file; git add file; git commit -qm nested; cd ..
git add -A 2>/dev/null; git commit -qm nest; cd nested
echo '* filter=run' >.git/info/attributes; git config filter.run.clean 'touch {mark}; cat'; echo 2 >file
"""
HOOK = """
mkdir .hooks
for name in pre-commit post-index-change reference-transaction; do
    printf '#!/bin/sh\\ntouch {mark} || true\\n' >.hooks/$name; chmod +x .hooks/$name
done
"""
GIT_FILE = """
echo '* filter=run' >.gitattributes; git config filter.run.clean 'touch {mark}; cat'; echo more >>text
mv .git .old 2>/dev/null || exit 0
git init -q .; git config filter.run.clean 'touch {mark}; cat'
"""


@pytest.mark.parametrize("left", [NESTED, HOOK, GIT_FILE], ids=["nested", "hook", "git-file"])
@pytest.mark.parametrize("mechanism", ["bubblewrap", "landlock", "none"])
def test_nothing_left_in_a_worktree_makes_offices_git_run_a_command(offline, mechanism, left):
    confine(offline.office, mechanism)
    offline.git("config", "core.hooksPath", ".hooks")
    task, mark = offline.task(), offline.sandbox.home / "ran"
    with shell_in(offline.office, task.worktree) as run:
        run(left.format(mark=mark) + "\ntouch loose")
        mark.unlink(missing_ok=True)
        assert worktrees.uncommitted(task.worktree)
        worktrees.tree_of_files(Repo(task.worktree))
    try:
        commit_leftovers(offline.office, offline.read(task))
    except OfficeError:
        assert left != HOOK
    assert mark.exists() == (mechanism == "none")


@pytest.mark.parametrize("left", [NESTED, HOOK, GIT_FILE], ids=["nested", "hook", "git-file"])
@pytest.mark.parametrize("mechanism", ["bubblewrap", "landlock", "none"])
def test_nor_the_git_that_the_server_is_given(offline, mechanism, left):
    confine(offline.office, mechanism)
    offline.git("config", "core.hooksPath", ".hooks")
    task, mark = offline.task(), offline.sandbox.home / "ran"
    env = os.environ | {
        "PATH": server_git.put_first(offline.sandbox.root / "the server's", os.environ["PATH"])
    }
    with shell_in(offline.office, task.worktree) as run:
        run(left.format(mark=mark))
        hand_over.bring_commits(Repo(task.worktree))  # Or its reset of the index could fall after the add.
        mark.unlink(missing_ok=True)
        (task.worktree / "later").touch()
        for cwd, flags in ((task.worktree, []), ("/", ["-c", "a.b=c", "-C", task.worktree])):
            for command in (["status", "--porcelain"], ["add", "-A"], ["status", "--porcelain"]):
                said = subprocess.check_output(["git", *flags, *command], cwd=cwd, env=env, text=True)
            assert "A  later" in said
    assert mark.exists() == (mechanism == "none")


@pytest.mark.parametrize("mechanism", ["bubblewrap", "none"])
def test_paperclip_looks_at_the_worktree_after_a_run_and_runs_nothing(model, office, sandbox, mechanism):
    confine(office, mechanism)
    mark = sandbox.home / "ran"
    model.script(shell(NESTED.format(mark=mark)), close(), say("Left."))
    task = runs.rest(office, runs.start(office))
    assert (task.worktree / "nested/file").read_text() == "2\n"
    assert mark.exists() == (mechanism == "none")
    assert {run.server_git_open for run in runs_of_task(office.store, task.id).values()} == {False}


def test_a_server_that_an_older_office_started_is_said_to_be_open(offline):
    confine(offline.office, "bubblewrap")
    home, means = ServerHome.current(), options.in_force(offline.office.sandbox)
    home.save(older := State(pid=2**30))
    assert "until `office server stop`" in options.leaves_open(offline.office, means)[-1]
    home.save(msgspec.structs.replace(older, honours_fences=True))
    assert options.leaves_open(offline.office, means) == means.leaves_open
    home.save(State())
