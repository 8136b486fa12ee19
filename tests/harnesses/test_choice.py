"""Which harness a new Builder gets, and an agent that moves between them."""

import shutil

from office.agents.team import default_agent, harness_of, model_of, set_agent
from office.harnesses.registry import harness, preferred_harness
from tests.support.harnesses import CODEX_MODELS
from tests.support.model import KEY, MODEL


def test_a_sign_in_beats_a_stray_variable_and_the_choice_is_printed(
    only_claude, company, sandbox, monkeypatch
):
    monkeypatch.setenv("HF_TOKEN", KEY)
    assert harness("pi").signed_in() and harness("pi").catalog().by_variable

    printed = sandbox.run(sandbox.repo(), "--new").stdout

    assert "note: Builder runs in Claude Code on default, with your sign-in." in printed
    only_claude.sign_out()
    assert preferred_harness().name == "pi"


def test_within_pi_too_a_sign_in_beats_a_variable(model, runtime, sandbox, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", KEY)
    (sandbox.home / ".pi/agent/settings.json").unlink()
    assert (harness("pi").catalog().default, harness("pi").catalog().by_variable) == (MODEL, False)


def test_an_agent_moves_between_harnesses_that_share_an_adapter(codex, office, sandbox):
    agent = default_agent(office)
    assert harness_of(agent).name == "pi"
    agent = set_agent(office, agent, harness="codex")
    assert (harness_of(agent).name, model_of(agent)) == ("codex", CODEX_MODELS[0])
    [shown] = sandbox.json("agent", "list", cwd=office.folder)
    assert (shown["harness"], shown["model"], shown["problem"]) == ("codex", CODEX_MODELS[0], None)
    assert "estimated" in shown["lacks"][-1]

    shutil.rmtree(codex.folder)
    [shown] = sandbox.json("agent", "list", cwd=office.folder)
    assert "Codex has no login or key" in shown["problem"]
    agent = set_agent(office, agent, harness="pi")
    assert (harness_of(agent).name, model_of(agent)) == ("pi", MODEL)
