"""Agents on the real Paperclip."""

import json
import os
import subprocess
from pathlib import Path

import msgspec
import pytest

from office.agents import readiness
from office.agents.bundle import role_prompt
from office.agents.failures import explain
from office.agents.manage import plan_adoption
from office.agents.membership import team
from office.agents.shim import shim_path
from office.agents.team import add_agent, default_agent, ensure_builder, find_agent, model_of, set_agent
from office.base.clock import now
from office.base.errors import OfficeError
from office.config.notes import set_notes
from office.paperclip import agents, issues, runs
from office.paperclip.models import Run
from office.records.store import Store
from office.status.waiting import wait
from office.tasks import actions
from office.tasks.filing import Draft, file_task
from office.tasks.state import State
from tests.support.model import MODEL, UNPRICED_MODEL, ScriptedModel, finish, shell
from tests.support.waiting import DEADLINE


def code_of(action, *arguments, **options):
    with pytest.raises(OfficeError) as raised:
        action(*arguments, **options)
    return raised.value.code


def test_every_project_has_its_own_builder_under_that_name(model, office, sandbox):
    other = sandbox.adopt(sandbox.repo("other"))
    ours, theirs = default_agent(office), default_agent(other)

    assert ours.id != theirs.id and ours.name == theirs.name == "Builder"
    assert [agent.id for agent in team(other)] == [theirs.id] == [ensure_builder(other).id]
    assert find_agent(other, " builder ").id == theirs.id and model_of(theirs) == MODEL
    assert theirs.adapter_config["command"] == str(shim_path(other)) != str(shim_path(office))
    assert len(agents.list_agents(office.api, office.company_id)) == 2


def test_a_builder_without_a_login_refuses_work_until_there_is_one(company, sandbox):
    os.environ["PI_OFFLINE"] = "1"
    office = sandbox.adopt(sandbox.repo())
    assert model_of(default_agent(office)) == ""
    assert code_of(file_task, office, Draft(title="Now")) == "no-model"
    assert runs.list_runs(office.api, office.company_id) == []

    scripted = ScriptedModel()
    scripted.set_up_pi(Path.home())
    scripted.stop()
    readiness.require_ready(office, default_agent(office))
    assert model_of(default_agent(office)) == MODEL


def test_a_short_model_name_given_before_the_login_is_completed(company, sandbox):
    os.environ["PI_OFFLINE"] = "1"
    office = sandbox.adopt(sandbox.repo(), model=MODEL.partition("/")[2])
    scripted = ScriptedModel()
    scripted.set_up_pi(Path.home())
    scripted.stop()
    readiness.require_ready(office, default_agent(office))
    assert model_of(default_agent(office)) == MODEL


def test_an_agent_written_by_a_newer_office_is_not_taken_for_unmanaged(office):
    newer = {"office": {"version": 2, "project_id": office.project_id}}
    agents.update_agent(office.api, default_agent(office).id, {"metadata": newer})
    assert code_of(default_agent, office) == "newer-format"


def test_notes_that_link_out_of_the_repository_reach_no_model(office, sandbox):
    (sandbox.home / "private").write_text("private")
    (office.folder / ".harness/NOTES.md").unlink()
    (office.folder / ".harness/NOTES.md").symlink_to(sandbox.home / "private")
    assert "private" not in role_prompt(office.folder, "builder")
    assert code_of(set_notes, office.folder, "") == "bad-config"


def test_agents_are_added_and_changed_by_command(claude, office, sandbox):
    def agent(*words, **options):
        return sandbox.json("agent", *words, cwd=office.folder, **options)

    added = agent("add", "Critic", "--role", "Reviewer", "--harness", "claude", "--model", "sonnet")
    assert (added["role"], added["harness"], added["model"], added["problem"]) == (
        "reviewer",
        "claude",
        "sonnet",
        None,
    )
    assert find_agent(office, "Critic").adapter_config["engine"] == "cli"
    changed = agent("set", "critic", "--harness", "pi", "--model", "free-form", "--max-runs", "2")
    assert (changed["harness"], changed["model"], changed["runs_at_once"]) == ("pi", UNPRICED_MODEL, 2)
    assert MODEL in agent("set", "Builder", "--model", "scripted/codr", status=1)["message"]
    assert agent("pause", "Critic")["status"] == "paused" != agent("resume", "Critic")["status"]
    assert agent("models") == [MODEL, UNPRICED_MODEL]
    assert agent("login", status=1)["error"] == "no-terminal"
    assert [(each["name"], each["problem"]) for each in agent("list")] == [
        ("Builder", None),
        ("Critic", None),
    ]

    for name, code in (("CRITIC", "exists"), ("me", "bad-name"), (" ", "bad-name"), ("a\x1bb", "bad-name")):
        assert code_of(add_agent, office, name, "builder") == code
    assert code_of(add_agent, office, "New", "bilder") == "no-such-role"
    assert code_of(set_agent, office, default_agent(office), max_runs=0) == "bad-config"


