from office.base.clock import now
from office.tasks.model import Task
from office.tasks.state import State
from panes.board.needs import Needs, announcement
from panes.shared.states import LOOKS


def task(state, key="A-1", **more):
    return Task(
        id=key,
        key=key,
        title="Fix",
        description="",
        status="todo",
        state=state,
        created_at=now(),
        updated_at=now(),
        **more,
    )


def alerts(*moments):
    needs = Needs()
    return [len(needs.started(tasks, clock)) for clock, tasks in moments]


def test_a_need_is_announced_once_and_not_when_board_starts():
    old, new = task(State.FAILED), task(State.READY, "A-2")
    assert alerts((0, [old]), (1, [old, new]), (2, [old, new]), (900, [old, new])) == [0, 1, 0, 0]
    assert announcement([new]) == "A-2 ready to merge: Fix"
    assert announcement([old, new]) == "2 tasks need you: A-1, A-2"


def test_a_failure_that_comes_back_at_once_is_the_same_need_and_a_later_one_is_new():
    failed, running = [task(State.FAILED)], [task(State.RUNNING)]
    assert alerts((0, []), (1, failed), (2, running), (9, failed), (20, running), (900, failed)) == [
        0,
        1,
        0,
        0,
        0,
        1,
    ]


def test_an_agents_new_commit_is_news_and_the_persons_own_is_not():
    first, second = ([task(State.READY, tip=tip, assignee="Builder")] for tip in "ab")
    mine = [task(State.READY, tip="c", assignee="me")]
    assert alerts((0, []), (1, first), (2, second), (3, mine)) == [0, 1, 1, 0]


def test_every_state_has_a_sign_of_its_own():
    assert len({LOOKS[state][0] for state in State}) == len(State)
