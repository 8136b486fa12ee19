"""The keys for what a run changed beyond its worktree."""

import re

from office.landing import run_watch
from office.landing.catch_up import catch_up
from office.tasks.chosen import choose
from office.tasks.lookup import get_task, list_tasks
from tests.support.panes import open_pane
from tests.support.tasks import change
from tests.support.watched import sh


def after_a_run_of(office, script):
    task = change(office, "Add a status", {"STATUS.md": "ok\n"})
    run_watch.begin(office, "run", task.id, task.key, task.worktree)
    sh(task.worktree, script)
    run_watch.end(office, "run")
    catch_up(office, list_tasks(office))
    return task


async def test_work_shows_what_bypassed_the_gate_and_puts_the_base_back(office):
    before = office.repo.tip("main")
    task = after_a_run_of(office, "git update-ref refs/heads/main HEAD")
    choose(office, task.id)
    async with open_pane("work", office) as pane:
        await pane.see("bypassed the gate", "STATUS.md", "puts the base back")
        await pane.press("u")
        await pane.see("Put the base back", "Keep it as it is")
        await pane.press("enter")
        await pane.see("its landing was taken back")
    assert office.repo.tip("main") == before


async def test_repair_puts_back_or_keeps(model, office):
    task = after_a_run_of(office, "git update-ref refs/heads/main HEAD; git config core.editor ed")
    async with open_pane("repair", office) as pane:
        await pane.click_on("Your git config changed")
        await pane.press("f")
        await pane.see("Put it back")
        await pane.press("enter")
        await pane.see("Fixed changed config.")
        await pane.click_on(f"bypass by {task.key}")
        await pane.press("f")
        await pane.see("Keep it as it is")
        await pane.press("down", "enter")
        await pane.see(re.compile(r"Repair +app +\d+ warn"))  # Nothing fails any more.
    assert (office.repo.setting("core.editor"), get_task(office, task.key).merged) == (None, True)
