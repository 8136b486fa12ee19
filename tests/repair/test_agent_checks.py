import json

from office.agents import team
from office.agents.shim import shim_path
from office.config import project as project_config
from office.paperclip import agents
from office.repair.checks import try_models
from tests.support.model import MODEL, ScriptedModel, fail
from tests.support.repair import failing, fixed, look, named


def test_command_model_and_a_lost_builder(model, office, sandbox):
    builder = team.default_agent(office)
    shim_path(office).unlink()
    named(look(office.folder), "agent Builder command", "fail", "is missing")
    fixed(office.folder, "agent Builder command")

    agents.update_agent(
        office.api, builder.id, {"adapterConfig": {"command": "pi", "model": "scripted/codr"}}
    )
    rows = look(office.folder)
    named(rows, "agent Builder command", "fail", "through office's launcher")
    named(rows, "agent Builder model", "fail", f"The nearest: {MODEL}")

    # The model appears in Pi's list after office has kept a copy of that list.
    file = sandbox.home / ".pi/agent/models.json"
    settings = json.loads(file.read_text())
    settings["providers"]["scripted"]["models"].append({"id": "codr"})
    file.write_text(json.dumps(settings))
    assert failing(fixed(office.folder, "agent Builder command")) == {}

    office.api.post(f"/agents/{builder.id}/terminate")
    named(look(office.folder), "default agent", "fail", "no agent 'Builder'")
    assert failing(fixed(office.folder, "default agent")) == {}
    assert model.requests == []


def test_no_login_is_a_warning_until_a_review_is_required(office, sandbox, monkeypatch):
    monkeypatch.setenv("PI_OFFLINE", "1")
    rows = look(office.folder)
    assert failing(rows) == {}
    named(rows, "agent Builder login", "warn", "office agent login")
    named(rows, "reviewer", "warn", "unavailable")
    project_config.set_value(office.folder, "gate.require_review", "true")
    named(look(office.folder), "reviewer", "fail", "Every merge is refused")

    model = ScriptedModel()
    try:
        model.set_up_pi(sandbox.home)
        named(look(office.folder), "agent Builder model", "warn", "has no model yet")
        rows = fixed(office.folder, "agent Builder model")
    finally:
        model.stop()
    assert rows["agent Builder model"].detail == MODEL
    assert rows["agent Builder login"].state == rows["reviewer"].state == "ok"


def test_a_trial_tells_a_refused_key_from_a_good_one(model, office, sandbox):
    rows = sandbox.json("repair", "--try-model", cwd=office.folder)
    assert (rows[-1]["check"], rows[-1]["state"], len(model.requests)) == ("agent Builder trial", "ok", 1)

    model.script(fail(401))
    [row] = try_models(office.folder)
    assert row.state == "fail" and "401" in row.detail


def test_a_role_shows_its_size_against_the_cap_or_its_refusal(office, sandbox):
    skill = office.folder / ".harness/skills/big/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("x" * 2048)
    (office.folder / ".harness/roles").mkdir()
    (office.folder / ".harness/roles/builder.toml").write_text('contract = "Build."\nskills = ["big"]\n')

    rows = look(office.folder)
    named(rows, "role builder", "fail", "office skill enable big")
    named(rows, "agent Builder role", "fail", "big")
    sandbox.run("skill", "enable", "big", cwd=office.folder)
    assert look(office.folder)["role builder"].detail == "1 skill, 2.0 KiB of 64.0 KiB"

    skill.write_text("x" * 70_000)
    named(look(office.folder), "role builder", "fail", "64")


def test_claude_code_is_checked_once_an_agent_runs_in_it(office, request):
    assert "Claude Code" not in look(office.folder)
    team.ensure_builder(office, "claude", "sonnet")
    named(look(office.folder), "Claude Code", "fail", "not on your PATH")

    request.getfixturevalue("claude")
    rows = look(office.folder)
    assert rows["Claude Code"].state == rows["agent Builder login"].state == "ok"
