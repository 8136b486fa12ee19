"""A run that moves the base itself."""

import pytest
from msgspec.structs import replace

from office.base.errors import OfficeError
from office.gate.change import load_change
from office.landing import run_watch
from office.landing.push import outgoing
from office.landing.undo import keep_bypass
from office.records.branches import RunWatch
from office.status.actions import available
from office.tasks.state import State
from tests.support.watched import running, sh, work

pytestmark = pytest.mark.slow

MOVE = "git update-ref refs/heads/main HEAD"
COMMIT_AND_MOVE = f"{work('a')}; {MOVE}"


def bypassing(offline, script=COMMIT_AND_MOVE):
    task = offline.task(by_agent=True)
    with running(offline, task):
        sh(task.worktree, script)
    offline.reconcile()
    return offline.fresh(task)


@pytest.mark.parametrize("logs", ["true", "false"])
def test_it_is_named_holds_its_dependents_and_is_put_back(offline, logs):
    sh(offline.folder, f"git config core.logAllRefUpdates {logs}; {logs} || rm -r .git/logs")
    before = offline.base
    (offline.folder / "mine").write_text("my edit\n")
    task = bypassing(offline, f"{work('a')}; {MOVE}; {work('b')}; {MOVE}")
    dependent = offline.task(blockers=[task.key])

    assert (task.state.value, task.needs_you, task.merged) == ("bypassed the gate", True, False)
    assert ("its run moved main" if logs == "true" else "cannot tell") in task.reason
    assert {"undo", "merge"} & set(available(task)) == {"undo"}
    assert [file.path for file in load_change(offline.office, task).files] == ["a", "b"]
    assert [blocker.key for blocker in offline.read(dependent).pending_blockers] == [task.key]
    offline.refused(task, "bypassed")
    assert "close" not in available(task)

    assert offline.undo(task).how == "moved"

    assert (offline.base, offline.status, offline.reconcile()) == (before, [" M mine"], [])
    assert offline.fresh(task).state is State.UNDONE
    offline.record_review(task)
    assert [entry.path for entry in offline.merge(task).manifest] == ["a", "b"]


def test_committing_on_the_base_in_the_worktree(offline, sandbox):
    offline.git("switch", "-qc", "side")
    before = offline.base
    task = bypassing(offline, f"git switch -q main; {work('a')}")
    assert (task.state, "its run moved" in task.reason) == (State.BYPASSED, True)

    offline.undo(task)

    assert (offline.base, sandbox.git(task.worktree, "status", "-sb")) == (before, f"## {task.branch}")
    assert [file.path for file in load_change(offline.office, offline.read(task)).files] == ["a"]


def test_a_merge_in_the_users_checkout_is_not_blamed_on_the_agent_and_can_stand(offline):
    task = bypassing(offline, f"{work('a')}; git -C '{offline.folder}' merge -q office/APP-1")
    assert "cannot tell if that was you or the agent" in task.reason

    keep_bypass(offline.office, task)

    assert (offline.fresh(task).state, offline.receipt(task).check) == (State.MERGED, None)
    with pytest.raises(OfficeError, match="has not bypassed"):
        keep_bypass(offline.office, task)


def test_letting_it_stand_brings_the_checkout_along(offline):
    keep_bypass(offline.office, bypassing(offline))

    assert (offline.status, (offline.folder / "a").exists()) == ([], True)


def test_what_the_user_and_the_gate_do_meanwhile_is_no_bypass(offline):
    task, other = offline.task(by_agent=True), offline.task({"other": "o"})
    with running(offline, task):
        sh(task.worktree, work("a"))
        offline.commit({"one": "1"})
        offline.merge(other)
        sh(task.worktree, "git rebase -q main")
        offline.commit({"two": "2"})
        offline.git("reset", "-q", "--hard", "HEAD~1")
    offline.reconcile()

    assert offline.fresh(task).state is State.READY


