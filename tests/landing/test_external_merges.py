import pytest

from office.gate.change import load_change
from office.landing.conflicts import open_conflicts
from office.landing.reconcile import reconcile
from office.records.landing import Receipt
from office.tasks.filing import Draft, file_task
from office.tasks.state import State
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
    skipped = desk.task({"text": "the task's\n"})
    desk.reconcile()
    desk.git("cherry-pick", "-x", f"{half.branch}^")
    desk.commit({"text": "the user's\n"})
    sandbox.git(skipped.worktree, "rebase", "-q", "-Xours", "main")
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


def rebase_base(desk):
    root = desk.git("rev-list", "--max-parents=0", "main")
    desk.git("switch", "-qc", "upstream", root)
    desk.commit({"theirs": "t"})
    desk.git("rebase", "-q", "upstream", "main")


def test_a_rebased_base_leaves_each_change_whole(desk):
    first = desk.task({"a": "a\n", "debug": "d"}, title="First")
    desk.merge(first)
    removing, editing, idle = desk.task({"debug": None}), desk.task({"a": "b\n"}), desk.task()
    rebase_base(desk)

    assert desk.reconcile() == []

    receipt = desk.receipt(first)
    assert (receipt.commit, receipt.check, receipt.manifest) == (desk.base, None, [])
    assert desk.on_task(first, Receipt) == [receipt]
    assert (desk.fresh(idle).state, open_conflicts(desk.office, [editing])) == (State.BY_HAND, {})
    assert [file.path for file in load_change(desk.office, removing).files] == ["debug"]
    assert [desk.merge(task).squashed for task in (removing, editing)] == [False, False]
    assert ((desk.folder / "debug").exists(), (desk.folder / "a").read_text()) == (False, "b\n")


@pytest.mark.parametrize("seen", [False, True])
def test_a_merge_by_hand_is_recognised_after_the_base_was_rebased(desk, seen):
    desk.commit({"unpushed": "u"}, "The user's own")
    task = desk.task({"a": "a"})
    if seen:
        desk.reconcile()
    desk.git("merge", "-q", task.branch)
    rebase_base(desk)

    receipt = desk.cli("merge", task.key, "--receipt")

    assert (receipt["before"], receipt["commit"]) == (desk.git("rev-parse", "main^"), desk.base)


@pytest.mark.parametrize("rewrite", ["flattened", "reworded"])
def test_a_deletion_survives_other_rewrites_of_the_base(desk, rewrite):
    first = desk.task({"debug": "d"}, title="First")
    desk.git("merge", "-q", "--no-edit", "--no-ff" if rewrite == "flattened" else "--ff", first.branch)
    removing = desk.task({"debug": None, "b": "b"})
    rebase_base(desk) if rewrite == "flattened" else desk.git("commit", "-q", "--amend", "-m", "Better")

    desk.merge(removing)

    assert [(desk.folder / name).exists() for name in ("debug", "b")] == [False, True]


def test_a_branch_that_was_made_with_its_commits_is_recognised(desk):
    task = file_task(desk.office, Draft(title="Elsewhere", assign="no"))
    desk.git("switch", "-qc", "feature")
    desk.commit({"a": "a"})
    desk.git("switch", "-q", "main")
    desk.git("branch", f"office/{task.key}", "feature")
    desk.reconcile()
    desk.git("merge", "-q", "feature")

    assert len(desk.reconcile()) == 1


def test_a_base_rewritten_from_its_root_still_takes_merges(desk):
    first = desk.task({"a": "a"})
    desk.merge(first)
    desk.git("rebase", "-q", "--root", "--exec", "git commit -q --amend --no-edit --author='N <n@x.invalid>'")

    landed = desk.merge(desk.task({"b": "b"}))

    assert desk.receipt(first).commit == landed.before


@pytest.mark.parametrize("second", ["gate", "by-hand"])
def test_work_after_a_squash_is_a_change_of_its_own(desk, sandbox, second):
    task = desk.task({"a": "a", "debug": "d"})
    desk.git("merge", "-q", "--squash", task.branch)
    desk.git("commit", "-qm", "Squashed")
    desk.reconcile()
    later = sandbox.commit(task.worktree, {"debug": None})
    assert (desk.reconcile(), desk.fresh(task).merged) == ([], False)

    desk.merge(task) if second == "gate" else desk.git("cherry-pick", later)

    desk.reconcile()
    assert (desk.fresh(task).merged, desk.receipt(task).commit) == (True, desk.base)
    assert not (desk.folder / "debug").exists()


def test_while_nothing_changes_no_git_is_started(desk, sandbox):
    tasks = [desk.fresh(desk.task({"a": "a"}))]
    reconcile(desk.office, tasks)
    script(sandbox.bin / "git", "exit 99")

    assert reconcile(desk.office, tasks) == []
