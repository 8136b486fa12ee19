from office.agents.skills import set_enabled
from office.paperclip.agents import create_agent
from office.tasks.filing import Draft, file_task
from office.tasks.state import State
from tests.support.model import finish, hang, shell
from tests.support.panes import SMALL, WIDE, open_pane, unreachable
from tests.support.tasks import shown
from tests.support.waiting import wait_for

ROLE = {
    ".harness/roles/builder.toml": 'version = 1\ncontract = "Build."\nskills = ["style"]\n',
    ".harness/skills/style/SKILL.md": "Keep it short.\n",
}


async def assert_looks(office, snapshot, name, *texts):
    for size, label in ((SMALL, "80x24"), (WIDE, "200x50")):
        async with open_pane("agents", office, size) as pane:
            await pane.see(*texts)
            agents = await pane.picture()
            await pane.press(")")
            assert f"{agents}\n\n{await pane.picture()}" == snapshot(name=f"{name}-{label}")


async def test_looks(model, office, sandbox, steady, snapshot):
    sandbox.commit(office.folder, ROLE)
    set_enabled(office.folder, "style", True)
    await assert_looks(office, snapshot, "empty", "○ idle", "● live")
    with unreachable():
        await assert_looks(office, snapshot, "unreachable", "not known")

    create_agent(office.api, office.company_id, {"name": "Legacy", "adapterType": "process"})
    waiting = hang()
    model.script(*finish({"STATUS.md": "ok\n"}), when="Add a status")
    model.script(shell("ls"), waiting, when="Fix list")
    done = file_task(office, Draft(title="Add a status"))
    wait_for(lambda: shown(office, done.key).state is State.READY, "the first task")
    file_task(office, Draft(title="Fix list[int] in [/src] 日本語"))
    wait_for(waiting.reached.is_set, "the second run")
    await assert_looks(office, snapshot, "full", "thinking", "3,000 in", "○ idle", "● live")
