"""Races at the gate, on real git with no server."""

import pytest

from office.costs.budget import exceeded
from office.costs.ledger import record_review
from office.costs.limits import set_task_limit
from office.records.landing import Finding
from office.records.runs import Usage
from office.status.actions import available
from office.status.comparison import compare
from office.status.judge import judge
from office.status.race_view import crosses_words, diff_between
from office.tasks.state import State
from tests.support.races import BROKEN, CHECK, RIGHT, SLOPPY, expects, offline_race

pytestmark = pytest.mark.slow


def shown(offline):
    return judge(offline.office, offline.tasks(), True).snapshot


def compared(offline, race):
    tasks = shown(offline).by_id
    return compare(offline.office, tasks[race.id], tasks)


def at_rest(offline, race):
    with offline.keeper() as keeper:
        keeper.until_idle()
    return compared(offline, race)


def test_a_race_asks_once_recommends_by_the_cross_checks_and_lands_only_one(offline):
    offline.check(CHECK)
    offline.set("gate.ahead", "off")
    race, broken, sloppy, right = offline_race(offline, BROKEN, SLOPPY, RIGHT)
    later = offline.file("Later", blockers=[race.key])
    offline.commit({"meanwhile": "1\n"})

    found = at_rest(offline, race)

    assert [task.key for task in shown(offline).needs_you] == [race.key]
    assert (found.race.state, found.race.recommended) == (State.PICK_ONE, right.key)
    assert found.race.reason.endswith(f"{sloppy.key} fails the tests of {right.key}")
    assert "pick" in available(found.race) and "merge" not in available(found.race)
    assert [(each.key, crosses_words(each)) for each in found.attempts] == [
        (right.key, "2 of 2"),
        (sloppy.key, "1 of 2"),
        (broken.key, "not run"),
    ]
    assert not any(each.task.overlaps for each in found.attempts)
    assert offline.read(later).waits_for == [race.key]

    requests, read_before = offline.approve(sloppy, right), offline.tasks()
    at_rest(offline, race)
    assert judge(offline.office, read_before).snapshot.by_id[race.id].state is State.LANDING
    first, second = map(offline.outcome, requests)
    assert first.receipt and f"{sloppy.key} of the same race is picked" in second.refusal.message
    assert offline.read(race).reason.startswith(f"won by {sloppy.key}") and not offline.read(later).waits_for

    offline.edit(race, status="done")
    offline.undo(sloppy)
    assert not offline.read(race).merged
    assert [each.key for each in offline.read(later).pending_blockers] == [race.key]


def test_a_loser_that_conflicts_with_the_winner_is_not_sent_back_before_it_is_cancelled(offline):
    offline.check(CHECK)
    offline.set("gate.fix_rounds", "2")
    _, sloppy, right = offline_race(offline, SLOPPY, RIGHT, land="auto", by_agent=True)

    with offline.keeper() as keeper:
        keeper.until(lambda: offline.receipt(right))
        keeper.look()

    assert shown(offline).by_id[sloppy.id].state is State.CONFLICTS and not shown(offline).needs_you
    assert not [line for line in keeper.log if "send-back" in line]


def test_nothing_lands_by_itself_while_an_attempt_is_going_or_when_all_have_failed(offline):
    offline.check(CHECK)
    race, _, late = offline_race(offline, BROKEN, None, land="auto")
    before = offline.base
    assert at_rest(offline, race).race.reason == "1 of 2 attempts finished"

    offline.sandbox.commit(late.worktree, BROKEN)
    found = at_rest(offline, race)

    assert (found.race.state, found.race.recommended, offline.base) == (State.PICK_ONE, None, before)
    assert found.race.reason.startswith("none is recommended")


