"""The roles and skills tabs."""

import re

from office.agents.bundle import role_status
from office.agents.roles import load_role
from office.agents.skills import list_skills
from tests.support.panes import open_pane, unreachable
from tests.support.skills import Project, tides


async def test_skills_are_added_replaced_given_switched_and_removed(office, sandbox):
    folder, mine = office.folder, Project(sandbox.home / "my skills")
    tides(mine.folder)
    Project(sandbox.home).put(".claude/skills/release/SKILL.md", "Tag [b]it.")
    async with open_pane("agents", folder) as pane:
        await pane.press("(")
        await pane.see(re.compile("release +○ not added"))
        await pane.press("d")
        await pane.see("commit-messages comes with office.")
        await pane.press("a")
        await pane.type("~/my")
        await pane.press("enter")
        await pane.see("No skill was found", "does not exist")
        await pane.press("enter", "end")
        await pane.type("\\ skills")
        await pane.press("enter")
        await pane.see("Which role gets tides?")
        await pane.press("enter")
        await pane.see("Added 1 of 1 skill", "skills_on_disk, because it has", "left out: .DS_Store")
        await pane.press("escape")
        await pane.see(re.compile("tides +✓ enabled +project +builder"), "3 more files")
        assert load_role(folder, "builder").skills_on_disk == ("tides",)

        mine.put("tides/SKILL.md", "Newer.")
        await pane.press("a")
        await pane.paste(str(mine.folder))
        await pane.press("enter")
        await pane.see("Which role gets tides?")
        await pane.press("enter")
        await pane.see("Replace 1 skill?")
        await pane.press("y")
        await pane.see("the one before it is kept")
        await pane.press("escape")
        await pane.see("Newer.")

        await pane.press("e")
        await pane.see("Runs of builder are then refused")
        await pane.press("y")
        await pane.see(re.compile("tides +‖ not enabled"))
        await pane.press("d")
        await pane.see("Remove the skill tides?")
        await pane.press("y")
        await pane.gone(re.compile("tides +‖"))
        assert "tides" not in list_skills(folder) and role_status(folder, "builder").error == ""

        await pane.press("G")
        await pane.see("Tag [b]it.")
        await pane.press("o")
        await pane.see("The roles with release")
        await pane.type("reviewer")
        await pane.press("enter")
        await pane.see("added release to reviewer")
        assert load_role(folder, "reviewer").skills == ("finding-faults", "release")


async def test_a_role_is_made_changed_read_and_removed(office):
    async def choose(title, typed):
        await pane.see(title)
        await pane.type(typed)
        await pane.press("enter")

    async with open_pane("agents", office) as pane:
        await pane.press(")", ")")
        await pane.see(re.compile("builder +✓ ready"), "agents   Builder")
        await pane.press("a")
        await choose("The new role's name", "db")
        await choose("Which role does db extend?", "")
        await choose("It follows the contract of builder", "Roll back.")
        await pane.see("extends  builder")
        await pane.press("s")
        await choose("The skills of db", "small")
        await pane.see("db no longer has small-changes.")
        await pane.press("L")
        await choose("Which list of db?", "on_disk")
        await choose("The skills_on_disk of db", "finding-faults")
        await pane.see("on disk  finding-faults")
        await pane.press("o")
        await choose("Which role does db extend?", "no role")
        await pane.see("contract Roll back.")
        await pane.press("e")
        await pane.see("The contract of db")
        await pane.press("end")
        await choose("What its agents are told.", " Always.")
        await pane.see("contract Roll back. Always.")
        await pane.press("enter")
        await pane.see("The prompt of db", '<skill-file skill="finding-faults"')
        await pane.press("slash", "G", "escape", "d")
        await pane.see("Remove the role db?")
        await pane.press("y")
        await pane.see("The role db is removed.")
        assert not (office.folder / ".harness/roles/db.toml").exists()


async def test_roles_are_changed_while_the_server_is_down(office):
    with unreachable():
        async with open_pane("agents", office) as pane:
            await pane.see("not known")
            await pane.press(")", ")")
            await pane.see(re.compile("builder +✓ ready"))
            await pane.press("o")
            await pane.see("Which role does builder extend?")
            await pane.type("no role")
            await pane.press("enter")
            await pane.see("The contract of builder")
            await pane.press("enter")
            await pane.see("The role builder is saved.")
    role = load_role(office.folder, "builder")
    assert role.contract.startswith("You are a software engineer") and (role.extends, role.skills) == ("", ())
