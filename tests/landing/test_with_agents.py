"""The gate with real Pi at work."""

from office.landing.remarks import comments, set_comment
from office.landing.send_back import compose, send_back
from office.paperclip import issues
from office.records.landing import Finding
from office.status.waiting import wait
from office.tasks import actions
from office.tasks.filing import Draft, file_task
from office.tasks.state import State
from tests.support.landing import once
from tests.support.model import finish, hang
from tests.support.repositories import TEN_LINES, edited
from tests.support.runs import statuses
from tests.support.waiting import DEADLINE, wait_for


def rested(desk, task):
    return wait(desk.office, task.key, DEADLINE)


def test_a_task_with_a_live_run_is_not_merged(desk, model):
    model.script(hang())
    desk.check("test -f a")
    task = desk.task({"a": "a"})

    def start_a_run():
        actions.assign(desk.office, task, "yes")
        wait_for(lambda: desk.fresh(task).live_run, "the run")

    desk.refused(task, "run-live", on=once("check", start_a_run))
    desk.events.clear()
    desk.refused(task, "run-live")

    assert [event.step for event in desk.events if event.step != "failed"] == []


def test_a_change_goes_back_to_its_agent_and_its_dependent_starts_once_it_is_merged(desk, model):
    model.script(*finish({"lib.py": "broken = 1\n"}), when="Write the library")
    model.script(*finish({"lib.py": "mended = 1\n"}), when="sent back")
    model.script(*finish({"use.py": "import lib\n"}), when="Use the library")
    desk.check("! grep broken lib.py")
    desk.set("gate.fix_rounds", "0")
    blocker = file_task(desk.office, Draft(title="Write the library"))
    dependent = file_task(desk.office, Draft(title="Use the library", blockers=(blocker.key,)))
    blocker = rested(desk, blocker)
    desk.reconcile()
    assert (blocker.status, desk.fresh(dependent).state) == ("done", State.WAITING)
    desk.refused(blocker, "check-failed")
    set_comment(desk.office, blocker, "lib.py", 1, r"Name it better, like C:\new")

    sent = send_back(desk.office, blocker)

    again = rested(desk, blocker)
    thread = [each.body for each in issues.list_comments(desk.office.api, blocker.id)]
    assert sum("sent back" in body for body in thread) == 1
    assert any(sent in request.prompt for request in model.requests)
    assert (again.worktree, len(statuses(again)), comments(desk.office, blocker)) == (blocker.worktree, 2, [])
    assert desk.fresh(dependent).runs == ()
    receipt = desk.merge(again)
    assert set(receipt.skills) == {run.id for run in again.runs}
    assert (rested(desk, dependent).worktree / "lib.py").read_text() == "mended = 1\n"
    assert len(statuses(desk.fresh(blocker))) == 2


def test_a_blocker_merged_by_hand_releases_and_a_cancelled_one_asks(desk):
    squashed, cancelled = desk.task({"a": "a"}), desk.task({"b": "b"})
    released, asking = (desk.task(blockers=(blocker.key,)) for blocker in (squashed, cancelled))
    assert released.worktree is None
    desk.git("merge", "-q", "--squash", squashed.branch)
    desk.git("commit", "-qm", "By hand")
    actions.cancel(desk.office, cancelled)

    desk.reconcile()

    assert (desk.fresh(released).worktree / "a").exists()
    asking = desk.fresh(asking)
    assert (asking.state, asking.needs_you, asking.worktree) == (State.BLOCKER_GONE, True, None)
    assert not (actions.start_anyway(desk.office, asking).worktree / "b").exists()


def test_the_comment_holds_all_that_stands_in_the_way(offline):
    task = offline.task({"text": edited(TEN_LINES, l2="```")})
    assert compose(offline.office, task) == ""
    offline.record_review(task, "findings", findings=[Finding("text", 2, 3, "low", "Odd")])
    set_comment(offline.office, task, "text", 2, "First thought")
    set_comment(offline.office, task, "text", 2, "Why this?")
    set_comment(offline.office, task, "text", 2, "Keep it", old_side=True)
    offline.commit({"text": edited(TEN_LINES, l2="ours")})
    (task.worktree / "stray").touch()

    assert compose(offline.office, task, "Please.").split("\n\n")[1:-1] == [
        "Please.",
        "The change conflicts with main in: text. "
        "Rebase onto the local branch main and resolve them, keeping what both sides meant.",
        "These files are not committed: stray. Commit them or remove them.",
        "The review found:\n- text:2-3 (low): Odd",
        "On text:2:\n````\n```\n````\nWhy this?",
        "On text:2 (a removed line):\n```\nline 2\n```\nKeep it",
    ]