def test_the_next_best_lands_by_itself_when_the_review_of_the_best_blocks(offline):
    offline.check(CHECK)
    race, sloppy, right, slow = offline_race(offline, SLOPPY, RIGHT, None, land="auto")
    assert at_rest(offline, race).race.state is State.BY_HAND and not offline.receipt(right)

    offline.record_review(right, "findings", findings=[Finding("greet.sh", 1, 1, "high", "Unsafe")])
    offline.cancel(slow)
    found = at_rest(offline, race)

    assert found.race.merged and offline.receipt(sloppy).by_itself and not offline.receipt(right)


def test_the_best_waits_for_the_person_when_it_alters_a_test(offline):
    offline.check(CHECK)
    offline.commit({"tests/old.sh": "true\n"})
    race, *_ = offline_race(offline, {**RIGHT, "tests/old.sh": "exit 0\n"}, BROKEN, land="auto")

    found = at_rest(offline, race)

    assert found.race.state is State.PICK_ONE
    assert "does not land by itself: it alters existing tests (tests/old.sh)" in found.race.reason


def test_tests_that_nobody_passes_do_not_count_and_a_new_commit_voids_a_cross_check(offline):
    offline.check(CHECK)
    wrong = {"greet.sh": "echo no\n", "tests/odd name é.sh": expects("you", "Impossible")}
    race, author, sloppy, right = offline_race(offline, wrong, SLOPPY, RIGHT)
    best = at_rest(offline, race).attempts[0]
    assert [(each.author, each.result, each.counts) for each in best.crosses] == [
        (author.key, "failed", False),
        (sloppy.key, "passed", True),
    ]

    offline.sandbox.commit(sloppy.worktree, {"greet.sh": 'echo "Hello, ${1:-world}"\n'})
    assert compared(offline, race).race.recommended is None
    found = at_rest(offline, race)
    assert found.race.recommended == sloppy.key and found.why.endswith(f"2 lines, and {right.key} 4")


def test_a_cross_check_that_fails_beside_another_check_runs_again_alone(offline, tmp_path):
    """The check has a port, which the check of another task holds until a cross-check has met it."""
    offline.set("gate.parallel", "2")
    offline.check(
        f"if [ -e other ]; then touch {tmp_path}/held; until [ -e {tmp_path}/met ]; do sleep .05; done\n"
        f"  rm {tmp_path}/held\n"
        f"elif [ -e tests/a.sh -a -e tests/b.sh -a ! -e {tmp_path}/met ]; then\n"
        f"  until [ -e {tmp_path}/held ]; do sleep .05; done; touch {tmp_path}/met; exit 1\nfi\n"
    )
    race, *_ = offline_race(offline, {"tests/a.sh": "a\n"}, {"tests/b.sh": "b\n"})
    offline.task({"other": "1\n"})

    found = at_rest(offline, race)

    assert (tmp_path / "met").exists()
    assert [crosses_words(each) for each in found.attempts] == ["1 of 1", "1 of 1"]


def test_the_diff_between_two_attempts_leaves_out_what_the_base_brought_in(offline):
    race, _, late = offline_race(offline, {"greet.sh": "one\n"}, None)
    offline.commit({"meanwhile": "1\n"})
    offline.sandbox.git(late.worktree, "merge", "--ff-only", "main")
    offline.sandbox.commit(late.worktree, {"greet.sh": "two\n"})
    old, new = sorted(compared(offline, race).attempts, key=lambda each: each.key)

    [diff] = diff_between(offline.office, old, new)

    assert [(line.kind, line.text) for line in diff.hunks[0].lines] == [("removed", "one"), ("added", "two")]


def test_the_attempts_share_the_budget_of_one_task(offline):
    office = offline.office
    offline.set("budget.task_usd", "1")
    race, one, two = offline_race(offline, None, None)
    record_review(office, one.id, "ocr", Usage(input=1, reported_usd=1.2))
    assert exceeded(office, two.id) == f"{race.key}'s budget of $1.00 is used up: $1.20 spent."

    set_task_limit(office, race.id, 5)
    assert exceeded(office, one.id) is None