def test_nothing_lands_on_it_unasked_even_while_the_run_goes_on(offline):
    offline.check("true")
    task, approved = offline.task(by_agent=True), offline.task({"b": "b"})
    automatic = offline.task({"c": "c"}, land="auto")
    [request] = offline.approve(approved)
    with running(offline, task):
        sh(task.worktree, f"{work('a')}; {MOVE}")
        moved = offline.base
        with offline.keeper() as keeper:
            keeper.until_idle()

    assert offline.base == moved
    assert f"{task.key} has bypassed the gate" in offline.outcome(request).refusal.message
    assert f"does not land by itself: {task.key} bypassed the gate" in offline.fresh(automatic).reason
    offline.undo(task)
    with offline.keeper() as keeper:
        keeper.until(lambda: offline.receipt(automatic))
    assert [(offline.folder / name).exists() for name in "abc"] == [False, False, True]


def test_landings_that_it_pushed_off_the_base_come_back(offline):
    task, other = offline.task(by_agent=True), offline.task({"other": "o"})
    with running(offline, task):
        receipt = offline.merge(other)
        sh(task.worktree, f"{work('a')}; {MOVE}")
    offline.reconcile()
    assert not offline.fresh(other).merged

    offline.undo(task)

    assert (offline.base, offline.receipt(other), offline.status) == (receipt.commit, receipt, [])
    assert offline.fresh(other).merged


def test_it_is_not_pushed(offline, sandbox):
    sandbox.git(sandbox.root, "init", "-q", "--bare", "remote.git")
    sh(offline.folder, f"git remote add origin '{sandbox.root}/remote.git'; git push -qu origin main")
    bypassing(offline)

    with pytest.raises(OfficeError, match="bypassed the gate"):
        outgoing(offline.office)


def test_a_run_that_moves_it_back_again_has_bypassed_nothing(offline):
    task = offline.task(by_agent=True)
    with running(offline, task):
        sh(task.worktree, COMMIT_AND_MOVE)
        offline.reconcile()
        sh(task.worktree, f"{MOVE}~1")

    assert offline.fresh(task).state is State.READY


def test_moving_it_backwards(offline):
    before = offline.commit({"later": "l"})
    task = bypassing(offline, f"{MOVE}~1")
    assert "moved main back" in task.reason

    offline.undo(task)

    assert (offline.base, offline.status) == (before, [])
    assert offline.fresh(task).state is not State.BYPASSED


@pytest.mark.parametrize("checkout_follows", [False, True])
def test_once_the_user_has_committed_on_top_it_is_reverted(offline, checkout_follows):
    task = bypassing(offline)
    if checkout_follows:
        offline.git("reset", "-q", "--hard")
    offline.commit({"later": "l"})

    assert offline.undo(task).how == "reverted"

    assert [(offline.folder / name).exists() for name in ("a", "later")] == [False, True]
    assert (offline.reconcile(), offline.fresh(task).state) == ([], State.UNDONE)
    offline.record_review(task)
    assert [entry.path for entry in offline.merge(task).manifest] == ["a"]


def test_the_users_commit_between_two_moves_is_never_dropped(offline):
    theirs = f"cd '{offline.folder}'; git reset -q --hard; {work('theirs')}; cd -"
    task = bypassing(offline, f"{work('a')}; {MOVE}; {theirs}; {work('b')}; git rebase -q main; {MOVE}")

    with pytest.raises(OfficeError, match="other moves"):
        offline.undo(task)


def test_put_right_with_plain_git_it_is_an_ordinary_change(offline):
    task = bypassing(offline)
    offline.git("reset", "-q", "--hard", "HEAD~1")
    offline.reconcile()

    assert offline.fresh(task).state is State.READY


def test_it_is_noticed_when_the_launcher_was_killed(offline):
    task, store = offline.task(by_agent=True), offline.office.store
    run_watch.begin(offline.office, "killed", task.id, task.key, task.worktree)
    store.put("killed", replace(store.get(RunWatch, "killed"), process=None))
    sh(task.worktree, f"git switch -qc fix/x; {work('a')}; {MOVE}")

    offline.reconcile()

    assert (offline.fresh(task).state, store.all(RunWatch)) == (State.BYPASSED, {})
