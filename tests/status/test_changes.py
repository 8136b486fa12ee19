"""The rules for a finished change, on plain facts."""

from datetime import UTC, datetime, timedelta

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from office.config.project import GateConfig
from office.gate.recipe import Recipe
from office.gate.review_reading import ReviewStatus
from office.records.gate import GateRun, Inspection, Refusal, SendBack, Sensitive
from office.records.landing import CheckResult, Finding, Receipt, Review, Undone
from office.records.requests import Setback
from office.status.changes import REST, Facts, work_out
from office.tasks.model import Blocker, Task
from office.tasks.state import Group, State

NOW = datetime(2030, 1, 1, tzinfo=UTC)
EARLIER = NOW - timedelta(hours=1)
RECIPE = Recipe("true", None, "shared")
RECEIPT = Receipt(key="A-1", base="main", before="b", commit="c", tip="tip", landed_at=EARLIER)
SERIOUS = [Finding("a", 1, 1, "high", "Wrong")]


def run(
    result="passed", onto="base", tip="tip", recipe=RECIPE.digest, stacked=False, unconfirmed=False, **check
):
    check = CheckResult(result=result, script_sha256="s", failure="The check failed", **check)
    bound = {"tip": tip, "onto": onto, "recipe": recipe, "stacked": stacked, "unconfirmed": unconfirmed}
    return GateRun(**bound, trees=(), commit="c", check=check, at=EARLIER)


def review(verdict="clean", findings=(), stale=False, required=False):
    found = Review(
        verdict=verdict, commit="tip", fork="f", patch_id="p", reviewed_at=EARLIER, findings=[*findings]
    )
    return ReviewStatus(found, stale, required)


def seen(**fields):
    return Inspection(
        **{"tip": "tip", "base_tip": "base", "since": EARLIER, "tree": "tree", "last_run": "r", **fields}
    )


def task(**fields):
    known = {
        "id": "1",
        "key": "A-1",
        "title": "",
        "description": "",
        "created_at": EARLIER,
        "updated_at": EARLIER,
    }
    return Task(
        **{
            **known,
            "status": "done",
            "state": State.NOT_CHECKED,
            "agent_id": "a",
            "has_commits": True,
            **fields,
        }
    )


def sent(kind="check", tree="older", after_run="older", at=EARLIER, **fields):
    return SendBack(id=tree, kind=kind, tree=tree, at=at, after_run=after_run, **fields)


def facts(**fields):
    known = {"task": task(), "gate": GateConfig(fix_rounds=2), "seen": seen(), "recipe": RECIPE}
    return Facts(
        **{**known, "now": NOW, "base": "main", "review": ReviewStatus(None, False, False), **fields}
    )


FAILED = facts(runs=[run("failed", base_fails=False)])


@pytest.mark.parametrize(
    "given_facts",
    [
        FAILED,
        facts(seen=seen(conflicts=["a"])),
        facts(seen=seen(uncommitted=["a"])),
        facts(seen=seen(uncommitted=["a"], paths=[]), task=task(state=State.NOTHING_COMMITTED)),
        facts(review=review("findings", SERIOUS)),
        facts(runs=[run("failed", base_fails=True, failed_at="verify")]),
        replace(FAILED, send_backs=[sent()]),
        replace(FAILED, send_backs=[sent("uncommitted", "tree")]),
        replace(FAILED, send_backs=[sent(counts=False), sent(tree="old", counts=False)]),
        replace(FAILED, send_backs=[sent(), sent(tree="tree", after_run="r", text="Not known to be posted")]),
    ],
)
def test_a_failure_goes_back_and_does_not_need_the_person_meanwhile(given_facts):
    verdict = work_out(given_facts)

    assert (verdict.due, verdict.state.group) == ("send-back", Group.IN_PROGRESS)


@pytest.mark.parametrize(
    ("given_facts", "said"),
    [
        (replace(FAILED, gate=GateConfig()), "the check failed"),
        (replace(FAILED, task=task(agent_id=None)), "the check failed"),
        (facts(runs=[run("failed", base_fails=True, failed_at="check")]), "the check failed; main fails too"),
        (replace(FAILED, send_backs=[sent(), sent("conflict")]), "sent back 2 times (check, conflict)"),
        (replace(FAILED, send_backs=[sent(tree="tree")]), "sent back 1 time (check); it came back unchanged"),
        (replace(FAILED, send_backs=[sent(tree="tree", problem="No budget.")]), "not sent back: No budget."),
        (replace(FAILED, send_backs=[sent(tree="tree", after_run="r")]), "no run has started"),
    ],
)
def test_a_failure_that_does_not_go_back_needs_the_person_with_what_was_tried(given_facts, said):
    verdict = work_out(given_facts)

    assert (verdict.state, verdict.due) == (State.CHECK_FAILED, None)
    assert verdict.reason.endswith(said)


