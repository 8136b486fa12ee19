"""What the keeper does unasked, and the state that it leaves, on real git with no server."""

import json

import pytest

from office.config import settings
from office.keeper import alerts, asking
from office.landing.send_back import compose
from office.records import timeline
from office.records.landing import Finding
from office.records.tasks import Verify
from office.status.actions import why_not
from office.tasks.state import State
from tests.support.repositories import TEN_LINES, edited
from tests.support.scripted_check import ScriptedCheck
from tests.support.waiting import wait_for


@pytest.fixture
def checks(offline):
    offline.set("gate.fix_rounds", "0")
    offline.set("gate.parallel", "1")
    return ScriptedCheck(offline)


def settle(offline):
    with offline.keeper() as keeper:
        keeper.until_idle()
        alerts.notice(offline.office, keeper.judged)
    return keeper.judged.snapshot


def standing(offline, task):
    found = offline.fresh(task)
    return found.state, found.reason


def kinds(offline):
    return [entry.kind for entry in timeline.entries(offline.office.store).values()]


def test_a_change_is_ready_only_once_it_has_passed(offline, checks):
    good, bad = offline.task({"a.x": "a"}, reviewed=False), offline.task({"bad.x": "x"})
    assert [offline.fresh(task).state for task in (good, bad)] == [State.CHECKING] * 2

    settle(offline)

    assert standing(offline, good) == (State.READY, "passed its check")
    assert standing(offline, bad) == (State.CHECK_FAILED, "the check failed with exit status 1")
    assert [offline.fresh(task).check for task in (good, bad)] == ["passed", "failed"]
    assert kinds(offline)[:2] == ["check-passed", "check-failed"]


def test_what_would_be_refused_is_never_ready_even_with_no_keeper(offline):
    clash, dirty, found = (
        offline.task({"text": edited(TEN_LINES, **{line: "x"})}) for line in ("l1", "l5", "l9")
    )
    in_the_way, fine = offline.task({"mine": "theirs\n"}), offline.task({"a": "a"})
    offline.commit({"text": edited(TEN_LINES, l1="ours")})
    (dirty.worktree / "forgotten").touch()
    offline.record_review(found, "findings", findings=[Finding("text", 9, 9, "high", "Wrong")])
    (offline.folder / "mine").write_text("my edit\n")

    assert standing(offline, clash) == (State.CONFLICTS, "conflicts with main in text")
    assert standing(offline, dirty) == (State.UNCOMMITTED, "uncommitted: forgotten")
    assert standing(offline, found) == (State.REVIEW_BLOCKS, "review: 1 finding, 1 serious")
    assert offline.fresh(in_the_way).state is State.REFUSED
    assert standing(offline, fine) == (State.READY, "no check configured; review: clean")
    assert why_not(offline.fresh(clash), "merge") == "APP-1 conflicts with main."
    offline.git("checkout", "mine")
    (dirty.worktree / "forgotten").unlink()
    assert [offline.fresh(task).state for task in (in_the_way, dirty)] == [State.READY] * 2


def test_with_checks_ahead_off_nothing_runs(offline, checks):
    offline.set("gate.ahead", "off")
    task = offline.task({"a.x": "a"})

    settle(offline)

    assert (offline.fresh(task).state, offline.fresh(task).check, checks.started) == (
        State.NOT_CHECKED,
        None,
        [],
    )


def test_a_landing_checks_no_other_change_again_and_shows_a_conflict_at_once(offline, checks):
    first, rival = (offline.task({"text": edited(TEN_LINES, l2=word)}) for word in ("one", "two"))
    other = offline.task({"a.x": "a"}, reviewed=False)
    settle(offline)

    offline.merge(first)

    assert offline.fresh(rival).state is State.CONFLICTS
    settle(offline)
    assert standing(offline, other) == (State.READY, "passed its check; main has moved since")
    assert len(checks.started) == 3


def test_a_newer_commit_ends_a_check_that_it_makes_pointless(offline, checks, sandbox):
    task = offline.task({"a.x": "a"})
    checks.hold()

    with offline.keeper() as keeper:
        keeper.until(lambda: checks.started)
        offline.commit({"later": "l"})
        keeper.look()
        tip = sandbox.commit(task.worktree, {"b.x": "b"})
        keeper.until(lambda: len(checks.started) == 2)
        checks.release()
        keeper.until_idle()

    assert (checks.started, len(checks.passed)) == (["a", "a b"], 1)
    assert (offline.fresh(task).state, offline.fresh(task).tip) == (State.READY, tip)
    offline.assert_tidy()


@pytest.mark.parametrize("what", ["check", "helper", "setup", "verify", "copied file", "copied folder"])
def test_a_pass_is_bound_to_all_that_it_was_made_with(offline, checks, what):
    (offline.folder / "built").mkdir()
    (offline.folder / "local.env").write_text("A=1\n")
    offline.set("gate.copy", "local.env,built")
    task = offline.task({"a.x": "a"})
    settle(offline)
    offline.set("gate.squash", "false")
    (offline.folder / "local.env").write_text("A=1\n")
    assert offline.fresh(task).state is State.READY

    {
        "check": lambda: offline.check("true"),
        "helper": lambda: (offline.folder / ".harness/lint.sh").write_text("true\n"),
        "setup": lambda: offline.set("gate.setup", "true"),
        "verify": lambda: offline.office.store.put(task.id, Verify(command="true")),
        "copied file": lambda: (offline.folder / "local.env").write_text("A=2\n"),
        "copied folder": lambda: (offline.folder / "built/new").touch(),
    }[what]()

    assert (offline.fresh(task).state, offline.fresh(task).check) == (State.CHECKING, None)


