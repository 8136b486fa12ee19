"""The queue, on real git with no server."""

import os
import threading

import pytest

from office.keeper import asking
from office.landing import queue
from office.records import timeline
from office.records.keeper import KeeperFiles
from office.tasks.state import State
from tests.support.landing import once
from tests.support.repositories import TEN_LINES, edited, sign_with_ssh
from tests.support.scripted_check import ScriptedCheck


@pytest.fixture
def checks(offline):
    offline.set("gate.ahead", "off")
    offline.set("gate.parallel", "4")
    return ScriptedCheck(offline)


def changes(offline, *names):
    return [offline.task({f"{name}.x": name}, title=name) for name in names]


def codes(outcomes):
    return [each.refusal.code if each.refusal else "landed" for each in outcomes]


def test_changes_are_checked_at_once_each_on_top_of_those_before_it(offline, checks):
    tasks, before = changes(offline, "a", "b", "c", "d", "e"), offline.base
    checks.hold()

    with offline.keeper() as keeper:
        requests = offline.approve(*tasks)
        keeper.until(lambda: len(checks.started) == 4)
        keeper.look()
        assert sorted(checks.started) == ["a", "a b", "a b c", "a b c d"]
        assert [task.key for task in keeper.judged.snapshot.queue] == [task.key for task in tasks]
        assert keeper.agenda.activities[tasks[2].id].text == "running its check on top of APP-1, APP-2"
        assert (offline.fresh(tasks[1]).state, offline.base) == (State.LANDING, before)
        checks.release()
        keeper.until(lambda: all(map(offline.outcome, requests)))

    assert len(checks.started) == 5
    assert offline.git("rev-list", f"{before}..main").split() == [
        offline.receipt(t).commit for t in tasks[::-1]
    ]
    assert {offline.receipt(task).commit for task in tasks} == set(checks.passed)
    assert [each.text for each in timeline.entries(offline.office.store).values()][-1] == "5 of 5 merged."
    offline.assert_tidy()


def test_one_that_fails_drops_out_and_those_behind_it_are_checked_without_it(offline, checks):
    tasks = changes(offline, "a", "bad", "c")

    outcomes = offline.land(*tasks)

    assert codes(outcomes) == ["landed", "check-failed", "landed"]
    assert outcomes[1].refusal.details["base_fails"] is False
    assert (checks.started[-1], offline.base) == ("a c", offline.receipt(tasks[2]).commit)
    assert offline.receipt(tasks[2]).commit in checks.passed


def test_one_that_clashes_with_a_change_that_then_fails_still_lands(offline, checks):
    failing = offline.task({"bad.x": "x", "text": edited(TEN_LINES, l2="first")})
    rival = offline.task({"text": edited(TEN_LINES, l2="second")})
    loser = offline.task({"text": edited(TEN_LINES, l2="third")})

    assert codes(offline.land(failing, rival, loser)) == ["check-failed", "landed", "conflict"]


def test_a_failure_beside_other_checks_is_confirmed_alone_and_a_pass_then_is_flaky(offline, checks):
    tasks = changes(offline, "a", "b")
    port, met = offline.sandbox.root / "port", offline.sandbox.root / "met"
    offline.check(
        f"mkdir {port} || {{ touch {met}; exit 1; }}\nuntil [ -e {met} ]; do sleep .02; done\nrmdir {port}\n"
    )

    outcomes = offline.land(*tasks)

    assert sorted(each.receipt.check.flaky for each in outcomes) == [False, True]
    assert "check-failed" not in [each.kind for each in timeline.entries(offline.office.store).values()]


def test_a_pass_on_an_unmoved_base_lands_with_no_second_check(offline, checks):
    offline.set("gate.ahead", "check")
    [task] = changes(offline, "a")
    offline.commit({"later": "l"})
    with offline.keeper() as keeper:
        keeper.until_idle()
    assert (offline.fresh(task).state, offline.fresh(task).check) == (State.READY, "passed")
    os.environ["TZ"] = "Asia/Tokyo"  # A commit that is made again then has another id.

    receipt = offline.merge(task)

    assert ([receipt.commit], receipt.checked_commit) == (checks.passed, None)


def test_a_commit_that_differs_only_in_message_and_signature_reuses_the_pass(offline, checks, sandbox):
    offline.set("gate.ahead", "check")
    one, several = offline.task({"a.x": "a"}), offline.task({"b.x": "b"}, {"c.x": "c"})
    with offline.keeper(only=[one]) as keeper:
        keeper.until_idle()
    sign_with_ssh(sandbox)
    offline.set("gate.sign", "true")

    receipt = offline.merge(one, squash=True, message="Other words")

    assert (checks.passed, offline.git("log", "-1", "--format=%G? %s")) == (
        [receipt.checked_commit],
        "G Other words",
    )
    assert offline.git("rev-parse", f"{receipt.checked_commit}^{{tree}}") == offline.git(
        "rev-parse", "main^{tree}"
    )
    with offline.keeper() as keeper:
        keeper.until_idle()
    assert offline.merge(several, squash=True).commit == checks.passed[2]


