from datetime import timedelta

from office.base.clock import now
from office.keeper.alerts import announcement, started
from office.records.timeline import Entry
from office.tasks.model import Task
from office.tasks.state import State


def task(state, key="A-1", **more):
    times = {"created_at": now(), "updated_at": now()}
    return Task(id=key, key=key, title="Fix", description="", status="todo", state=state, **times, **more)


def alerts(*moments):
    """How many tasks are news at each (second, tasks)."""
    begun, known, counts = now(), {}, []
    for second, tasks in moments:
        news, known = started(tasks, known, begun + timedelta(seconds=second))
        counts.append(len(news))
    return counts


def test_a_need_is_announced_once_however_long_it_lasts():
    old, new = task(State.FAILED), task(State.READY, "A-2")
    assert alerts((0, [old]), (1, [old, new]), (2, [old, new]), (900, [old, new])) == [1, 1, 0, 0]


def test_one_announcement_names_every_task():
    old, new = (Entry(at=now(), kind="needs-you", text="failed: 401", key=key) for key in ("A-1", "A-2"))
    assert announcement([new]) == "A-2 failed: 401"
    assert announcement([old, new]) == "2 tasks need you: A-1, A-2"


def test_a_failure_that_comes_back_at_once_is_the_same_need_and_a_later_one_is_new():
    failed, running = [task(State.FAILED)], [task(State.RUNNING)]
    counts = alerts((0, []), (1, failed), (2, running), (9, failed), (20, running), (900, failed))
    assert counts == [0, 1, 0, 0, 0, 1]


def test_an_agents_new_commit_is_news_and_the_persons_own_is_not():
    first, second = ([task(State.READY, tip=tip, assignee="Builder")] for tip in "ab")
    mine = [task(State.READY, tip="c", assignee="me")]
    assert alerts((0, []), (1, first), (2, second), (3, mine)) == [0, 1, 1, 0]
