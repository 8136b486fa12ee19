"""However the base is rewritten or pruned, dropped commits stay dropped, and `merged` stays true."""

import random

import pytest

from office.gate.change import load_change
from office.landing.plan import plan_merge
from office.landing.send_back import compose
from office.records.branches import Lineage
from office.tasks.state import State
from tests.support.repositories import TEN_LINES, edited

pytestmark = pytest.mark.slow


def prune(desk):
    desk.git("reflog", "expire", "--expire=now", "--all")
    desk.git("gc", "-q", "--prune=now")


def ever_on_base(desk):
    return set(desk.git("log", "--format=", "--name-only", "main").split())


def drop_by_reset(desk):
    desk.git("reset", "-q", "--hard", "HEAD~1")


def drop_by_amend(desk):
    desk.git("rm", "-q", "secret")
    desk.git("commit", "-q", "--amend", "--no-edit")


def drop_by_rebase(desk):
    desk.commit({"later": "l"}, "Later")
    desk.git("rebase", "-q", "--onto", "HEAD~2", "HEAD~1")


def drop_by_a_new_root(desk):
    desk.git("switch", "-q", "--orphan", "fresh")
    desk.git("checkout", "main", "--", ":!secret")
    desk.git("commit", "-qm", "Start anew")
    desk.git("branch", "-M", "main")


@pytest.mark.parametrize("pruned", [False, True])
@pytest.mark.parametrize("drop", [drop_by_reset, drop_by_amend, drop_by_rebase, drop_by_a_new_root])
def test_only_a_tasks_own_commits_land(offline, drop, pruned):
    secret = offline.commit({"secret": "s", "fine": "f"}, "Oops")
    task = offline.task({"a": "a"}, {"b": "b"})
    drop(offline)
    prune(offline) if pruned else offline.office.store.delete(Lineage, task.id)  # Either one is enough.

    assert "no longer has" in plan_merge(offline.office, offline.read(task)).warnings[-1]
    receipt = offline.merge(task)

    assert ever_on_base(offline) & {"secret", "a", "b"} == {"a", "b"}
    assert (receipt.squashed, [entry.path for entry in receipt.manifest]) == (False, ["a", "b"])
    assert secret[:12] in receipt.notes[0]


@pytest.mark.parametrize("looked", [False, True])
@pytest.mark.parametrize("update", ["rebase -q main", "merge -q --no-edit main"])
def test_bringing_the_branch_up_to_date_does_not_make_them_its_own(offline, sandbox, update, looked):
    offline.commit({"secret": "s"}, "Oops")
    task = offline.task({"a": "a"})
    drop_by_reset(offline)
    offline.commit({"later": "l"}, "Later")
    if looked:
        offline.reconcile()
    sandbox.git(task.worktree, *update.split())
    if looked:
        prune(offline)

    assert [file.path for file in load_change(offline.office, task).files] == ["a"]
    offline.merge(task)
    assert ever_on_base(offline) & {"secret", "later", "a"} == {"later", "a"}


@pytest.mark.parametrize("update", ["rebase -q main", "merge -q --no-edit main"])
def test_nor_does_having_taken_them_in_halfway(offline, sandbox, update):
    task = offline.task({"a": "a"})
    offline.commit({"secret": "s"}, "Oops")
    sandbox.git(task.worktree, *update.split())
    drop_by_reset(offline)

    offline.merge(task)

    assert ever_on_base(offline) & {"secret", "a"} == {"a"}


def test_an_undone_landing_does_not_return_with_a_later_task(offline):
    first = offline.task({"first": "f"})
    offline.merge(first)
    second, idle = offline.task({"second": "s"}), offline.task()
    offline.undo(first)
    prune(offline)

    offline.merge(second)

    assert ever_on_base(offline) & {"first", "second"} == {"second"}
    assert offline.reconcile() == []
    assert [offline.fresh(task).state for task in (first, idle)] == [State.UNDONE, State.BY_HAND]
    assert [entry.path for entry in offline.merge(first).manifest] == ["first"]