def test_a_change_that_gets_new_commits_needs_approving_again(offline, checks, sandbox):
    first, second = changes(offline, "a", "b")
    checks.hold()

    with offline.keeper() as keeper:
        requests = offline.approve(first, second)
        keeper.until(lambda: len(checks.started) == 2)
        sandbox.commit(first.worktree, {"unseen.x": "x"})
        keeper.until(lambda: offline.outcome(requests[0]) and "b" in checks.started)
        checks.release()
        keeper.until(lambda: offline.outcome(requests[1]))

    assert codes(map(offline.outcome, requests)) == ["changed", "landed"]
    assert (offline.fresh(first).state, len(checks.passed)) == (State.NOT_CHECKED, 1)


def test_blockers_land_before_their_dependents(offline, checks):
    [blocker] = changes(offline, "a")
    dependent = offline.task({"b.x": "b"}, blockers=(blocker.key,))
    assert "APP-1" in offline.refused(dependent, "waiting").message

    with offline.keeper() as keeper:
        [waiting] = offline.approve(dependent)
        keeper.until_idle()
        assert (keeper.agenda.activities[dependent.id].text, checks.started) == (
            "waits for APP-1 to land",
            [],
        )
        offline.approve(blocker)
        keeper.until(lambda: offline.outcome(waiting))

    assert offline.receipt(dependent).before == offline.receipt(blocker).commit


def test_a_dependent_does_not_land_without_a_blocker_that_fails(offline, checks):
    [blocker] = changes(offline, "bad")
    dependent = offline.task({"b.x": "b"}, blockers=(blocker.key,))

    assert codes(offline.land(dependent, blocker)) == ["waiting", "check-failed"]


def test_the_queue_goes_before_checks_ahead(offline, checks):
    offline.set("gate.ahead", "check")
    offline.set("gate.parallel", "1")
    checks.hold()
    with offline.keeper() as keeper:
        changes(offline, "ahead")
        keeper.until(lambda: checks.started)
        [request] = offline.approve(*changes(offline, "approved"))
        keeper.until(lambda: len(checks.started) == 2)
        checks.release()
        keeper.until_idle()

    assert checks.started == ["ahead", "approved", "ahead approved"]
    assert offline.outcome(request).receipt


def test_approving_does_not_start_a_check_over_that_is_under_way(offline, checks):
    offline.set("gate.ahead", "check")
    checks.hold()
    with offline.keeper() as keeper:
        [task] = changes(offline, "a")
        keeper.until(lambda: checks.started)
        [request] = offline.approve(task)
        keeper.until(lambda: any("prepare" in line and " on " in line for line in keeper.log))
        keeper.look()
        keeper.look()
        checks.release()
        keeper.until(lambda: offline.outcome(request))

    assert checks.passed == [offline.base]
    assert checks.started == ["a"]


def test_a_check_that_is_changed_while_it_runs_does_not_count(offline, checks):
    [task] = changes(offline, "a")

    offline.refused(task, "check-failed", on=once("check", lambda: offline.check("false")))


def test_asking_runs_a_failed_check_again_with_the_shell_that_asks(offline, checks):
    offline.set("gate.ahead", "check")
    [task] = changes(offline, "a")
    offline.check('[ "$DATABASE" = "up and running" ]')
    shells = KeeperFiles(offline.office.state_dir).shells
    with offline.keeper() as keeper:
        keeper.until_idle()
        assert offline.fresh(task).state is State.CHECK_FAILED
        os.environ["DATABASE"] = "up and running"
        request = asking.ask_check(offline.office, offline.read(task))
        del os.environ["DATABASE"]
        assert [path.stat().st_mode & 0o777 for path in shells.iterdir()] == [0o600]

        keeper.until(lambda: offline.outcome(request))

    assert (offline.fresh(task).state, list(shells.iterdir())) == (State.READY, [])


def test_a_pass_is_reused_by_a_check_unless_it_is_asked_for_again(offline, checks):
    [task] = changes(offline, "a")
    counts = []
    with offline.keeper() as keeper:
        for again in (False, False, True):
            request = asking.ask_check(offline.office, offline.read(task), again)
            assert keeper.until(lambda: offline.outcome(request)).run.passed  # noqa: B023
            counts.append(len(checks.started))

    assert counts == [1, 1, 2]


def test_a_request_cannot_be_withdrawn_once_the_base_is_being_moved(offline, checks):
    [task], tries = changes(offline, "a"), []

    def withdraw():
        tries.extend(queue.withdraw(offline.office, each) for each in queue.open_requests(offline.office))

    assert offline.merge(task, on=once("land", withdraw)).commit == offline.base
    assert tries == [False]


def test_a_review_that_was_asked_for_twice_at_once_is_made_once(offline, checks):
    task, reviewing, go_on = offline.task({"a.x": "a"}, reviewed=False), threading.Event(), threading.Event()

    with offline.keeper(on=once("review", lambda: (reviewing.set(), go_on.wait()))) as keeper:
        requests = offline.approve(task)
        keeper.until(reviewing.is_set)
        requests.append(asking.ask_review(offline.office, offline.read(task)))
        keeper.look()
        go_on.set()
        keeper.until(lambda: all(map(offline.outcome, requests)))

    assert [line.text for line in offline.events].count("reviewing") == 1
    assert codes(map(offline.outcome, requests)) == ["landed"] * 2
