import pytest

from office.base.errors import OfficeError
from office.landing.undo import undo
from office.records.landing import Receipt
from tests.support.repositories import TEN_LINES, edited


def refused(desk, task, code):
    before = desk.base
    with pytest.raises(OfficeError) as raised:
        undo(desk.office, task.key)
    assert (raised.value.code, desk.base) == (code, before)
    desk.assert_tidy()
    return raised.value


def test_the_unpushed_tip_is_taken_back_by_moving_the_base(desk):
    task = desk.task({"a": "a"})
    refused(desk, task, "not-merged")
    before = desk.commit({"later": "l"})
    receipt = desk.merge(task)
    (desk.folder / "mine").write_text("my edit\n")
    (desk.folder / "a").write_text("my edit too\n")
    assert refused(desk, task, "dirty").details["files"] == ["a"]
    desk.git("checkout", "a")

    assert undo(desk.office, task.key).how == "moved"

    assert (desk.base, desk.status, desk.reconcile()) == (before, [" M mine"], [])
    assert (desk.fresh(task).merged, desk.on_task(task, Receipt)) == (False, [])
    assert desk.sandbox.git(task.worktree, "rev-parse", "HEAD") == receipt.tip
    assert desk.merge(task).before == before


@pytest.mark.parametrize("why", ["pushed", "built on"])
def test_otherwise_it_is_reverted_and_can_be_merged_again(desk, sandbox, why):
    task = desk.task({"a": "a"}, {"text": edited(TEN_LINES, l2="two")})
    desk.merge(task)
    if why == "pushed":
        sandbox.git(sandbox.root, "init", "-q", "--bare", "remote.git")
        desk.git("remote", "add", "origin", sandbox.root / "remote.git")
        desk.git("push", "-q", "origin", "main")
    else:
        desk.commit({"later": "l"})
    before = desk.base

    assert undo(desk.office, task.key).how == "reverted"

    assert (desk.git("rev-parse", "main^"), desk.git("log", "-1", "--format=%s")) == (
        before,
        f"Revert {task.key}",
    )
    assert ((desk.folder / "a").exists(), (desk.folder / "text").read_text()) == (False, TEN_LINES)
    assert (desk.reconcile(), desk.fresh(task).merged) == ([], False)
    desk.merge(task)
    assert desk.git("diff", before, "main") == ""


def test_a_revert_that_conflicts_changes_nothing(desk):
    task = desk.task({"text": edited(TEN_LINES, l2="two")})
    desk.merge(task)
    desk.commit({"text": edited(TEN_LINES, l2="built on two")})

    assert refused(desk, task, "conflict").details["files"] == ["text"]
    assert desk.fresh(task).merged


def test_a_merge_by_hand_is_reverted_only_when_it_holds_nothing_else(desk):
    alone, mixed = desk.task({"a": "a"}), desk.task({"b": "b"})
    desk.git("merge", "-q", "--squash", mixed.branch)
    desk.commit({"my own": "m"})
    desk.git("merge", "-q", "--no-edit", alone.branch)

    refused(desk, mixed, "cannot-undo")
    assert undo(desk.office, alone.key).how == "reverted"
    assert [(desk.folder / name).exists() for name in ("a", "b", "my own")] == [False, True, True]
    desk.merge(alone)
    assert (desk.folder / "a").exists()


def test_work_that_went_on_after_the_landing_comes_back_together_with_it(desk, sandbox):
    task = desk.task({"a": "a"})
    desk.git("merge", "-q", "--no-ff", "--no-edit", task.branch)
    desk.reconcile()
    sandbox.commit(task.worktree, {"fix": "f"})

    undo(desk.office, task.key)

    assert not (desk.folder / "a").exists()
    desk.merge(task)
    assert [(desk.folder / name).exists() for name in ("a", "fix")] == [True, True]


def test_a_task_that_started_from_a_landing_is_not_merged_with_it(desk):
    first = desk.task({"a": "a"})
    desk.merge(first)
    idle = desk.task()
    undo(desk.office, first.key)
    desk.reconcile()

    desk.merge(first)

    assert (desk.reconcile(), desk.fresh(idle).merged) == ([], False)


def test_an_amended_branch_stays_as_it_is(desk, sandbox):
    task = desk.task({"a": "a"})
    desk.git("merge", "-q", "--no-ff", "--no-edit", task.branch)
    desk.reconcile()
    (task.worktree / "a").write_text("mended")
    sandbox.git(task.worktree, "commit", "-qa", "--amend", "--no-edit")

    undo(desk.office, task.key)

    desk.merge(task)
    assert (desk.folder / "a").read_text() == "mended"


def test_undoing_a_second_landing_brings_the_first_receipt_back(desk, sandbox):
    task = desk.task({"a": "a", "debug": "d"})
    desk.git("merge", "-q", "--squash", task.branch)
    desk.git("commit", "-qm", "Squashed")
    desk.reconcile()
    first = desk.receipt(task)
    sandbox.commit(task.worktree, {"debug": None})
    assert desk.merge(task).earlier == first

    undo(desk.office, task.key)

    assert (desk.receipt(task), desk.fresh(task).merged) == (first, False)
    desk.merge(task)
    assert not (desk.folder / "debug").exists()
