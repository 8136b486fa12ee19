import pytest

from office.landing.change import load_change
from office.landing.reconcile import reconcile
from office.records.landing import Receipt
from tests.support.repositories import TEN_LINES, edited, script

WAYS = {
    "fast-forward": ["merge -q --ff-only BRANCH"],
    "merge commit": ["merge -q --no-ff --no-edit BRANCH"],
    "squash": ["merge -q --squash BRANCH", "commit -qm Squashed"],
    "cherry-picks": ["cherry-pick -x main..BRANCH"],
}


@pytest.mark.parametrize("way", WAYS)
def test_a_merge_with_plain_git_is_recognised(desk, way):
    task = desk.task({"a": "a"}, {"text": edited(TEN_LINES, l2="two")})
    before = desk.base
    for command in WAYS[way]:
        desk.git(*command.replace("BRANCH", task.branch).split())
    landed = desk.base
    desk.commit({"text": edited(TEN_LINES, l2="edited again")})

    assert desk.reconcile() == [f"{task.key} was merged into main at {landed[:12]} outside office"]

    receipt, task = desk.receipt(task), desk.fresh(task)
    assert (receipt.how, receipt.before, receipt.check, receipt.review) == ("by-hand", before, None, None)
    assert (task.merged, task.status, desk.on_task(task, Receipt)) == (True, "done", [receipt])
    assert [file.path for file in load_change(desk.office, task).files] == ["a", "text"]
    assert desk.reconcile() == []


def test_it_is_recognised_after_the_branch_was_deleted(desk):
    task = desk.task({"a": "a"})
    desk.reconcile()
    desk.git("merge", "-q", task.branch)
    desk.git("worktree", "remove", task.worktree)
    desk.git("branch", "-d", task.branch)

    assert len(desk.reconcile()) == 1


def test_what_only_looks_merged_is_not(desk, sandbox):
    idle, discarded, half = desk.task(), desk.task({"a": "a"}), desk.task({"b": "b"}, {"c": "c"})
    desk.task({"d": "d"}, {"d": None})
    desk.reconcile()
    desk.git("cherry-pick", "-x", f"{half.branch}^")
    sandbox.git(idle.worktree, "merge", "-q", "main")
    sandbox.git(discarded.worktree, "reset", "-q", "--hard", "main")

    assert desk.reconcile() == []


def test_a_landing_is_followed_through_a_rebase_and_reopened_by_a_reset(desk):
    task, start = desk.task({"a": "a"}), desk.base
    desk.merge(task)
    upstream = desk.git("commit-tree", "-p", start, "-m", "Upstream", f"{start}^{{tree}}")
    desk.git("rebase", "-q", upstream)
    assert desk.reconcile() == []
    assert (desk.receipt(task).before, desk.receipt(task).commit) == (upstream, desk.base)

    desk.git("reset", "-q", "--hard", upstream)

    assert desk.reconcile() == [f"{task.key} is no longer in main, so it is open again"]
    assert (desk.fresh(task).merged, (task.worktree / "a").exists()) == (False, True)


def test_while_nothing_changes_no_git_is_started(desk, sandbox):
    tasks = [desk.fresh(desk.task({"a": "a"}))]
    reconcile(desk.office, tasks)
    script(sandbox.bin / "git", "exit 99")

    assert reconcile(desk.office, tasks) == []
