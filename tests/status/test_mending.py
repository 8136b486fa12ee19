"""The rules for a change that is in a pull request, on plain facts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from office.config.project import GateConfig
from office.records.gate import Refusal, Sensitive
from office.records.remotes import Feedback, PullRequest
from office.records.requests import Setback
from office.status.changes import failure, work_out
from office.tasks.state import State
from tests.status.test_changes import EARLIER, NOW, RECEIPT, SERIOUS, facts, review, run, seen, sent, task

CHECK = Feedback(id="check", kind="check", name="tests", text="")
COMMENT = Feedback(id="comment", kind="comment", name="writer", text="Rename it")
OUTSIDERS = replace(COMMENT, id="outside", name="outsider", held="not known to have write access")
PULL = PullRequest(number=1, url="u", state="open", checks="passing", head="c", gated=RECEIPT)


def pushed(*feedback, send_backs=(), pull=PULL, **fields):
    known = {"task": task(state=State.PULL_REQUEST), "pull": replace(pull, feedback=[*feedback])}
    return facts(**known | fields, send_backs=[*send_backs])


def gave(*feedback, pushed_tip="tip", **fields):
    return sent("pull request", feedback=tuple(each.id for each in feedback), pushed_tip=pushed_tip, **fields)


MENDED = pushed(
    COMMENT,
    send_backs=[gave(COMMENT)],
    task=task(),
    seen=seen(tip="new", sensitive=[Sensitive("approved", "alters tests")], sensitive_since_push=[]),
    runs=[run(tip="new")],
    review=review(),
)


@pytest.mark.parametrize(
    ("given_facts", "given_ids"),
    [
        (pushed(CHECK, COMMENT, OUTSIDERS), ["check", "comment"]),
        (pushed(CHECK, COMMENT, send_backs=[gave(COMMENT)]), ["check"]),
        (
            pushed(CHECK, send_backs=[sent(), gave(CHECK, after_run="r", text="Not known to be posted")]),
            ["check"],
        ),
        (pushed(CHECK, send_backs=[gave(CHECK)], seen=seen(uncommitted=["a"])), []),
    ],
)
def test_what_is_new_goes_back(given_facts, given_ids):
    assert work_out(given_facts)[::2] == (State.CHECKING, "send-back")
    assert [each.id for each in failure(given_facts).feedback] == given_ids


@pytest.mark.parametrize(
    ("given_facts", "words"),
    [
        (pushed(OUTSIDERS), "a comment by outsider (not known to have write access)"),
        (pushed(CHECK, gate=GateConfig()), "the check tests"),
        (pushed(CHECK, send_backs=[sent(), sent()]), "sent back 2 times already"),
        (pushed(CHECK, send_backs=[gave(CHECK)]), "it came back unchanged"),
        (pushed(CHECK, send_backs=[gave(CHECK, after_run="r")]), "no run has started"),
        (pushed(CHECK, send_backs=[gave(CHECK, problem="It is paused.")]), "not sent back: It is paused."),
        (pushed(CHECK, task=task(state=State.PULL_REQUEST, agent_id=None)), "the check tests"),
        (pushed(CHECK, pull=replace(PULL, head="theirs")), "its branch has moved"),
        (pushed(CHECK, pull=replace(PULL, problem="Offline")), "as last seen"),
    ],
)
def test_the_rest_needs_the_person_and_says_why(given_facts, words):
    verdict = work_out(given_facts)
    assert (verdict.state, verdict.due, words in verdict.reason) == (State.PULL_REQUEST_DUE, None, True)


def test_a_comment_is_met_by_the_push_that_follows_it():
    assert work_out(pushed(COMMENT, send_backs=[gave(COMMENT, after_run="r", at=NOW)])).state is State.QUEUED
    assert work_out(pushed(COMMENT, send_backs=[gave(COMMENT, pushed_tip="old")])).state is State.PULL_REQUEST


def test_a_mended_commit_is_checked_and_reviewed_before_it_is_pushed():
    off = replace(MENDED, gate=GateConfig(ahead="off", fix_rounds=2))
    steps = [replace(off, runs=[]), replace(off, review=review(stale=True)), off]
    steps += [replace(off, runs=[run("failed", tip="new")]), replace(off, review=review("findings", SERIOUS))]

    assert [work_out(each).due for each in steps] == ["check", "review", "approve", "send-back", "send-back"]


def setback(code):
    return Setback(tip="new", at=EARLIER, refusal=Refusal(code, "", ""), landing=True, pull_request=True)


@pytest.mark.parametrize(
    ("fields", "state"),
    [
        ({"send_backs": []}, State.READY),
        ({"send_backs": [gave(COMMENT, pushed_tip="old")]}, State.READY),
        ({"pull": None}, State.READY),
        ({"task": task(agent_id=None)}, State.READY),
        ({"task": task(status="in_progress")}, State.READY),
        (
            {"seen": seen(tip="new", sensitive_since_push=[Sensitive("ci.yml", "changes how tests run")])},
            State.READY,
        ),
        ({"seen": seen(tip="new")}, State.READY),
        ({"setback": setback("cancelled")}, State.READY),
        *(
            ({"setback": setback(code)}, State.REFUSED)
            for code in ("conflict", "check-failed", "remote-moved")
        ),
    ],
)
def test_any_other_commit_waits_for_the_person(fields, state):
    assert work_out(replace(MENDED, **fields))[::2] == (state, None)


@given(st.integers(0, 3), st.lists(st.tuples(st.integers(0, 4), st.booleans(), st.booleans()), max_size=12))
def test_no_run_of_comments_costs_more_than_the_rounds_or_sends_one_twice(rounds, events):
    feedback, made, tip = {}, [], "tip"
    for at, (name, held, mends) in enumerate(events):
        feedback.setdefault(name, replace(OUTSIDERS if held else COMMENT, id=str(name)))
        pull = replace(PULL, gated=replace(RECEIPT, tip=tip))
        now = pushed(
            *feedback.values(),
            send_backs=made,
            pull=pull,
            seen=seen(tip=tip),
            gate=GateConfig(fix_rounds=rounds),
        )
        if work_out(now).due:
            assert not any(each.held for each in failure(now).feedback)
            made.append(gave(*failure(now).feedback, pushed_tip=tip))
            tip = f"tip {at}" if mends else tip

    given_ids = [name for each in made for name in each.feedback]
    assert len(made) <= rounds
    assert len(given_ids) == len(set(given_ids))
