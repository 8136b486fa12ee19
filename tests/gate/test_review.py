import pytest

from office.base.errors import OfficeError
from office.gate.review import override, review, review_status
from office.landing.plan import plan_merge
from office.records.landing import Finding, Review
from office.tasks.mirror import publish
from tests.support import reviews
from tests.support.repositories import TEN_LINES, edited

SERIOUS = Finding("a", 1, 1, "high", "It leaks")


def test_real_findings_block_until_they_are_fixed(desk, model, sandbox):
    reviews.finds(model, reviews.finding("app.py", "print(eval(text))", "Never eval input"))
    task = desk.task({"app.py": "import sys\nprint(eval(text))\n"}, reviewed=False)
    assert review_status(desk.office, task).text == "no review recorded yet"

    error = desk.refused(task, "review-blocked")
    assert "app.py:2 (high): Never eval input" in error.message
    assert [each.verdict for each in desk.on_task(task, Review)] == ["findings"]
    sandbox.commit(task.worktree, {"app.py": "import sys\nprint(text)\n"})

    assert desk.merge(task).review.verdict == "clean"


def test_serious_findings_block_until_overridden_with_a_reason(offline):
    task = offline.task({"a": "a"})
    offline.check("echo ran")
    offline.record_review(task, "findings", findings=[SERIOUS])

    assert plan_merge(offline.office, task).refusal.code == "review-blocked"
    offline.refused(task, "review-blocked")
    assert [event.step for event in offline.events] == ["failed"]
    with pytest.raises(OfficeError, match="needs a reason"):
        offline.merge(task, override_review="  ")

    assert offline.merge(task, override_review="It is test data").review.override.reason == "It is test data"


def test_minor_findings_do_not_block_and_an_unknown_severity_does(offline):
    task = offline.task({"a": "a"})
    blocks = {}
    for severity in ("low", "Medium", "high", "critical", "never heard of"):
        offline.record_review(task, "findings", findings=[Finding("a", 1, 1, severity, "x")])
        blocks[severity] = review_status(offline.office, task).blocks

    assert list(blocks.values()) == [False, False, True, True, True]


def test_a_clean_rebase_keeps_a_review_and_any_edit_makes_it_stale(offline, sandbox):
    task = offline.task({"text": edited(TEN_LINES, l8="eight")})
    offline.record_review(task, "findings", findings=[SERIOUS])
    override(offline.office, task, "Known")
    offline.commit({"text": "zero\n" + edited(TEN_LINES, l6="six")})
    sandbox.git(task.worktree, "rebase", "-q", "main")
    assert review_status(offline.office, task).text == "1 finding, 1 serious; overridden: Known"
    offline.commit({"other": "o"})
    sandbox.git(task.worktree, "rebase", "-q", "main")

    sandbox.commit(task.worktree, {"text": "zero\n" + edited(TEN_LINES, l6="six", l8="eight ")})

    assert review_status(offline.office, task).stale
    assert offline.merge(task).review.verdict == "unavailable"


def test_the_patch_id_decides_once_the_reviewed_commit_is_gone(offline, sandbox):
    task = offline.task({"a": "a"})
    sandbox.git(task.worktree, "commit", "-q", "--amend", "-m", "Reworded")
    offline.git("reflog", "expire", "--expire=now", "--all")
    offline.git("prune")
    assert not offline.office.repo.resolve(offline.office.store.get(Review, task.id).commit)
    assert not review_status(offline.office, task).stale

    sandbox.commit(task.worktree, {"a": "edited"})

    assert review_status(offline.office, task).stale


def test_an_edit_that_only_moves_between_lines_that_look_alike_makes_it_stale(offline, sandbox):
    offline.commit({"code": "one\n{\n}\ntwo\n{\n}\nend\n"})
    task = offline.task({"code": "one\n{\nguard\n}\ntwo\n{\n}\nend\n"})
    offline.commit({"other": "o"})
    sandbox.git(task.worktree, "rebase", "-q", "main")

    sandbox.commit(task.worktree, {"code": "one\n{\n}\ntwo\n{\nguard\n}\nend\n"})

    assert review_status(offline.office, task).stale


def test_a_review_that_cannot_run_blocks_only_where_one_is_required(desk):
    task = desk.task({"app.py": "x = 1\n"})
    forged = desk.office.store.get(Review, task.id)
    desk.office.store.delete(Review, task.id)
    publish(desk.office, task.id, "review: clean", forged)
    desk.set("gate.require_review", "true")

    assert "requires a review" in desk.refused(task, "review-blocked").message
    desk.set("gate.require_review", "false")

    assert desk.merge(task).review.verdict == "unavailable"
    assert sum(event.text == "reviewing" for event in desk.events) == 2


def test_a_reviewer_that_fails_does_not_wipe_out_earlier_findings(offline):
    task = offline.task({"app.py": "x = 1\n"})
    offline.record_review(task, "findings", findings=[SERIOUS])

    again = review(offline.office, task)

    assert (again.verdict, again.findings) == ("unavailable", [SERIOUS])
    assert review_status(offline.office, task).blocks


def test_a_task_with_no_change_has_nothing_to_review_or_override(offline):
    task = offline.task()

    assert review(offline.office, task).verdict == "nothing-to-review"
    with pytest.raises(OfficeError, match="nothing to review"):
        override(offline.office, task, "Why not")