def test_work_that_builds_on_a_dropped_commit_conflicts_and_the_agent_is_told_how(offline):
    dropped = offline.commit({"text": edited(TEN_LINES, l2="dropped")})
    task = offline.task({"text": edited(TEN_LINES, l2="built on it")}, by_agent=True)
    drop_by_reset(offline)

    offline.refused(task, "conflict")
    assert f"git rebase --onto main {dropped}" in compose(offline.office, offline.read(task))


@pytest.mark.parametrize("pruned", [False, True])
def test_a_reset_past_a_landing_is_never_shown_as_merged(offline, pruned):
    task, start = offline.task({"a": "a"}), offline.base
    offline.commit({"later": "l"})
    offline.merge(task)
    dependent = offline.task(blockers=[task.key])
    offline.sandbox.git(dependent.worktree, "reset", "-q", "--hard", start)
    offline.git("reset", "-q", "--hard", start)
    if pruned:
        offline.git("update-ref", "-d", "refs/notes/office")
        prune(offline)

    unseen = offline.read(task)
    assert (unseen.merged, unseen.state) == (False, State.UNKNOWN)
    assert [blocker.key for blocker in offline.read(dependent).pending_blockers] == [task.key]
    assert offline.reconcile() == [f"{task.key} is no longer in main, so it is open again"]
    assert [entry.path for entry in offline.merge(task).manifest] == ["a"]


def test_a_merge_by_hand_that_was_reset_away_unseen_is_still_the_tasks_work(offline):
    task = offline.task({"a": "a"}, {"b": "b"}, reviewed=False)
    offline.git("merge", "-q", task.branch)
    offline.git("reset", "-q", "--hard", "HEAD~2")

    assert [file.path for file in load_change(offline.office, task).files] == ["a", "b"]


@pytest.mark.parametrize("squash", [False, True])
@pytest.mark.parametrize("refs", ["main", "--all"])
def test_a_landing_is_followed_through_a_filter_that_prunes(offline, monkeypatch, refs, squash):
    monkeypatch.setenv("FILTER_BRANCH_SQUELCH_WARNING", "1")
    offline.commit({"secret": "s", "fine": "f"}, "Oops")
    task, still_open = offline.task({"a": "a"}, {"b": "b"}), offline.task({"c": "c"}, title="Open")
    offline.commit({"later": "l"}, "Later")
    offline.merge(task, squash=squash)
    offline.git("filter-branch", "--index-filter", "git rm -q --cached --ignore-unmatch secret", "--", refs)
    for ref in offline.git("for-each-ref", "--format=%(refname)", "refs/original").split():
        offline.git("update-ref", "-d", ref)
    offline.sandbox.git(still_open.worktree, "reset", "-q", "--hard")
    prune(offline)

    assert offline.reconcile() == []

    assert (offline.receipt(task).commit, offline.receipt(task).check) == (offline.base, None)
    assert [file.path for file in load_change(offline.office, offline.read(task)).files] == ["a", "b"]
    offline.merge(still_open)
    assert ever_on_base(offline) & {"secret", "c"} == {"c"}


@pytest.mark.parametrize("seed", range(6))
def test_whatever_happens_to_the_base_a_change_is_what_its_task_made(offline, sandbox, seed):
    chance, own = random.Random(seed), ["own"]
    offline.commit({"base": "b"}, "Base")
    task, depth = offline.task({"own": "o"}), 1
    for step in range(12):
        act = chance.choice(["commit", "commit", "drop", "amend", "work", "rebase", "merge", "prune"])
        if act == "work":
            own.append(f"own{step:02}")
            sandbox.commit(task.worktree, {own[-1]: "o"}, f"Own {step}")
        elif act == "commit" or (act in ("drop", "amend") and not depth):
            offline.commit({f"base{step}": "b"}, f"Base {step}")
            depth += 1
        elif act == "drop":
            drop_by_reset(offline)
            depth -= 1
        elif act == "amend":
            offline.git("commit", "-q", "--amend", "-m", f"Reworded {step}")
        elif act == "prune":
            prune(offline)
        else:
            sandbox.git(task.worktree, act, "-q", *["--no-edit"] * (act == "merge"), "main")

        assert [file.path for file in load_change(offline.office, task).files] == own, (step, act)
