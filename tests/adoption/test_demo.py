from pathlib import Path

from office.adoption.demo import demo_folder
from office.paperclip import agents, projects
from office.records.offices import all_bindings
from office.session.listing import find_session


def test_the_demo_meets_the_real_gate_and_leaves_nothing_behind(sandbox, company, api):
    (sandbox.home / ".gitconfig").write_text("[commit]\ngpgSign = true\n")  # And no identity.

    demo = sandbox.json("demo")

    folder = Path(demo["folder"])
    lands, fails, conflicts = demo["tasks"]
    assert all(
        task["title"].startswith("Prepared") and "no agent" in task["description"] for task in demo["tasks"]
    )
    assert len(demo["panes"]) == 8 and sandbox.git(folder, "status", "--short") == ""
    states = [sandbox.json("task", "wait", task["key"], cwd=folder)["state"] for task in demo["tasks"]]
    assert states == ["ready to merge", "check failed", "conflicts"]
    plan = sandbox.json("plan", "show", demo["plan"]["key"], cwd=folder)
    assert (plan["state"], [step["key"] for step in plan["steps"]]) == ("plan ready", [None] * 5)
    assert sandbox.json("plan", "start", plan["key"], cwd=folder, status=1)["error"] == "no-model"
    race = sandbox.json("task", "wait", demo["race"]["key"], cwd=folder)
    assert race["state"] == "pick one" and "fails the tests of" in race["reason"]
    sandbox.run("close", "--yes", cwd=folder)
    assert sandbox.json("merge", lands["key"], "--yes", cwd=folder)["check"] == "passed"
    assert (folder / "farewell.sh").exists()
    assert sandbox.json("merge", fails["key"], "--yes", cwd=folder, status=1)["error"] == "check-failed"
    assert sandbox.json("merge", conflicts["key"], "--yes", cwd=folder, status=1)["error"] == "conflict"
    assert sandbox.json("race", "pick", race["key"], "me", cwd=folder, status=1)["error"] == "ambiguous"
    assert sandbox.json("race", "show", lands["key"], cwd=folder, status=1)["error"] == "not-a-race"
    reviewed = sandbox.run("race", "review", race["key"], cwd=folder).stdout
    assert reviewed.count("unavailable") == 2 and reviewed.count("not read") == 1
    picked = sandbox.json("race", "pick", race["key"], cwd=folder)
    assert picked["merged"] and [each["state"] for each in picked["attempts"]] == ["merged", "gone", "gone"]
    assert "greet.sh" in (folder / "shout.sh").read_text()

    again = sandbox.json("demo")
    assert again["project"] == {**demo["project"], "created": False} and again["tasks"][0]["merged"]
    assert sandbox.json("demo", "--remove", status=1)["error"] == "needs-confirmation"

    fresh = sandbox.json("demo", "--reset", "--yes")
    assert not fresh["tasks"][0]["merged"] and not (folder / "farewell.sh").exists()
    assert [each["id"] for each in api.get(f"/companies/{company.id}/projects")] == [fresh["project"]["id"]]

    assert sandbox.json("demo", "--remove", "--yes") == {"removed": True}
    assert not projects.list_projects(api, company.id)
    assert all(agent.status == "terminated" for agent in agents.list_agents(api, company.id))
    assert not (demo_folder().exists() or all_bindings() or find_session(folder))
    assert not Path(fresh["tasks"][0]["worktree"]).exists()
    assert sandbox.json("demo", "--remove") == {"removed": False}
