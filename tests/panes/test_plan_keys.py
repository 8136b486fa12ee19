"""A plan from its goal to its landings, by keys in tmux."""

import re
import sys

import pytest

from office.config.check import set_check
from office.records.plans import PlanStep
from office.tasks.filing import Draft
from office.tasks.plans.proposal import new_plan
from tests.support.model import hang
from tests.support.panes import open_pane, row
from tests.support.plans import GOAL, is_for, is_planning, propose, script_steps, step
from tests.support.terminal import DEADLINE


def edit(terminal, field, typed):
    terminal.press("e")
    terminal.wait_for("Edit the step")
    terminal.type(f"{field}\r")
    terminal.wait_for(f"Edit the {field} of")
    terminal.type(f"{typed}\r")


def plan_edit_and_start(model, office, terminal):
    set_check(office.folder, "true")
    diamond = [step("model"), step("api", "model"), step("page", "model"), step("cart", "api", "page")]
    model.script(*propose(step("all")), when=is_planning)
    model.script(*propose(step("ads"), *diamond), when="Smaller steps")
    terminal.run_in_tmux(sys.executable, "-P", "-m", "office", "pane", "new", cwd=office.folder)
    terminal.wait_for("Ctrl+G Plan", "live")
    terminal.type(GOAL)
    terminal.press("C-g")
    terminal.wait_for("Builder is planning")
    terminal.press("Escape", "2")
    terminal.wait_for("plan ready", "b Plan")
    terminal.press("b")
    terminal.wait_for("The plan for", "$ test -f all.txt")
    terminal.press("t")
    terminal.wait_for("Send the plan back")
    terminal.type("Smaller steps\r")
    terminal.wait_for("5 steps proposed")

    terminal.press("b")
    terminal.wait_for("The plan for", "after api, page")
    terminal.press("x")
    terminal.wait_gone("Add ads")
    terminal.press("u")
    terminal.wait_for("Add ads")
    terminal.press("g", "x", "a")
    terminal.wait_for("Add a step")
    terminal.type("Add docs\r")
    terminal.wait_for("no verify command")
    edit(terminal, "blockers", "cars")
    terminal.wait_for("is no id in the list")
    terminal.press("BSpace", "t", "Enter")
    terminal.wait_for(re.compile(r"Add docs +after cart"))
    edit(terminal, "verify", "test -f docs.txt")
    terminal.wait_for("$ test -f docs.txt", "y Start")
    terminal.press("J", "J", "J", "J", "K", "J", "Escape")
    terminal.wait_gone("The plan for")
    terminal.press("b")
    terminal.wait_for("The plan for", re.compile(r"Add cart.*\n.*\n.*Add docs"))
    terminal.press("$")
    terminal.wait_for("Budget for the plan")
    terminal.type("5\r")
    terminal.wait_for("at most $5.00")
    terminal.press("L")
    terminal.wait_for("each lands by itself")
    terminal.press("y")

    terminal.wait_for(re.compile(rf"under way +▾ {GOAL} .*\d/5 \$"), "├ Add model", "└ Add docs")
    terminal.press("z")
    terminal.wait_for(f"▸ {GOAL}")
    assert "├" not in terminal.screen()


def test_a_goal_is_planned_sent_back_edited_started_and_cancelled_by_keys(model, office, terminal):
    model.script(hang(), when=is_for("model"))
    plan_edit_and_start(model, office, terminal)
    terminal.press("c")
    terminal.wait_for("has not landed is cancelled too")
    terminal.press("y")
    terminal.wait_for(re.compile(rf"gone +▸ {GOAL}"), "Done  6")


@pytest.mark.full
def test_a_plan_that_is_started_by_keys_lands_whole(model, office, terminal):
    script_steps(model, "model", "api", "page", "cart", "docs")
    plan_edit_and_start(model, office, terminal)
    terminal.wait_for(re.compile(rf"closed +▸ {GOAL} .*5/5 \$"), timeout=4 * DEADLINE)
    assert {path.stem for path in office.folder.glob("*.txt")} == {"model", "api", "page", "cart", "docs"}


async def test_a_task_is_offered_a_split_and_a_command_that_is_cut_off_is_shown_before_the_start(office):
    long = "true " + "x" * 80 + " && echo the-end"
    steps = [PlanStep(id="a", title="[b]One"), PlanStep(id="b", title="Two", verify=long)]
    given_up, wanted = (new_plan(office, Draft(title=title), steps) for title in ("Given up", "Wanted"))
    async with open_pane("board", office) as pane:
        await pane.see(row(given_up, "plan ready"))
        await pane.press("g", "b")
        await pane.see(f"The plan for {given_up.key}", "[b]One")
        await pane.press("D")
        await pane.see("Discard all the steps?")
        await pane.press("y")
        await pane.see(row(given_up, "todo"))
        await pane.press("G", "b")
        await pane.see(f"Split {given_up.key} into a plan?")
        await pane.press("n", "g", "b")
        await pane.see(f"The plan for {wanted.key}")
        await pane.press("A", *"nobody", "enter")
        await pane.see("nobody gets the steps")
        assert not pane.shows("the-end")
        await pane.press("y")
        await pane.see("The gate will run these commands", "the-end")
        await pane.press("y")
        await pane.see(row(wanted, "under way", "0/2"), "└ Two")
        await pane.press("c")
        await pane.see("has not landed is cancelled too")
        await pane.press("y")
        await pane.see(row(wanted, "gone", "▸ Wanted"))
