"""Steps and a plan's state, as pure functions."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from office.base.clock import now
from office.base.errors import OfficeError
from office.paperclip.models import Issue
from office.records.plans import MOST_STEPS, PlanStep, TaskPlan
from office.tasks.backlog.entries import Entry
from office.tasks.backlog.reading import read_list
from office.tasks.plan_progress import progress_of, with_plan
from office.tasks.plans.steps import as_file, blockers_first, checked_steps, without
from office.tasks.state import State, Verdict

words = st.text('ab "\\é,[]$', min_size=1, max_size=8).map(lambda text: f"x{text}x")
titles = words.map(lambda text: " ".join(text.split()))  # No step is stored with two spaces in its title.


@st.composite
def plans(draw):
    steps = []
    for at in range(draw(st.integers(1, 7))):
        blockers = draw(st.lists(st.sampled_from([step.id for step in steps]), unique=True)) if steps else []
        texts = {"title": draw(titles), "description": draw(words), "verify": draw(words)}
        steps.append(PlanStep(id=f"s{at}", blockers=tuple(blockers), **texts))
    return draw(st.permutations(steps))


def before(steps, name):
    direct = next(step.blockers for step in steps if step.id == name)
    return {*direct, *(each for blocker in direct for each in before(steps, blocker))}


@given(plans())
def test_steps_read_back_from_their_file_and_are_filed_after_their_blockers(steps):
    assert checked_steps(read_list(as_file(steps), "plan.json").entries, "plan", lambda _: False) == steps
    order = [step.id for step in blockers_first(steps)]
    assert all(before(steps, name) <= set(order[:at]) for at, name in enumerate(order))
    assert sorted(order) == sorted(step.id for step in steps)


@given(plans())
def test_dropping_a_step_keeps_the_order_of_the_rest(steps):
    rest = without(steps, steps[0])
    assert [before(rest, step.id) for step in rest] == [
        before(steps, it.id) - {steps[0].id} for it in steps[1:]
    ]


def test_a_step_without_an_id_gets_a_free_one_and_too_many_are_refused():
    entries = [
        Entry(title="A", blockers=("top", "app-1")),
        Entry(id="1", title="B"),
        Entry(id="Top", title="C"),
    ]
    steps = checked_steps(entries, "plan", "APP-1".__eq__)
    assert [(step.id, step.blockers) for step in steps] == [("2", ("Top", "APP-1")), ("1", ()), ("Top", ())]
    with pytest.raises(OfficeError, match="the limit is 100"):
        checked_steps([Entry(title="A")] * (MOST_STEPS + 1), "plan", bool)


@given(
    st.lists(st.sampled_from(["landed", "accepted", "cancelled", "done", "todo"]), min_size=1), st.booleans()
)
def test_a_plan_ends_exactly_when_every_step_has(fates, closed):
    statuses = {"landed": "done", "accepted": "done"}
    children = [
        Issue(id=str(at), title="", status=statuses.get(fate, fate), created_at=now(), updated_at=now())
        for at, fate in enumerate(fates)
    ]
    plan = TaskPlan(whole=True, approved=[PlanStep(id=it.id, title="", task_id=it.id) for it in children])
    landed, accepted = ({str(at) for at, it in enumerate(fates) if it == fate} for fate in statuses)

    progress = progress_of("done" if closed else "todo", plan, children, (), landed, accepted)

    state = with_plan(Verdict(State.TODO), progress).state
    if {"done", "todo"} & set(fates):
        assert (state, progress.due) == (State.UNDER_WAY, "reopen" if closed else None)
    else:
        assert state is (State.CLOSED if landed or accepted else State.GONE)
        assert progress.due == (None if closed else "close")
