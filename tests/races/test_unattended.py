"""A race with the office closed, on real Paperclip and Pi."""

import json

import pytest

from tests.support.keeper import killed_at_every_step
from tests.support.model import USD_PER_REPLY, finish
from tests.support.races import CHECK, RIGHT, script_three_attempts
from tests.support.reviews import is_review
from tests.support.waiting import DEADLINE, wait_for


def the_third_lands(desk, model):
    script_three_attempts(model)
    model.script(*finish({"later": "1\n"}), when="Build on it")
    desk.check(CHECK)
    race = desk.cli("task", "new", "Greet", "--race", 3, "--land", "auto", "--description", "Be kind")["key"]
    later = desk.cli("task", "new", "Build on it", "--blocker", race)["key"]

    rested = desk.cli("task", "wait", race, "--timeout", 2 * DEADLINE)

    log = "\n".join([rested["reason"], *desk.cli("keeper", "logs", "-n", 200)])
    assert (rested["state"], rested["merged"]) == ("merged", True), log
    shown = wait_for(lambda: (it := desk.cli("race", "show", race))["status"] == "done" and it, every=1)
    right, sloppy, broken = shown["attempts"]
    assert [each["key"][-1] for each in shown["attempts"]] == ["4", "3", "2"]
    assert [each["check"] for each in shown["attempts"]] == ["passed", "passed", "failed"]
    assert [each["state"] for each in shown["attempts"]] == ["merged", "gone", "gone"]
    assert [(it["tests_of"], it["result"]) for it in sloppy["cross_checks"]] == [
        (broken["key"], "passed"),
        (right["key"], "failed"),
    ]
    assert (shown["winner"], sloppy["agent"]) == (right["key"], "Builder")
    assert sloppy["usd"] == pytest.approx(2 * USD_PER_REPLY) and sloppy["seconds"] > 0
    assert (desk.folder / "greet.sh").read_text() == RIGHT["greet.sh"]
    assert [path.name for path in (desk.folder / "tests").iterdir()] == ["right.sh"]
    assert all(desk.office.repo.tip(each["branch"]) for each in (sloppy, broken))
    said = desk.sandbox.run("race", "show", sloppy["key"].lower(), "--output", cwd=desk.folder).stdout
    assert f"{sloppy['key']} fails the tests of {right['key']}\n  FAIL: not Hello, world" in said
    between = desk.sandbox.run("race", "diff", race, sloppy["key"], right["key"], cwd=desk.folder).stdout
    assert '-echo "Hello, $1"\n+name=' in between

    dependent = desk.cli("task", "wait", later, "--timeout", DEADLINE)
    assert dependent["state"] == "ready to merge"
    assert desk.office.repo.is_ancestor(desk.base, dependent["branch"])
    events = desk.cli("events")
    assert [each["key"] for each in events if each["kind"] == "landed"] == [right["key"]]
    assert {each["key"] for each in events if each["kind"] == "needs-you"} <= {later}
    assert [each["key"] for each in events if each["kind"] == "sent-back"] == [broken["key"]]
    [row] = (each for each in desk.cli("costs", "--by", "agent")["rows"] if each["agent"] == "Builder")
    assert (row["races_won"], row["races"]) == (1, 1)
    keys = [race, *(each["key"] for each in shown["attempts"])]
    for request in model.requests:
        if not is_review(request) and "Be kind" in request.prompts[0]:
            assert sum(key in json.dumps(request.prompts) for key in keys) == 1


def test_of_three_attempts_the_one_lands_that_passes_its_check_and_the_tests_of_the_others(desk, model):
    the_third_lands(desk, model)


@pytest.mark.full
def test_it_ends_the_same_when_the_keeper_is_killed_at_every_step(desk, model):
    with killed_at_every_step(desk.office) as killed_at:
        the_third_lands(desk, model)

    # A cross-check is logged as one attempt "against" the tests of another.
    for step in (" against", " review:", " approve:", " land:"):
        assert any(step in each for each in killed_at), killed_at


def test_codex_races_opencode(codex, opencode, desk, model):
    desk.cli("agent", "add", "First", "--role", "builder", "--harness", "codex")
    desk.cli("agent", "add", "Second", "--role", "builder", "--harness", "opencode")
    model.script(*finish({"by": "opencode\n"}))
    model.script(*finish({"by": "codex\n"}), when=lambda request: request.path.endswith("/responses"))

    race = desk.cli("task", "new", "Sign it", "--race", "First,Second")["key"]

    assert desk.cli("task", "wait", race, "--timeout", 2 * DEADLINE)["state"] == "pick one"
    attempts = desk.cli("race", "show", race)["attempts"]
    signed = {it["agent"]: desk.sandbox.git(desk.folder, "show", f"{it['branch']}:by") for it in attempts}
    assert signed == {"First": "codex", "Second": "opencode"}
    assert all(it["usd"] > 0 for it in attempts)
