"""Paperclip starts an unassigned task that an agent filed and that blocks another. Nothing may run."""

import json

from office.paperclip import issues
from office.records.tasks import Hold
from office.status.detail import load_detail
from office.tasks import actions
from office.tasks.holds import release_holds
from office.tasks.lookup import get_task, list_tasks
from office.tasks.state import State
from tests.support.model import call, close, finish
from tests.support.runs import after_a_sweep, rest, start
from tests.support.waiting import wait_for


def subtask(title, after=None):
    """`after` is the place of its blocker among those filed before."""

    def step(request):
        blockers = [] if after is None else [json.loads(request.results[after])["key"]]
        arguments = {"title": title, "blockers": blockers}
        return call("mcp__office__more_tools", name="file_subtask", arguments=arguments)

    return step


def test_subtasks_that_block_each_other_wait_for_a_person(model, office):
    chains = [subtask("A"), subtask("B", 0), subtask("C", 1), subtask("X"), subtask("Y", 3), subtask("Z", 4)]
    model.script(*chains, close())
    parent = rest(office, start(office, "Split it"))
    start(office, "Second", assign="no", blockers=(start(office, "First", assign="no").key,))
    tasks = {task.title: task for task in list_tasks(office) if task.id != parent.id}
    actions.assign(office, tasks["A"], "no")
    actions.assign(office, tasks["B"], "yes")  # Held until A is merged.
    for title in "XY":  # As an earlier office filed them, and as an agent can set them.
        issues.update_issue(office.api, tasks[title].id, {"status": "todo"})
    asked = len(model.requests)

    after_a_sweep(office)

    wait_for(lambda: (x := get_task(office, tasks["X"].id)).runs and not x.assignee, "X to be given back")
    rest(office, tasks["X"])
    release_holds(office, list_tasks(office))
    now = {title: get_task(office, task.id) for title, task in tasks.items()}
    assert len(model.requests) == asked
    assert {title: (task.state, task.assignee, task.tip) for title, task in now.items()} == {
        title: (State.WAITING if title == "B" else State.TODO, "", None) for title in tasks
    }
    assert [title for title, task in now.items() if task.runs] == ["X"]
    assert list(office.store.all(Hold)) == [tasks["B"].id]
    assert load_detail(office, tasks["X"].key).thread == []

    model.script(*finish({"a.txt": "a\n"}))
    started = [actions.assign(office, tasks[title], "yes") for title in "AX"]
    assert [rest(office, task).state for task in started] == [State.READY] * 2
