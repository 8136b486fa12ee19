import re

from office.agents.membership import membership
from office.agents.team import find_agent, model_of, runs_at_once, thinking_of
from office.paperclip.agents import create_agent
from tests.support.model import UNPRICED_MODEL
from tests.support.panes import WIDE, open_pane


async def test_agents_are_paused_capped_added_and_given_a_model_and_a_role(model, office, sandbox):
    model.set_up_pi(sandbox.home, thinks=True)
    async with open_pane("agents", office) as pane:
        await pane.see(re.compile(r"Builder +○ idle"), "of 64.0 KiB")
        await pane.press("enter")
        await pane.see("There is no run yet.")
        await pane.press("p")
        await pane.see("‖ paused")
        assert find_agent(office, "Builder").status == "paused"
        await pane.press("p")
        await pane.see("○ idle")

        await pane.press("c", "0", "enter")
        await pane.see("Give a number from 1 to 50.")
        await pane.press("backspace", "2", "enter")
        await pane.see("0/2")
        await pane.press("M")
        await pane.see("The thinking level of Builder", "minimal")
        await pane.type("high")
        await pane.press("enter")
        await pane.see("is high from its next run on", "thinking high")
        await pane.press("m")
        await pane.see("The model of Builder", UNPRICED_MODEL)
        await pane.type("free")
        await pane.press("enter")
        await pane.see(f"{UNPRICED_MODEL}, on pi")
        await pane.press("M")
        await pane.see(f"{UNPRICED_MODEL} has no levels of thinking.")
        await pane.press("escape")
        builder = find_agent(office, "Builder")
        assert thinking_of(builder) == ""
        assert (runs_at_once(builder), model_of(builder)) == (2, UNPRICED_MODEL)

        await pane.press("a")
        await pane.type("builder")
        await pane.press("enter")
        await pane.see("The new agent's name", "There is an agent builder already.")
        await pane.press("ctrl+u")
        await pane.type("[b]Checker")
        await pane.press("enter")
        await pane.see("The role of [b]Checker")
        await pane.press("enter")
        await pane.see("The model of [b]Checker")
        await pane.press("enter")
        await pane.click_on(" [b]Checker  ")
        await pane.press("o")
        await pane.see("The role of [b]Checker")
        await pane.type("reviewer")
        await pane.press("enter")
        await pane.see("now has the role reviewer")
        assert membership(find_agent(office, "[b]Checker")).role == "reviewer"


async def test_a_refused_role_and_an_unmanaged_agent_say_what_is_wrong(model, office, sandbox):
    files = {
        ".harness/skills/big/SKILL.md": "word " * 14_000,
        ".harness/roles/builder.toml": 'version = 1\ncontract = "Build."\nskills = ["big"]\n',
    }
    sandbox.commit(office.folder, files)
    sandbox.run("skill", "enable", "big", "--yes", cwd=office.folder, status=None)
    body = {"name": "Legacy", "adapterType": "pi_local", "adapterConfig": {"model": "scripted/coder"}}
    create_agent(office.api, office.company_id, body)
    async with open_pane("agents", office, WIDE) as pane:
        await pane.see("the role builder would be refused", "68.4 KiB of 64.0 KiB", "✗ cannot run")
        await pane.press("A")
        await pane.see("Builder is office's own.")
        await pane.press("j")
        await pane.see(re.compile("Legacy .* unmanaged"), "NOTES.md", "a budget that stops it")
        await pane.press("A")
        await pane.see("Adopt Legacy?", "command: (not set) ->")
        await pane.press("y")
        await pane.see(re.compile("Legacy .* builder"))
        await pane.press("A")
        await pane.see("Release Legacy?")
        await pane.press("y")
        await pane.see(re.compile("Legacy .* unmanaged"))
        assert "command" not in find_agent(office, "Legacy").adapter_config
