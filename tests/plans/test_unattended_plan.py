"""From a goal to merged work with the office closed, on real Paperclip and Pi."""

import json

import pytest

from tests.support.keeper import killed_at_every_step
from tests.support.model import finish, shell
from tests.support.plans import GOAL, is_for, is_planning, propose, script_steps, step
from tests.support.reviews import is_review
from tests.support.waiting import DEADLINE, wait_for

NAMES = ("model", "api", "page", "cart", "docs")


def a_diamond_lands_whole(desk, model, sandbox):
    diamond = [step("model"), step("api", "model"), step("page", "model"), step("cart", "api", "page")]
    looping = propose(step("model", "cart"), *diamond[1:])[0]
    model.script(looping, *propose(*diamond, step("ads")), when=is_planning)
    script_steps(model, *NAMES)
    for name in ("api", "page"):  # Neither ends before both have begun.
        meet = shell(f"touch ~/at-{name}; until [ -e ~/at-api ] && [ -e ~/at-page ]; do sleep .1; done")
        model.script(meet, *finish({f"{name}.txt": "\n"}, f"Wrote the {name} file"), when=is_for(name))
    desk.check("true")
    before = desk.base

    key = desk.cli("plan", "new", GOAL, "--description", "It sells tea.")["key"]

    assert desk.cli("task", "wait", key, "--timeout", DEADLINE)["state"] == "plan ready"
    planning = [request for request in model.requests if is_planning(request)]
    assert "The blockers form a cycle" in planning[-1].results[0]
    assert not {"bash", "write", "edit", "mcp__office__set_status"} & set(planning[0].tools)
    assert desk.cli("plan", "start", key, status=1)["error"] == "needs-confirmation"
    steps = desk.cli("plan", "show", key)["steps"]
    assert [(each["id"], each["key"]) for each in steps] == [(n, None) for n in (*NAMES[:4], "ads")]
    assert [task["key"] for task in desk.cli("task", "list")] == [key]

    (edited := sandbox.root / "steps.json").write_text(json.dumps([step("docs", "cart"), *steps[:4]]))
    desk.cli("plan", "edit", key, "--file", edited)
    after = desk.cli("task", "new", "Open the shop", "--blocker", key, "--assign", "me")
    started = desk.cli("plan", "start", key, "--land", "auto", "--budget", "5")
    keys = {each["id"]: each["key"] for each in started["steps"]}

    ended = desk.cli("task", "wait", key, "--timeout", 4 * DEADLINE)

    log = "\n".join(desk.cli("keeper", "logs", "-n", 1000))
    assert (ended["state"], ended["status"], ended["reason"]) == ("closed", "done", "5 of 5 steps landed"), (
        log
    )
    children = {task["key"]: task["state"] for task in desk.cli("task", "list") if task["parent"] == key}
    assert children == dict.fromkeys(keys.values(), "merged")
    landed = desk.git("log", "--reverse", "--format=%s", f"{before}..main").splitlines()
    order = [subject.split()[2] for subject in landed]
    assert (order[0], sorted(order[1:3]), order[3:]) == ("model", ["api", "page"], ["cart", "docs"])
    runs = [request for request in model.requests if not is_review(request)]
    assert {len(request.prompts) for request in runs} == {1}
    told = next(request.prompt for request in runs if is_for("cart")(request))
    for words in (
        GOAL,
        "It sells tea.",
        "Wrote the api file",
        "changed page.txt",
        f"{keys['docs']}: Add docs",
    ):
        assert words in told
    assert desk.cli("plan", "show", key)["budget"]["spent_usd"] == pytest.approx(desk.cli("costs")["usd"])
    freed = wait_for(lambda: desk.cli("task", "show", after["key"])["worktree"], "what waited for the plan")
    assert sandbox.git(freed, "rev-parse", "HEAD") == desk.base
    assert [each["key"] for each in desk.cli("events") if each["kind"] in ("needs-you", "plan-ended")] == [
        key
    ] * 2
    assert desk.status == [] and desk.office.repo.tip(f"office/{key}") is None


def test_a_goal_is_planned_edited_and_lands_whole_after_one_approval(desk, model, sandbox):
    a_diamond_lands_whole(desk, model, sandbox)


@pytest.mark.full
def test_a_plan_ends_the_same_when_the_keeper_is_killed_at_every_step(desk, model, sandbox):
    with killed_at_every_step(desk.office) as killed_at:
        a_diamond_lands_whole(desk, model, sandbox)

    for name in ("check:", "approve:", "land:", "started:"):
        assert any(f" {name}" in each for each in killed_at), killed_at
