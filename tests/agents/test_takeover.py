"""A person at the harness's own screen, on a real terminal."""

import json
import time
from pathlib import Path

import pytest

from office.agents.skill_edits import add_skill
from office.agents.team import default_agent, model_of
from office.costs.ledger import task_cost
from office.costs.limits import set_project_limit
from office.tasks.state import State
from tests.support.confined import MECHANISMS, confine
from tests.support.model import KEY, MODEL, USD_PER_REPLY, finish, hang, say, shell
from tests.support.runs import rest, start
from tests.support.skills import SCRIPT_SAYS, runs_script, tides
from tests.support.waiting import DEADLINE


def test_a_conversation_is_taken_over_and_handed_back(model, office, sandbox, terminal):
    idle = start(office, "Not started", assign="no")
    assert sandbox.json("agent", "takeover", idle.key, cwd=office.folder, status=1)["error"] == "no-agent"
    model.script(shell("echo so-far-so-good"), waiting := hang())
    model.script(runs_script, say("Noted, in French."), when="Use French")
    model.script(*finish({"a.txt": "oui\n"}), when="hands it back")
    add_skill(office.folder, tides(sandbox.home), "builder")
    task = start(office)
    assert waiting.reached.wait(DEADLINE)

    terminal.office("agent", "takeover", task.key, cwd=office.folder, size=(120, 50))
    terminal.wait_for("so-far-so-good", "coder")
    terminal.type("Use French")
    terminal.wait_for("Use French")
    terminal.press("Enter")
    terminal.wait_for("Noted, in French.", SCRIPT_SAYS)
    terminal.press("C-d")
    terminal.wait_for(f"Hand {task.key} back to Builder?")
    terminal.type("y")
    terminal.press("Enter")
    assert terminal.wait_for_exit() == 0

    assert rest(office, task).state is State.READY
    assert "Use French" in model.requests[-1].prompts[1] and len(model.requests[-1].prompts) == 3
    answered = len(model.requests) - 1  # One was left waiting.
    assert task_cost(office, task.id, []).usd == pytest.approx(answered * USD_PER_REPLY)


@pytest.mark.parametrize(
    "box", ["none", *(pytest.param(each, marks=pytest.mark.full) for each in MECHANISMS)]
)
@pytest.mark.parametrize("harness_name", ["codex", "opencode"], indirect=True)
def test_a_run_that_its_budget_stopped_is_taken_over(harness_name, model, office, terminal, box):
    confine(office, box)
    set_project_limit(office, "task", 0.0001)
    model.script(shell("true"), hang())
    model.script(say("Noted, in French."), when="Use French")
    task = rest(office, start(office))
    assert (task.state, task_cost(office, task.id, []).input_tokens) == (State.OVER_BUDGET, 1000)

    set_project_limit(office, "task", 5)
    terminal.office("agent", "takeover", task.key, cwd=office.folder, size=(160, 60))
    if harness_name == "codex":
        terminal.wait_for("Open restricted")
        terminal.press("Enter")
        terminal.wait_for(f"{task.key} · office")  # With no name there, it asks the model for one.
    terminal.wait_for("Nobody reads a question")  # From its first prompt.
    terminal.type("Use French")
    terminal.wait_for("Use French")
    time.sleep(1)  # Codex takes an Enter that follows at once for part of a paste.
    terminal.press("Enter")
    terminal.wait_for("Noted, in French.")
    terminal.wait_until(lambda: "interrupt" not in terminal.screen().rpartition("Noted")[2], "the turn's end")
    terminal.press("C-d")
    terminal.wait_for(f"Hand {task.key} back to Builder?")
    terminal.press("Enter")
    assert terminal.wait_for_exit() == 0

    assert all("Add a status" in request.prompts[0] for request in model.requests)  # None for a title.
    assert len({request.body["model"] for request in model.requests}) == 1
    assert task_cost(office, task.id, []).input_tokens == 2000


def test_signing_in_gives_the_builder_a_model(model, company, sandbox, terminal):
    models = Path.home() / ".pi/agent/models.json"
    settings = json.loads(models.read_text())
    del settings["providers"]["scripted"]["apiKey"]
    models.write_text(json.dumps(settings))
    office = sandbox.adopt(sandbox.repo())
    assert model_of(default_agent(office)) == ""

    terminal.office("agent", "login", cwd=office.folder, size=(120, 50))
    terminal.wait_for("No models available")
    # What Pi's /login stores.
    models.with_name("auth.json").write_text(json.dumps({"scripted": {"type": "api_key", "key": KEY}}))
    terminal.press("C-d")

    terminal.wait_for(f"Builder runs on {MODEL}")
    assert model_of(default_agent(office)) == MODEL
