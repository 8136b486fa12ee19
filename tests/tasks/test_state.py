from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from office.paperclip.models import Run
from office.records.verbatim import as_paperclip_stores, restore
from office.tasks.state import Facts, Group, State, work_out

NOW = datetime(2030, 1, 1, tzinfo=UTC)
STATUSES = ["backlog", "todo", "in_progress", "in_review", "blocked", "done", "cancelled"]


def ago(seconds):
    return NOW - timedelta(seconds=seconds)


def run(status, seconds=100):
    at = ago(seconds)
    return Run(id="r", agent_id="a", status=status, created_at=at, started_at=at, finished_at=at)


def facts(status, **more):
    return Facts(**{"status": status, "now": NOW, "updated_at": ago(200), **more})


HALF_DONE = {"has_agent": True, "last_run": run("succeeded"), "has_commits": True}


@pytest.mark.parametrize(
    ("given_facts", "state"),
    [
        (facts("todo"), State.TODO),
        (facts("todo", has_agent=True, updated_at=ago(1)), State.QUEUED),
        (facts("todo", has_agent=True), State.STOPPED),
        (facts("todo", has_agent=True, paused_for="manual"), State.PAUSED),
        (facts("todo", has_agent=True, paused_for="budget"), State.OVER_BUDGET),
        (facts("todo", held=True, waits_for=("A-1",)), State.WAITING),
        (facts("todo", waits_for=("A-1",)), State.TODO),
        (facts("todo", held=True, freed_at=ago(1)), State.QUEUED),
        (facts("todo", held=True, freed_at=ago(100)), State.STOPPED),
        (facts("todo", waits_for=("A-1",), dead_blockers=("A-2",)), State.BLOCKER_GONE),
        (facts("in_progress", has_person=True), State.BY_HAND),
        (facts("in_progress", has_person=True, has_commits=True), State.NOT_CHECKED),
        (facts("in_progress", has_agent=True, live_run=run("running")), State.RUNNING),
        (facts("in_progress", has_agent=True, live_run=run("running", 601)), State.SILENT),
        (facts("in_progress", has_agent=True, live_run=run("scheduled_retry")), State.RETRYING),
        (facts("in_progress", has_agent=True, last_run=run("failed"), failure="401"), State.FAILED),
        (facts("in_progress", has_agent=True, last_run=run("failed"), over_budget=True), State.OVER_BUDGET),
        (facts("in_progress", has_agent=True, last_run=run("cancelled")), State.STOPPED),
        (facts("in_progress", has_agent=True, last_run=run("succeeded", 1), has_commits=True), State.QUEUED),
        (facts("blocked", has_agent=True, last_run=run("succeeded"), has_commits=True), State.NOT_CHECKED),
        (facts("blocked", has_agent=True, last_run=run("succeeded")), State.STOPPED),
        (facts("blocked", **HALF_DONE, blocked_on="I need the key"), State.STOPPED),
        (facts("blocked", **HALF_DONE, waits_for=("A-1",)), State.WAITING),
        (facts("todo", held=True, has_commits=True, dead_blockers=("A-1",)), State.BLOCKER_GONE),
        (facts("in_review", has_agent=True, question="Which?"), State.QUESTION),
        (facts("in_review", has_agent=True, approval="Spend?"), State.APPROVAL),
        (facts("done", has_commits=True), State.NOT_CHECKED),
        (facts("done", has_commits=True, live_run=run("running")), State.RUNNING),
        (facts("done"), State.NOTHING_COMMITTED),
        (facts("done", has_commits=None), State.UNKNOWN),
        (facts("done", history=True), State.CLOSED),
        (facts("done", history=True, has_commits=True), State.NOT_CHECKED),
        (facts("done", landed="merged into main at 1234567"), State.MERGED),
        (facts("cancelled", has_commits=True), State.GONE),
    ],
)
def test_the_state_says_what_the_status_hides(given_facts, state):
    assert work_out(given_facts).state is state


ages = st.sampled_from([0, 5, 30, 100, 1000])
words = st.none() | st.just("some words")
keys = st.sampled_from([(), (), ("A-1",)])
any_facts = st.builds(
    Facts,
    status=st.sampled_from(STATUSES),
    now=st.just(NOW),
    updated_at=ages.map(ago),
    has_agent=st.booleans(),
    has_person=st.booleans(),
    paused_for=st.sampled_from([None, None, "manual", "budget"]),
    live_run=st.none() | st.builds(run, st.sampled_from(["queued", "running", "scheduled_retry"]), ages),
    last_run=st.none() | st.builds(run, st.sampled_from(["succeeded", "failed", "cancelled"]), ages),
    failure=words,
    question=words,
    has_commits=st.sampled_from([True, False, None]),
    landed=words,
    history=st.booleans(),
    held=st.booleans(),
    waits_for=keys,
    dead_blockers=keys,
)


@settings(max_examples=600)
@given(any_facts)
def test_no_state_claims_more_than_is_known(known):
    verdict = work_out(known)
    assert verdict.state is not State.READY, "only the gate can say so"
    if verdict.state is State.NOT_CHECKED:
        assert known.has_commits is True
        assert not (known.live_run or known.landed or known.status == "cancelled")
    if verdict.state is State.MERGED:
        assert known.landed
    if verdict.state is State.NOTHING_COMMITTED:
        assert known.has_commits is False
    if verdict.state in (State.RUNNING, State.SILENT):
        assert known.live_run.status == "running"
    if known.live_run:
        assert verdict.state.group is not Group.DONE


@settings(max_examples=600)
@given(any_facts)
def test_time_alone_changes_a_state_only_when_it_said_so(known):
    verdict, much_later = work_out(known), work_out(replace(known, now=NOW + timedelta(days=1)))
    assert verdict.holds_until is not None or much_later.state is verdict.state
    assert much_later.state is not State.QUEUED or known.live_run


@given(st.text(st.sampled_from("\\nr\n a")))
def test_typed_text_comes_back_from_what_paperclip_stores(typed):
    assert restore(as_paperclip_stores(typed), ["another \\n text", typed]) == typed
