import pytest

from office.gate.change import load_change
from office.landing.catch_up import catch_up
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
def test_a_merge_with_plain_git_is_recognised(offline, way):
    task = offline.task({"a": "a"}, {"text": edited(TEN_LINES, l2="two")})
    before = offline.base
    for command in WAYS[way]:
        offline.git(*command.replace("BRANCH", task.branch).split())
    landed = offline.base
    offline.commit({"text": edited(TEN_LINES, l2="edited again")})

    assert offline.reconcile() == [f"{task.key} was merged into main at {landed[:12]} outside office"]

    receipt, task = offline.receipt(task), offline.fresh(task)
    assert (receipt.how, receipt.before, receipt.check, receipt.review) == ("by-hand", before, None, None)
    assert task.merged
    assert [file.path for file in load_change(offline.office, task).files] == ["a", "text"]
    assert offline.reconcile() == []


def test_a_merge_with_plain_git_closes_the_task_and_puts_the_receipt_on_it(desk):
    task = desk.task({"a": "a"})
    desk.git("merge", "-q", task.branch)

    desk.reconcile()

    receipt, task = desk.receipt(task), desk.fresh(task)
    assert (task.merged, task.status, desk.on_task(task, Receipt)) == (True, "done", [receipt])


def test_it_is_recognised_after_the_branch_was_deleted(offline):
    task = offline.task({"a": "a"})
    offline.reconcile()
    offline.git("merge", "-q", task.branch)
    offline.git("worktree", "remove", task.worktree)
    offline.git("branch", "-d", task.branch)

    assert len(offline.reconcile()) == 1


def test_what_only_looks_merged_is_not(offline, sandbox):
    idle, discarded, half = offline.task(), offline.task({"a": "a"}), offline.task({"b": "b"}, {"c": "c"})
    offline.task({"d": "d"}, {"d": None})
    skipped = offline.task({"text": "the task's\n"})
    offline.reconcile()
    offline.git("cherry-pick", "-x", f"{half.branch}^")
    offline.commit({"text": "the user's\n"})
    sandbox.git(skipped.worktree, "rebase", "-q", "-Xours", "main")
    sandbox.git(idle.worktree, "merge", "-q", "main")
    sandbox.git(discarded.worktree, "reset", "-q", "--hard", "main")

    assert offline.reconcile() == []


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
    assert (desk.fresh(idle).state, desk.conflicts()) == (State.BY_HAND, {})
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
def test_a_deletion_survives_other_rewrites_of_the_base(offline, rewrite):
    first = offline.task({"debug": "d"}, title="First")
    offline.git("merge", "-q", "--no-edit", "--no-ff" if rewrite == "flattened" else "--ff", first.branch)
    removing = offline.task({"debug": None, "b": "b"})
    rebase_base(offline) if rewrite == "flattened" else offline.git("commit", "-q", "--amend", "-m", "Better")

    offline.merge(removing)

    assert [(offline.folder / name).exists() for name in ("debug", "b")] == [False, True]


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
def test_work_after_a_squash_is_a_change_of_its_own(offline, sandbox, second):
    task = offline.task({"a": "a", "debug": "d"})
    offline.git("merge", "-q", "--squash", task.branch)
    offline.git("commit", "-qm", "Squashed")
    offline.reconcile()
    later = sandbox.commit(task.worktree, {"debug": None})
    assert (offline.reconcile(), offline.fresh(task).merged) == ([], False)

    offline.merge(task) if second == "gate" else offline.git("cherry-pick", later)

    offline.reconcile()
    assert (offline.fresh(task).merged, offline.receipt(task).commit) == (True, offline.base)
    assert not (offline.folder / "debug").exists()


def test_while_nothing_changes_no_git_is_started(offline, sandbox):
    tasks = [offline.fresh(offline.task({"a": "a"}))]
    catch_up(offline.office, tasks)
    script(sandbox.bin / "git", "exit 99")

    assert catch_up(offline.office, tasks) == []
