import os

import pytest

from office.base.errors import OfficeError
from office.landing.clean_up import clean_up, losses
from tests.support.landing import once


def test_a_file_that_appears_during_the_landing_keeps_the_worktree(offline):
    task = offline.task({"a": "a"})

    receipt = offline.merge(task, on=once("land", lambda: (task.worktree / "late").write_text("precious")))

    assert "uncommitted files: late" in receipt.notes[0]
    assert (task.worktree / "late").exists()


def test_a_commit_that_appears_during_the_landing_is_kept_and_can_land_too(offline, sandbox):
    task = offline.task({"a": "a"})
    offline.commit({"b": "b"})

    receipt = offline.merge(
        task, on=once("land", lambda: sandbox.commit(task.worktree, {"late": "l"}, "Late"))
    )

    assert "unmerged commits:" in receipt.notes[0]
    assert receipt.notes[0].endswith(" Late.")
    offline.record_review(task)
    assert [entry.path for entry in offline.merge(task).manifest] == ["late"]
    assert not task.worktree.exists()


def test_only_what_was_named_and_confirmed_is_deleted(offline):
    task = offline.task({"a": "a"})
    shown = losses(offline.office, task)
    (task.worktree / "new").write_text("not shown")

    for confirmed in (None, shown):
        with pytest.raises(OfficeError, match=r"A task, part 1; uncommitted files: new"):
            clean_up(offline.office, task, confirmed)
    clean_up(offline.office, task, losses(offline.office, task))

    assert (task.worktree.exists(), offline.office.repo.tip(task.branch)) == (False, None)


def test_a_cancelled_tasks_branch_stays(offline):
    task = offline.cancel(offline.task({"a": "a"}))

    clean_up(offline.office, task)

    assert not offline.office.worktree_path(task.key).exists()
    assert offline.git("show", f"{task.branch}:a") == "a"


def test_a_branch_that_the_user_has_checked_out_stays(offline):
    task = offline.task({"a": "a"})
    offline.git("worktree", "remove", task.worktree)
    offline.git("checkout", "-q", task.branch)

    assert "is checked out in" in offline.merge(task).notes[0]
    assert offline.git("rev-parse", "HEAD") == offline.base


def test_files_that_cannot_be_deleted_stop_no_merge(offline, monkeypatch):
    def unlink(path, *, dir_fd=None, real=os.unlink):
        if str(path).endswith("of-a-container"):
            raise PermissionError(13, "Permission denied")
        real(path, dir_fd=dir_fd)

    first, second = offline.task({"a": "a"}), offline.task({"b": "b"})
    offline.check("mkdir built && touch built/of-a-container")
    (first.worktree / "built").mkdir()
    (first.worktree / "built/of-a-container").touch()

    with monkeypatch.context() as patch:
        patch.setattr(os, "unlink", unlink)
        assert [offline.merge(task).notes for task in (first, second)] == [[], []]

    offline.assert_tidy()
    assert len(list(offline.sandbox.office_home.glob("data/**/undeletable-*"))) == 3