def test_refusals_come_before_any_run_exists(harness_name, model, office):
    waiting = file_task(office, Draft(title="Later", assign="no"))
    held = file_task(office, Draft(title="Held", assign="no"))
    issues.update_issue(
        office.api, held.id, {"assigneeAgentId": default_agent(office).id, "status": "backlog"}
    )
    (office.folder / ".harness/roles").mkdir()
    (office.folder / ".harness/roles/builder.toml").write_text('contract = "x"\nskills = ["ours"]')

    assert code_of(file_task, office, Draft(title="Now")) == "skill-not-enabled"
    assert code_of(actions.assign, office, waiting, "yes") == "skill-not-enabled"
    assert code_of(actions.tell, office, held, "Go.") == "skill-not-enabled"
    (office.folder / ".harness/roles/builder.toml").write_text('contract = "x"\nskills = [".."]')
    assert code_of(file_task, office, Draft(title="Now")) == "skill-refused"
    assert runs.list_runs(office.api, office.company_id) == [] == model.requests


def test_roles_and_skills_by_command(office, sandbox):
    source = sandbox.home / ".claude/skills/release"
    source.mkdir(parents=True)
    (source / "SKILL.md").write_bytes(b"Tag it.\x1b\n")
    (office.folder / ".harness/roles").mkdir()
    (office.folder / ".harness/roles/shipper.toml").write_text('contract = "Ship."\nskills = ["release"]')

    def run(*words, **options):
        return sandbox.run(*words, cwd=office.folder, **options).stdout

    assert f"office skill add {source} --role" in run("skill", "list")
    assert "office skill enable release" in run("skill", "add", source)
    assert "shipper would be refused" in run("role", "list")
    assert (
        json.loads(run("--json", "role", "show", "shipper", "--prompt", status=1))["error"]
        == "skill-not-enabled"
    )
    run("skill", "enable", "release")
    assert run("role", "show", "shipper", "--prompt").endswith(
        'path="SKILL.md">\nTag it.\x1b\n</skill-file>\n'
    )
    assert "your skills in Claude Code: release" in run("role", "show", "builder")


def test_a_broken_command_is_found_and_mended(model, office):
    builder, shim = default_agent(office), shim_path(office)
    shim.write_text(shim.read_text().replace("office.launcher", "an.older.install"))
    assert readiness.command_problem(office, builder).code == "agent-command"
    readiness.require_ready(office, builder)
    listed = subprocess.run(
        [shim, "--list-models"], env={"HOME": "/nowhere"}, capture_output=True, check=True
    )
    assert (b"scripted  coder\n" in listed.stdout, listed.stderr) == (True, b"")

    builder = agents.update_agent(office.api, builder.id, {"adapterConfig": {"command": "pi"}})
    assert code_of(readiness.require_ready, office, builder) == "agent-command"
    readiness.repair_command(office, builder)
    assert readiness.command_problem(office, default_agent(office)) is None


def test_an_existing_agent_is_adopted_and_put_back(model, office, sandbox):
    def existing(name, adapter, config):
        body = {"name": name, "adapterType": adapter, "adapterConfig": config, "metadata": {"team": "web"}}
        return agents.create_agent(office.api, office.company_id, body)

    def agent(*words, **options):
        return sandbox.json("agent", *words, cwd=office.folder, **options)

    existing("Coder", "pi_local", {"model": MODEL, "env": {"GREETING": "hello"}})
    before = find_agent(office, "Coder")
    assert "NOTES.md" in " ".join(agent("list")[1]["lacks"])
    asked = sandbox.run("agent", "adopt", "Coder", cwd=office.folder, status=1)
    assert (
        f"command: (not set) -> {shim_path(office)}" in asked.stderr and find_agent(office, "Coder") == before
    )

    assert agent("adopt", "Coder", "--yes")["managed"]
    model.script(shell('echo "$GREETING"'), *finish({"a.txt": "a\n"}))
    assert (
        wait(office, file_task(office, Draft(title="Go", assign="Coder")).key, DEADLINE).state is State.READY
    )
    assert model.requests[-1].results[0].strip() == "hello"

    assert not agent("adopt", "Coder", "--undo", "--yes")["managed"]
    after = find_agent(office, "Coder")
    assert (after.adapter_config, after.metadata) == (before.adapter_config, before.metadata)
    assert code_of(plan_adoption, office, existing("Script", "process", {"command": "true"})) == "unmanaged"


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"error": "Pi returned no models. Run `pi --list-models`."}, "a warning hid its list"),
        (
            {"error": "Configured Pi model is unavailable: a/bb. Available models: x/y, a/b, ..."},
            "nearest: a/b.",
        ),
        ({"error_code": "setup_failed", "error": "no commit"}, "could not prepare the worktree. no commit"),
        ({"status": "interrupted"}, "Paperclip stopped during the run"),
        ({"error_code": "odd"}, "no cause but 'odd'"),
    ],
)
def test_a_run_with_an_empty_log_says_why_it_failed(tmp_path, fields, words):
    run = Run(id="r", agent_id="a", status="failed", created_at=now())
    assert words in explain(Store(tmp_path), msgspec.structs.replace(run, **fields))
