from functools import partial
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from office.base.errors import OfficeError
from office.gate.change import load_change
from office.landing import resolving
from office.landing.conflict_hunks import marked_lines
from office.landing.views import Scope, diff_of
from office.tasks.state import State


def conflict_rows(desk, task):
    task = desk.read(task)
    diffs = diff_of(desk.office, task, load_change(desk.office, task), Scope("conflicts"), 1)
    return {
        each.file.path: [(hunk.header, [(it.kind, it.text) for it in hunk.lines]) for hunk in each.hunks]
        for each in diffs
    }


def carry_on(desk, task, chosen=None):
    return resolving.carry_on(desk.office, desk.read(task), chosen)


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_a_conflict_shows_both_sides_and_nothing_else(offline, style):
    offline.git("config", "merge.conflictStyle", style)
    offline.commit({"a": "1\n2\n3\n4\n5\n6\n7\n8\n9\n", "gone": "old\n"})
    task = offline.task({"a": "1\n2\nmine\n4\n5\n6\n7\n8\nnine\n", "gone": "edited\n", "other": "new\n"})
    offline.git("rm", "-q", "gone")
    offline.commit({"a": "1\n2\ntheirs\n4\n5\n6\n7\n8\n9\n"})
    lines = [("context", "2"), ("removed", "theirs"), ("added", "mine"), ("context", "4")]
    assert conflict_rows(offline, task) == {
        "a": [("conflict: - is main, + is APP-1", lines)],
        "gone": [("conflict: main deleted this file, and APP-1 changed it", [])],
    }


SIDE = st.lists(st.sampled_from(["a", "", "<<<<<<< HEAD", "=====", "b c"]), max_size=3)


@given(SIDE, SIDE, SIDE, SIDE)
def test_each_side_of_a_conflict_is_read_back_as_it_was(before, base, task, after):
    commit = "0" * 40
    rows = [*before, f"<<<<<<< {commit}", *base, "=======", *task, f">>>>>>> {commit}", *after]
    lines = list(marked_lines("".join(f"{row}\n" for row in rows)))
    assert [(it.old, it.text) for it in lines if it.old] == list(enumerate([*before, *base, *after], 1))
    assert [(it.new, it.text) for it in lines if it.new] == list(enumerate([*before, *task, *after], 1))


def test_conflicts_are_resolved_commit_by_commit_and_the_branch_moves_only_then(offline):
    task = offline.task({"mine": "first\n"}, {"README.md": "second\n"})
    tip = offline.read(task).tip
    offline.commit({"mine": "base\n", "README.md": "base\n"})

    found = carry_on(offline, task)
    assert found.left == [("mine", 1)] == carry_on(offline, task).left
    (found.folder / "mine").write_text("first and base\n")
    assert carry_on(offline, task).left == [("README.md", 1)]
    assert (offline.fresh(task).state, offline.read(task).tip) == (State.CONFLICTS, tip)
    (found.folder / "README.md").write_text("second and base\n")
    done = carry_on(offline, task)

    assert (done.left, done.commit) == ([], offline.read(task).tip)
    assert (task.worktree / "mine").read_text() == "first and base\n"
    assert offline.git("log", "--format=%s", f"main..{task.branch}") == "A task, part 2\nA task, part 1"
    assert "resolving" not in offline.git("worktree", "list") and not found.folder.exists()
    offline.record_review(task)
    offline.merge(task)
    assert (offline.folder / "README.md").read_text() == "second and base\n"


@pytest.mark.parametrize(("side", "left"), [("task", "edited\n"), ("base", None)])
def test_a_file_without_markers_needs_a_side_chosen(offline, side, left):
    offline.commit({".gitattributes": "lock -merge\n", "lock": "0\n"})
    task = offline.task({"mine": "edited\n", "lock": "task\n", "other": "new\n"})
    offline.git("rm", "-q", "mine")
    offline.commit({"lock": "base\n"})
    assert carry_on(offline, task).left == [("lock", 0), ("mine", 0)]
    with pytest.raises(OfficeError, match="other has no conflict"):
        carry_on(offline, task, ("other", side))
    carry_on(offline, task, ("lock", side))
    assert carry_on(offline, task, ("mine", side)).commit
    file = task.worktree / "mine"
    assert (file.read_text() if file.exists() else None) == left
    assert (task.worktree / "lock").read_text() == f"{side}\n"


def test_what_a_merge_commit_edited_survives(offline):
    task = offline.task({"mine": "task\n"})
    offline.commit({"more": "more\n"})
    offline.sandbox.git(task.worktree, "merge", "-q", "--no-commit", "main")
    offline.sandbox.commit(task.worktree, {"in the merge": "kept\n"})
    offline.commit({"mine": "base\n"})
    (carry_on(offline, task).folder / "mine").write_text("both\n")
    assert carry_on(offline, task).commit
    assert (task.worktree / "in the merge").read_text() == "kept\n"


def test_giving_up_and_refusals_leave_the_task_as_it_was(offline):
    task = offline.task({"mine": "task\n"})
    tip = offline.read(task).tip
    with pytest.raises(OfficeError, match="has no conflict with main"):
        carry_on(offline, task)
    offline.commit({"mine": "base\n"})
    folder = carry_on(offline, task).folder
    assert resolving.tasks_begun(offline.office) == {task.id}
    (folder / "mine").write_text("both\n")
    (task.worktree / "draft").write_text("unsaved\n")
    with pytest.raises(OfficeError, match="uncommitted files: draft"):
        carry_on(offline, task)
    assert resolving.give_up(offline.office, task.id) and not folder.exists()
    assert not resolving.give_up(offline.office, task.id)
    assert offline.read(task).tip == tip


def test_the_command_lists_what_is_left_takes_a_side_and_gives_up(desk):
    task = desk.task({"mine": "task\n", "logo.png": b"\0task"})
    desk.commit({"mine": "base\n", "logo.png": b"\0base"})
    resolve = partial(desk.cli, "task", "resolve", task.key)

    assert resolve("--abort", status=2)["error"] == "usage"
    assert resolve(status=1)["left"] == ["logo.png", "mine"]
    assert resolve("--abort") == {"key": task.key, "commit": None, "left": []}
    found = resolve("--keep-base", "logo.png", status=1)
    assert found["left"] == ["mine"]
    Path(found["folder"], "mine").write_text("both\n")

    assert resolve()["commit"] == desk.read(task).tip
    assert [(task.worktree / name).read_bytes() for name in ("mine", "logo.png")] == [b"both\n", b"\0base"]
