import re

from office.tasks.chosen import chosen
from office.tasks.filing import Draft, file_task
from office.tasks.lookup import get_task
from tests.support.model import fail, finish, hang, say, shell
from tests.support.panes import WIDE, open_pane


async def test_a_run_is_followed_searched_and_read_raw(model, office):
    waiting = hang()
    model.script(shell("echo '[b]seen[/x]' $((6 * 7)); exit 3"), waiting, *finish({"a.txt": "a\n"}))
    task = file_task(office, Draft(title="Look around"))
    async with open_pane("agents", office, WIDE) as pane:
        await pane.see(
            re.compile(rf"Builder +● running +builder +pi scripted/coder +1/5 +{task.key} thinking")
        )
        await pane.press("enter")
        await pane.see(
            re.compile(r"bash +echo '\[b\]seen"), re.compile(r"failed +│ \[b\]seen\[/x\] 42"), " following"
        )
        assert chosen(office) == task.id
        await pane.press("/")
        await pane.type("] 42")
        await pane.press("enter")
        await pane.see("not following")
        waiting.release()
        await pane.see("✓ succeeded", "3,000 in, 300 out", "$0.0135")
        assert pane.app.log_view.view.current.text == "[b]seen[/x] 42"
        await pane.press("escape", "G")
        await pane.see(re.compile("agent +Finished."))
        await pane.press("[")
        assert pane.app.log_view.view.current.text == "Finished."
        await pane.press("w")
        await pane.see("Raw log", '"type":')
        await pane.press("escape")
        await pane.see(re.compile(rf"succeeded +{task.key} +Look around +Builder .* 3,300 +\$0.0135"))
        await pane.see(
            re.compile(r"the role builder, prompt sha256 \w{12}"), re.compile(r"skills +\w{12}  \S+/SKILL.md")
        )
        await pane.press("x")
        await pane.see("This run has ended.")


async def test_a_run_is_interrupted_stopped_explained_and_retried(model, office):
    first, second = hang(), hang()
    model.script(first, say("Too late."))
    model.script(second, when="Use tabs")
    task = file_task(office, Draft(title="Indent it"))
    async with open_pane("agents", office) as pane:
        await pane.until(first.reached.is_set)
        await pane.see("● running")
        await pane.press("i")
        await pane.type("Use tabs")
        await pane.press("enter")
        await pane.see("in a new run")
        await pane.until(second.reached.is_set)
        await pane.see("● running", "in 2 runs")
        await pane.press("x")
        await pane.see(f"Stop the run of {task.key}?")
        await pane.press("y")
        await pane.see("is stopped.")
        await pane.see("○ idle")
        assert [run.status for run in get_task(office, task.key).runs] == ["cancelled", "cancelled"]

        model.script(fail(401, message="bad key"))
        await pane.see("T Retry")
        await pane.press("T")
        await pane.see("The provider refused the login or the key")
        await pane.press("enter")
        await pane.see("✗ failed", "office agent login")

        model.script(*finish({"a.txt": "\tindented\n"}))
        await pane.until(lambda: pane.app.task_in_hand.stranded)
        await pane.press("escape", "ctrl+r")
        await pane.see("Retry 1 task?")
        await pane.press("y")
        await pane.see("✓ succeeded")
        assert get_task(office, task.key).has_commits
