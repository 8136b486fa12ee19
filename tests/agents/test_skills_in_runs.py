"""A skill's files are in reach of the real harnesses, wherever a role is used."""

import json

import pytest

from office.agents.skill_edits import add_skill
from office.campaigns.campaign import load_campaign
from office.campaigns.runner import run_campaign
from office.config.project import set_value
from tests.support import reviews, runs
from tests.support.campaigns import campaign_file
from tests.support.confined import confine
from tests.support.model import call, close, say
from tests.support.plans import propose, step
from tests.support.skills import GUIDE, SCRIPT_SAYS, folder_in, reads_ports, runs_script, tides
from tests.support.tasks import change


@pytest.mark.parametrize("box", ["none", "bubblewrap", pytest.param("landlock", marks=pytest.mark.full)])
def test_one_command_adds_a_skill_whose_script_an_agent_runs(harness_name, model, office, sandbox, box):
    confine(office, box)
    sandbox.run("skill", "add", tides(sandbox.home), "--role", "builder", cwd=office.folder)
    model.script(runs_script, close(), say("It is high water."))

    task = runs.rest(office, runs.start(office))

    last, record = model.requests[-1], runs.record_of(office, task)
    assert SCRIPT_SAYS in last.results[0]
    assert GUIDE in last.system and "Saltmouth" not in last.system
    assert (record.failure, record.sandbox) == (None, box)
    on_disk = {file.path for file in record.manifest.files if not file.in_prompt}
    assert on_disk == {"Sea chart.bin", "references/ports.md", "scripts/table.sh"}
    assert "Workspace Ready" not in json.dumps(last.body)


def test_the_planner_and_the_reviewer_read_a_reference_without_a_shell(harness_name, model, office, sandbox):
    confine(office, "bubblewrap")
    set_value(office.folder, "gate.reviewer", "role")
    for role in ("planner", "reviewer"):
        add_skill(office.folder, tides(sandbox.home), role)

    model.script(reads_ports, *propose(step("harbour")))
    plan = sandbox.json("plan", "new", "Build a harbour", cwd=office.folder)
    sandbox.run("task", "wait", plan["key"], cwd=office.folder, status=None)
    assert "Saltmouth" in model.requests[-1].results[0]

    model.answer(
        reviews.is_review, lambda request: reviews.reply(request) if request.results else reads_ports
    )
    task = change(office, "Add a pier", {"pier.py": "length = 1\n"})
    assert sandbox.json("review", task.key, cwd=office.folder)["verdict"] == "clean"
    assert reviews.is_role(model.requests[-1]) and "Saltmouth" in model.requests[-1].results[0]


@pytest.mark.parametrize("shell", [False, pytest.param(True, marks=pytest.mark.full)])
def test_a_campaigns_arm_has_its_roles_files_and_a_changed_file_makes_another_arm(
    model, office, sandbox, shell
):
    def read_file(path):
        return lambda request: call("mcp__office__read_file", path=f"{folder_in(request.system)}/{path}")

    confine(office, "bubblewrap")
    skill = add_skill(office.folder, tides(sandbox.home), "builder").skill
    arms = '[arms.plain]\n[arms.skilled]\nrole = "builder"\n'
    path = campaign_file(
        sandbox.root, '["relay-code"]', f"shell = {str(shell).lower()}\nepochs = 1", arms=arms
    )
    steps = (
        (reads_ports, runs_script)
        if shell
        else (read_file("references/ports.md"), read_file("../../prompt.md"))
    )
    model.script(*steps, when=lambda request: GUIDE in request.system)

    run_campaign(campaign := load_campaign(path, office.folder))

    results = [request.results for request in model.requests if GUIDE in request.system][-1]
    assert "Saltmouth" in results[0] and (SCRIPT_SAYS if shell else "is not among") in results[1]
    before = campaign.arms["skilled"].set_up
    assert load_campaign(path, office.folder).arms["skilled"].set_up == before
    (skill.folder / "scripts/table.sh").write_text("echo low water")
    assert load_campaign(path, office.folder).arms["skilled"].set_up != before