def test_a_change_that_was_just_sent_back_waits_for_its_run():
    verdict = work_out(replace(FAILED, send_backs=[sent(tree="tree", after_run="r", at=NOW)]))

    assert (verdict.state, verdict.due) == (State.QUEUED, None)


def test_a_persons_commits_are_checked_once_they_have_rested():
    fresh = facts(task=task(agent_id=None), seen=seen(since=NOW))

    assert (work_out(fresh).due, work_out(fresh).holds_until) == (None, NOW + REST)
    assert (
        work_out(replace(fresh, now=NOW + REST)).due == work_out(replace(fresh, task=task())).due == "check"
    )


def undone(tip):
    return Undone(receipt=RECEIPT, how="moved", before="c", commit="b", tip=tip, undone_at=NOW)


def test_what_was_undone_never_lands_by_itself_again():
    passed = facts(runs=[run()], review=review(), auto_since=EARLIER)

    assert work_out(passed).due == "approve"
    assert work_out(replace(passed, undone=undone("tip")))[::2] == (State.UNDONE, None)
    assert work_out(replace(passed, undone=undone("older")))[::2] == (State.READY, None)


def one_of(*values):
    return st.sampled_from(values)


RUNS = st.builds(
    run,
    result=one_of("passed", "passed", "failed"),
    onto=one_of("base", "base", "older"),
    tip=one_of("tip", "tip", "tip", "older"),
    recipe=one_of(RECIPE.digest, RECIPE.digest, RECIPE.digest, "other"),
    stacked=one_of(False, False, True),
)
SETBACK = Setback(tip="tip", at=EARLIER, refusal=Refusal("signing-failed", "No.", "Unlock."), landing=True)
ANY_FACTS = st.builds(
    facts,
    task=one_of(task(), task(), task(agent_id=None), task(blockers=(Blocker("2", "A-2", "", False, False),))),
    gate=st.builds(GateConfig, ahead=one_of("off", "check", "review"), fix_rounds=st.integers(0, 2)),
    seen=one_of(
        *[seen()] * 6,
        seen(conflicts=["a"]),
        seen(uncommitted=["a"]),
        seen(unsettled="A rebase is under way."),
        seen(sensitive=[Sensitive("tests/a", "deletes tests")]),
        seen(in_the_way=Refusal("dirty", "Yours.", "Stash.")),
    ),
    recipe=one_of(RECIPE, RECIPE, RECIPE, Recipe(None, None, "shared")),
    review=one_of(
        *[review()] * 3,
        ReviewStatus(None, False, False),
        review("findings", SERIOUS),
        review("findings", SERIOUS, stale=True),
        review("unavailable"),
        review("unavailable", required=True),
    ),
    runs=st.lists(RUNS, max_size=2),
    send_backs=st.lists(one_of(sent(), sent(tree="tree"), sent(counts=False)), max_size=2),
    auto_since=one_of(None, EARLIER),
    setback=one_of(None, None, None, SETBACK),
)


@settings(max_examples=1000)
@given(ANY_FACTS)
def test_ready_and_landing_are_said_only_of_what_has_passed(known):
    verdict, found = work_out(known), known.seen
    ours = [each for each in known.runs if (each.tip, each.recipe) == ("tip", known.recipe.digest)]
    on_base = [each for each in ours if each.onto == "base"]
    passed = on_base[-1].passed if on_base else any(each.passed and not each.stacked for each in ours)
    if verdict.state in (State.READY, State.LANDING):
        assert passed or known.recipe.checks_nothing
        assert not (found.conflicts or found.uncommitted or found.unsettled or found.in_the_way)
        assert not (known.review.blocks or known.task.pending_blockers or known.setback)
    if verdict.due == "approve":
        assert passed and known.auto_since and not found.sensitive
        assert known.review.current.verdict == "clean"
    if verdict.due == "send-back":
        assert known.task.agent_id
        assert sum(each.counts for each in known.send_backs) < known.gate.fix_rounds
    if verdict.due == "review":
        assert known.gate.ahead == "review" or known.auto_since
    assert verdict.due is None or verdict.state.group is Group.IN_PROGRESS
    assert verdict.reason


def test_a_refusal_with_odd_bytes_and_findings_can_be_stored():
    from office.base.errors import OfficeError

    refusal = Refusal.of(OfficeError("dirty", "caf\udce9", "", files=["caf\udce9"], findings=SERIOUS))

    stored = msgspec.json.decode(msgspec.json.encode(refusal), type=Refusal).error()
    assert (stored.message, stored.details["files"]) == ("caf\\xe9", ["caf\\xe9"])
    assert stored.details["findings"][0]["text"] == "Wrong"