def test_a_failure_is_checked_again_once_the_base_or_the_verify_command_is_mended(offline, checks):
    offline.commit({"bad.x": "x"})
    task = offline.task({"a.x": "a"}, verify="echo old words; false")
    assert "main fails its own check" in settle(offline).base_problem
    assert standing(offline, task) == (
        State.CHECK_FAILED,
        "the check failed with exit status 1; main fails too",
    )

    offline.commit({"bad.x": None})
    assert (offline.fresh(task).state, compose(offline.office, offline.read(task))) == (State.CHECKING, "")
    assert settle(offline).base_problem is None
    assert "old words" in compose(offline.office, offline.read(task))
    offline.office.store.put(task.id, Verify(command="true"))
    assert compose(offline.office, offline.read(task)) == ""
    settle(offline)

    assert offline.fresh(task).state is State.READY


def test_a_broken_base_is_said_once_and_nothing_is_sent_back(offline, checks, sandbox):
    offline.set("gate.fix_rounds", "2")
    offline.commit({"bad.x": "x"})
    tasks = [offline.task({f"{name}.x": name}, by_agent=True) for name in "abc"]
    settings.save_value(("notify_command",), f"cat >>{sandbox.root}/alerts")

    settle(offline)
    alerts.deliver(offline.office, print)

    assert [offline.fresh(task).state for task in tasks] == [State.CHECK_FAILED] * 3
    [told] = map(json.loads, (sandbox.root / "alerts").read_text().splitlines())
    assert (told["kind"], told["key"], told["project"]) == ("base-broken", None, "app")


def test_a_send_back_quotes_the_output_without_what_was_copied_in_secret(offline, checks):
    (offline.folder / "local.env").write_text(
        'export TOKEN="hunter2-hunter2"\nURL=db://me:s3cret-pw@host\nN=1\n'
    )
    offline.set("gate.copy", "local.env")
    offline.check(". ./local.env; echo got $N: $TOKEN, s3cret-pw; test ! -e a.x")
    task = offline.task({"a.x": "a"})

    settle(offline)

    assert "got 1: [hidden], [hidden]\n" in compose(offline.office, offline.read(task))


def test_a_task_set_to_land_by_itself_does_so_once_it_has_passed(offline, checks):
    offline.set("gate.ahead", "off")
    offline.commit({"tests/test_a.py": "def test_a():\n    assert 1\n"})
    more = "def test_a():\n    assert 1\n\n\ndef test_b():\n    assert 2\n"
    task = offline.task({"tests/test_a.py": more}, land="auto", by_agent=True)

    settle(offline)

    receipt = offline.receipt(task)
    assert (receipt.by_itself, [receipt.commit], offline.base) == (True, checks.passed, receipt.commit)
    assert kinds(offline) == ["check-passed", "approved", "landed"]


def test_a_pass_comes_before_its_approval_in_the_timeline_though_it_is_written_after(offline, checks):
    offline.task({"a.x": "a"}, land="auto", by_agent=True)

    def linger(line):
        if line.text == "the check passed":
            wait_for(lambda: "approved" in kinds(offline), "the approval", every=0.02)

    with offline.keeper(linger) as keeper:
        keeper.until_idle()

    assert kinds(offline) == ["check-passed", "approved", "landed"]


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"tests/test_a.py": None}, "it deletes tests (tests/test_a.py)"),
        ({"tests/test_a.py": "def test_a():\n    pass\n"}, "it alters existing tests (tests/test_a.py)"),
        ({"pytest.ini": "[pytest]\n"}, "it changes how tests are run (pytest.ini)"),
        ({".harness/x": "x"}, "it touches the gate's own files (.harness/x)"),
    ],
)
def test_a_change_that_could_pass_without_being_right_waits_for_a_person(offline, checks, files, why):
    offline.commit({"tests/test_a.py": "def test_a():\n    assert 1\n"})
    task = offline.task(files, land="auto", by_agent=True)

    settle(offline)

    state, reason = standing(offline, task)
    assert (state, reason.partition("does not land by itself: ")[2]) == (State.READY, why)


def test_nothing_lands_by_itself_unchecked_or_unreviewed(offline):
    unchecked = offline.task({"a": "a"}, land="auto")
    unreviewed = offline.task({"b.py": "b = 1\n"}, land="auto", verify="true", reviewed=False)

    settle(offline)

    assert standing(offline, unchecked)[1].endswith("does not land by itself: nothing checks it")
    assert "does not land by itself: its review is unavailable" in standing(offline, unreviewed)[1]
    assert [line.text for line in offline.events].count("reviewing") == 1


def test_what_was_taken_out_of_the_queue_does_not_go_back_by_itself(offline, checks):
    task = offline.task({"a.x": "a"}, land="auto")
    offline.approve(task)

    asking.unqueue(offline.office, task.id, task.key)
    settle(offline)

    assert standing(offline, task)[1].endswith("does not land by itself: it was taken out of the queue")


def test_a_finished_change_waits_for_its_blocker_and_then_lands_by_itself(offline, checks):
    blocker = offline.task({"a.x": "a"})
    dependent = offline.task({"b.x": "b"}, blockers=(blocker.key,), land="auto")
    settle(offline)
    assert standing(offline, dependent) == (State.WAITING, "passed its check; lands after APP-1")

    offline.merge(blocker)
    settle(offline)

    assert (offline.receipt(dependent).commit, checks.started[-1]) == (offline.base, "a b")
