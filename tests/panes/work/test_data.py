import gc
import weakref

import pytest

from office.base.errors import OfficeError
from office.landing import send_back
from office.landing.remarks import set_comment
from office.landing.viewed import mark_viewed
from office.landing.views import Scope
from office.status.judge import judge
from office.tasks.state import State
from panes.work.data import View, load, share_what_was_seen

LINES = [f"line {number}\n" for number in range(1, 31)]


def loaded(desk, task, **view):
    return load(desk.office, desk.fresh(task), View(**view), None, anew=True)


def texts(data):
    return [(row.prose.mark if row.prose else "") + row.text for row in data.diff.rows]


def test_a_task_that_cannot_be_merged_does_not_keep_its_earlier_loads(offline):
    task = offline.file("Nothing committed")
    data = loaded(offline, task)
    earlier = weakref.ref(data)

    data = load(offline.office, task, View(), data, anew=True)

    gc.collect()
    assert data.plan.refusal and earlier() is None


def test_it_opens_on_the_part_that_matters(offline):
    task = offline.task()
    (task.worktree / "mine").write_text("task\n")
    assert loaded(offline, task).scope == Scope("uncommitted")
    offline.sandbox.commit(task.worktree, {"mine": "task\n"})
    assert loaded(offline, task, scope=Scope("uncommitted")).scope == Scope()
    offline.commit({"mine": "base\n"})
    assert texts(loaded(offline, task)) == ["mine", "conflict: - is main, + is APP-1", "base", "task"]


def test_files_that_work_has_seen_change_the_state_for_all(offline):
    task = offline.task({"mine": "task\n"})
    judged = offline.fresh(task)
    assert not load(offline.office, judged, View(), None, True).facts.unshared
    (task.worktree / "left").write_text("behind\n")
    assert load(offline.office, judged, View(), None, True).facts.unshared
    share_what_was_seen(offline.office, judged)
    assert judge(offline.office, offline.tasks()).snapshot.tasks[0].state is State.UNCOMMITTED


def test_a_file_stays_viewed_until_it_changes(offline):
    task = offline.task({"a": "in a\n", "b": "in b\n"})
    change = loaded(offline, task).change
    for path in "ab":
        mark_viewed(offline.office, task, change, path)
    with pytest.raises(OfficeError, match="does not change c"):
        mark_viewed(offline.office, task, change, "c")
    assert texts(loaded(offline, task)) == ["a", "b"]
    offline.sandbox.commit(task.worktree, {"b": "again\n"})
    assert texts(loaded(offline, task)) == ["a", "b", "@@ -0,0 +1 @@", "again"]


def test_comments_that_were_sent_stay_at_their_lines_beside_what_became_of_them(offline, monkeypatch):
    task = offline.task({"a": "".join(LINES)})
    set_comment(offline.office, task, "a", 5, "Shorter", first=4)
    set_comment(offline.office, task, "a", 20, "Why?")
    with pytest.raises(OfficeError, match="has no lines 9 to 3"):
        set_comment(offline.office, task, "a", 3, "Backwards", first=9)
    assert "you, lines 4-5: Shorter" in texts(loaded(offline, task))
    monkeypatch.setattr(send_back, "tell", lambda *_: None)
    assert "On a:4-5:\n```\nline 4\nline 5\n```\nShorter" in send_back.send_back(offline.office, task)
    offline.sandbox.commit(task.worktree, {"a": "".join([*LINES[:3], "short\n", *LINES[5:]])})

    shown = texts(loaded(offline, task))
    first, second = shown.index("you, sent: Shorter"), shown.index("you, sent: Why?")
    assert shown[first - 1 : first + 4] == [
        "short",
        "you, sent: Shorter",
        "was line 4",
        "was line 5",
        "now short",
    ]
    assert shown[second - 1 : second + 2] == ["line 20", "you, sent: Why?", "nothing has changed here since"]
    assert send_back.compose(offline.office, task) == ""


def test_a_failed_check_is_quoted_from_its_first_failure(offline):
    offline.check("test -e bad || exit 0; seq 9000; echo 'FAIL: the cart'; echo because; seq 9000; exit 1\n")
    task = offline.task({"bad": "x\n"})
    offline.refused(task, "check-failed")
    data = loaded(offline, task, lead_lines=2)
    assert [row.text for row in data.diff.rows[:3]] == ["FAIL: the cart", "because …", "bad"]
    assert data.facts.output.rows[data.facts.output.failure - 1].text == "9000"
