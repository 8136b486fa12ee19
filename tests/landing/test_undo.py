import pytest

from office.base.errors import OfficeError
from office.records.landing import Receipt
from tests.support.repositories import TEN_LINES, edited


def refused(desk, task, code):
    before = desk.base
    with pytest.raises(OfficeError) as raised:
        desk.undo(task)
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

    assert desk.undo(task).how == "moved"

    assert (desk.base, desk.status, desk.reconcile()) == (before, [" M mine"], [])
    assert (desk.fresh(task).merged, desk.on_task(task, Receipt)) == (False, [])
    assert desk.sandbox.git(task.worktree, "rev-parse", "HEAD") == receipt.tip
    assert desk.merge(task).before == before


@pytest.mark.parametrize("why", ["pushed", "built on"])
def test_otherwise_it_is_reverted_and_can_be_merged_again(offline, sandbox, why):
    task = offline.task({"a": "a"}, {"text": edited(TEN_LINES, l2="two")})
    offline.merge(task)
    if why == "pushed":
        sandbox.git(sandbox.root, "init", "-q", "--bare", "remote.git")
        offline.git("remote", "add", "origin", sandbox.root / "remote.git")
        offline.git("push", "-q", "origin", "main")
    else:
        offline.commit({"later": "l"})
    before = offline.base

    assert offline.undo(task).how == "reverted"

    assert (offline.git("rev-parse", "main^"), offline.git("log", "-1", "--format=%s")) == (
        before,
        f"Revert {task.key}: {task.title}",
    )
    assert ((offline.folder / "a").exists(), (offline.folder / "text").read_text()) == (False, TEN_LINES)
    assert (offline.reconcile(), offline.fresh(task).merged) == ([], False)
    offline.merge(task)
    assert offline.git("diff", before, "main") == ""


def test_a_revert_that_conflicts_changes_nothing(offline):
    task = offline.task({"text": edited(TEN_LINES, l2="two")})
    offline.merge(task)
    offline.commit({"text": edited(TEN_LINES, l2="built on two")})

    assert refused(offline, task, "conflict").details["files"] == ["text"]
    assert offline.fresh(task).merged


def test_a_merge_by_hand_is_reverted_only_when_it_holds_nothing_else(offline):
    alone, mixed = offline.task({"a": "a"}), offline.task({"b": "b"})
    offline.git("merge", "-q", "--squash", mixed.branch)
    offline.commit({"my own": "m"})
    offline.git("merge", "-q", "--no-edit", alone.branch)

    refused(offline, mixed, "cannot-undo")
    assert offline.undo(alone).how == "reverted"
    assert [(offline.folder / name).exists() for name in ("a", "b", "my own")] == [False, True, True]
    offline.merge(alone)
    assert (offline.folder / "a").exists()


def test_work_that_went_on_after_the_landing_comes_back_together_with_it(offline, sandbox):
    task = offline.task({"a": "a"})
    offline.git("merge", "-q", "--no-ff", "--no-edit", task.branch)
    offline.reconcile()
    sandbox.commit(task.worktree, {"fix": "f"})

    offline.undo(task)

    assert not (offline.folder / "a").exists()
    offline.merge(task)
    assert [(offline.folder / name).exists() for name in ("a", "fix")] == [True, True]


def test_a_task_that_started_from_a_landing_is_not_merged_with_it(offline):
    first = offline.task({"a": "a"})
    offline.merge(first)
    idle = offline.task()
    offline.undo(first)
    offline.reconcile()

    offline.merge(first)

    assert (offline.reconcile(), offline.fresh(idle).merged) == ([], False)


def test_an_amended_branch_stays_as_it_is(offline, sandbox):
    task = offline.task({"a": "a"})
    offline.git("merge", "-q", "--no-ff", "--no-edit", task.branch)
    offline.reconcile()
    (task.worktree / "a").write_text("mended")
    sandbox.git(task.worktree, "commit", "-qa", "--amend", "--no-edit")

    offline.undo(task)

    offline.merge(task)
    assert (offline.folder / "a").read_text() == "mended"


def test_undoing_a_second_landing_brings_the_first_receipt_back(offline, sandbox):
    task = offline.task({"a": "a", "debug": "d"})
    offline.git("merge", "-q", "--squash", task.branch)
    offline.git("commit", "-qm", "Squashed")
    offline.reconcile()
    first = offline.receipt(task)
    sandbox.commit(task.worktree, {"debug": None})
    assert offline.merge(task).earlier == first

    offline.undo(task)

    assert (offline.receipt(task), offline.fresh(task).merged) == (first, False)
    offline.merge(task)
    assert not (offline.folder / "debug").exists()


def test_a_reverted_landing_stays_undone_when_the_base_is_rebased(offline):
    start, task = offline.base, offline.task({"a": "a"}, {"b": "b"})
    offline.merge(task)
    offline.commit({"later": "later"})
    offline.undo(task)
    offline.git("switch", "-qc", "theirs", start)
    offline.commit({"theirs": "theirs"})
    offline.git("rebase", "-q", "theirs", "main")

    assert (offline.reconcile(), offline.fresh(task).state) == ([], "undone")

    offline.git("merge", "-q", "--squash", task.branch)
    offline.git("checkout", task.branch, "--", "a", "b")
    offline.git("commit", "-qm", "By hand")
    offline.reconcile()
    assert offline.receipt(task).commit == offline.base
