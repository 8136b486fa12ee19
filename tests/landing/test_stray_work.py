"""The work is found wherever it is in the task's worktree."""

import pytest

from office.gate.change import commit_leftovers, load_change
from office.tasks.state import State
from tests.support.watched import running, sh, work

pytestmark = pytest.mark.slow

A, B = work("a"), work("b")
WAYS = {
    "a new branch": f"git switch -qc fix/x; {A}; {B}",
    "a new branch halfway": f"{A}; git switch -qc fix/x; {B}",
    "a new branch from the base": f"git switch -qc fix/x main; {A}; {B}",
    "detached": f"{A}; git switch -q --detach; {B}",
    "amended": f"{A}; git switch -q --detach; echo b >b; git add b; git commit -q --amend -m New",
    "renamed": f"{A}; git branch -m fix/x; {B}",
    "deleted": f"{A}; {B}; git switch -q --detach; git branch -qD office/APP-1",
    "deleted while on it": f"{A}; {B}; git update-ref -d refs/heads/office/APP-1",
}


def files(offline, task):
    return [file.path for file in load_change(offline.office, offline.read(task)).files]


@pytest.mark.parametrize("way", [*WAYS, "and back"])
def test_after_a_run(offline, sandbox, way):
    task = offline.task(by_agent=True)
    with running(offline, task) as notices:
        sh(task.worktree, WAYS.get(way, f"git switch -qc fix/x; {A}; {B}; git switch -q -"))

    assert [f"is now on {task.branch}" in notice for notice in notices] == [True]
    assert sandbox.git(task.worktree, "status", "-sb") == f"## {task.branch}"
    offline.record_review(task)
    assert [entry.path for entry in offline.merge(task).manifest] == ["a", "b"]


@pytest.mark.parametrize("way", WAYS)
def test_a_persons_checkout_stays_where_they_put_it(offline, sandbox, way):
    task = offline.task()
    offline.reconcile()
    sh(task.worktree, WAYS[way])
    on = sandbox.git(task.worktree, "branch", "--show-current")

    assert len(offline.reconcile()) == 1

    assert (files(offline, task), sandbox.git(task.worktree, "branch", "--show-current")) == (["a", "b"], on)
    assert offline.fresh(task).state is State.READY


def test_it_goes_on_following(offline):
    task = offline.task()
    sh(task.worktree, f"git switch -q --detach; {A}")
    offline.reconcile()
    sh(task.worktree, f"git reset -q --hard HEAD~1; {B}; echo c >c")
    offline.reconcile()

    commit_leftovers(offline.office, offline.read(task))

    assert files(offline, task) == ["b", "c"]


def test_a_look_at_other_work_does_not_make_it_the_tasks(offline, sandbox):
    other, task = offline.task({"theirs": "t"}), offline.task(by_agent=True)
    with running(offline, task) as notices:
        sh(task.worktree, f"git switch -q --detach {other.branch}")

    assert (notices, offline.reconcile(), files(offline, task)) == ([], [], [])
    assert sandbox.git(task.worktree, "branch", "--show-current") == task.branch


def test_of_two_lines_of_work_neither_is_lost(offline, sandbox):
    task = offline.task(by_agent=True)
    with running(offline, task):
        sh(task.worktree, f"{A}; git switch -q --detach main; {B}")
    offline.reconcile()

    assert (files(offline, task), (task.worktree / "b").exists()) == (["a"], True)
    assert "has left the branch" in offline.refused(task, "dirty").message


def test_a_rebase_that_has_stopped_is_left_alone(offline, sandbox):
    task = offline.task({"a": "a"}, {"b": "b"}, by_agent=True)
    offline.commit({"b": "other"})
    tip = offline.read(task).tip
    with running(offline, task):
        sh(task.worktree, "git rebase main || true")
    offline.reconcile()

    assert offline.read(task).tip == tip
    assert "rebase is under way" in offline.refused(task, "dirty").message
