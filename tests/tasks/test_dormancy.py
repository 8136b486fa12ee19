"""A glance passes over dormant tasks, and together with them says what a look at every task would."""

import random

from office.agents.membership import team
from office.base.clock import now
from office.paperclip import issues
from office.records.tasks import Accepted, Verify
from office.tasks.dormancy import is_dormant
from office.tasks.feed import TaskFeed, Wanted
from tests.support.tasks import change, unassigned

_AFTER_AN_EVENT = {"issues": True, "runs": True, "agents": True}


def surveyed(feed):
    feed.refresh()
    return {task.id: task for task in feed.refresh().tasks if is_dormant(task)}


def test_a_glance_has_the_changed_task_and_those_that_depend_on_it(office):
    blocker, other = unassigned(office, "Blocker"), unassigned(office, "Other")
    blocked = unassigned(office, "Blocked")
    issues.update_issue(office.api, blocked.id, {"blockedByIssueIds": [blocker.id]})
    open_change = change(office, "Open", {"a.txt": "a\n"})
    feed = TaskFeed(office)
    assert surveyed(feed).keys() == {blocker.id, other.id, blocked.id}
    assert feed.glance(Wanted()).by_id.keys() == {open_change.id}

    issues.update_issue(office.api, blocker.id, {"status": "cancelled"})

    some = feed.glance(Wanted(issues=True))
    assert some.by_id.keys() == {open_change.id, blocker.id, blocked.id}
    assert some.by_id[blocked.id].blockers[0].dead
    assert other.id in feed.glance(Wanted(), [other.id]).by_id


def test_a_glance_never_differs_from_a_look_at_every_task(office, sandbox):
    dice, tasks = random.Random(1), [unassigned(office, f"Task {number}") for number in range(6)]
    [builder] = team(office)

    def update(**fields):
        return lambda task: issues.update_issue(office.api, task.id, fields)

    def tie(task):
        if earlier := tasks[: tasks.index(task)]:
            other = dice.choice(earlier).id
            update(**dice.choice([{"blockedByIssueIds": [other]}, {"parentId": other}]))(task)

    steps = [
        *(update(status=status) for status in ("todo", "backlog", "done", "cancelled")),
        *(update(priority=priority) for priority in ("high", "low")),
        update(title="Renamed"),
        tie,
        lambda _: tasks.append(unassigned(office, "New")),
        lambda task: office.store.put(task.id, Verify(command=str(dice.random()))),
        lambda task: office.store.put(task.id, Accepted(at=now(), after_run="")),
        lambda task: sandbox.git(office.folder, "branch", "-f", office.branch_name(task.key)),
        lambda _: office.api.patch(f"/agents/{builder.id}", {"name": f"Builder {dice.randrange(10**6)}"}),
    ]
    feed, glances = TaskFeed(office), 0
    dormant = surveyed(feed)
    for _ in range(60):
        dice.choice(steps)(dice.choice(tasks))
        whole = TaskFeed(office).refresh().by_id
        if some := feed.glance(Wanted(**_AFTER_AN_EVENT)):
            glances += 1
            assert dormant | some.by_id == whole
        else:
            assert feed.refresh(Wanted()).by_id == whole
            dormant = surveyed(feed)
    assert 20 < glances < 60
