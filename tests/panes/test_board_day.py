"""A day on Board: many tasks at once, coming back, and ending it."""

import re
from datetime import timedelta

from office.base.clock import now
from office.config import settings
from office.config.check import set_check
from office.costs.ledger import record_review
from office.status.absence import note_look
from office.tasks.chosen import choose, chosen
from office.tasks.filing import Draft, file_task
from office.tasks.lookup import get_task
from tests.support.model import hang, shell, write
from tests.support.panes import WIDE, open_pane, row
from tests.support.spending import used
from tests.support.tasks import change, merge, unassigned
from tests.support.terminal import tmux


async def test_marked_tasks_are_assigned_and_cancelled_and_the_cursor_stays_in_its_list(office, sandbox):
    tasks = [unassigned(office, f"Job {number}") for number in range(5)]
    choose(office, tasks[0].id)
    async with open_pane("board", office) as pane:
        await pane.see(f"▌ {tasks[0].key}")
        await pane.press("A", "down", "enter")
        await pane.see(row(tasks[0], "by hand"), f"▌ {tasks[1].key}")
        await pane.press("space", "space", "A")
        await pane.see("Assign 2 tasks")
        await pane.press("down", "enter")
        await pane.see("In progress  3", f"▌ {tasks[3].key}")

        await pane.press("/")
        await pane.type("not assigned job 3")
        await pane.press("enter")
        await pane.see(re.compile(r"Todo  [12]\b"))
        assert not pane.shows("In progress")
        sandbox.run("task", "new", "Another", "--assign", "no", cwd=office.folder)
        await pane.until(lambda: len(pane.app.snapshot.tasks) == 6)
        assert chosen(office) == tasks[3].id and pane.app.tasks.filter_text

        await pane.press("escape", "*")
        await pane.see("3 marked")
        await pane.press("escape")
        await pane.gone("marked")
        await pane.press("*", "c")
        await pane.see("Cancel 3 tasks?")
        await pane.press("y")
        await pane.see("Cancelled 3 tasks.", "Done  3")


async def test_a_filter_counts_what_it_shows(office):
    for title in ("Apples", "Pears", "Plums"):
        unassigned(office, title)
    async with open_pane("board", office) as pane:
        await pane.see("Todo  3")
        await pane.press("/")
        await pane.type("not assigned pears")
        await pane.see("Todo  1", "Pears")


async def test_a_running_task_shows_what_it_does_has_changed_and_has_cost(model, office, tmp_path):
    go, thinking = tmp_path / "go", hang()
    waiting = shell(f"until [ -e {go} ]; do sleep 0.05; done")
    model.script(write({"new.txt": "1\n2\n3\n", "README.md": "other\n"}), waiting, thinking)
    task = file_task(office, Draft(title="Work"))
    async with open_pane("board", office) as pane:
        await pane.see(row(task, "running", "Work", "bash: until", "+4 -1", "$0.0"))
        go.touch()
        await pane.see(row(task, "thinking", "+4 -1"))


async def test_coming_back_says_what_happened_marks_it_and_leads_to_the_timeline(office):
    set_check(office.folder, "test ! -e bad")
    old = unassigned(office, "Old")
    note_look(office, now() - timedelta(hours=1))
    good, bad = change(office, "Good", {"good": "\n"}), change(office, "Bad", {"bad": "\n"})
    merge(office, good.key)
    record_review(office, good.id, "ocr", used(0.25))
    choose(office, old.id)
    async with open_pane("board", office, WIDE) as pane:
        await pane.see("Since ", "$0.25 spent", f"1 landed {good.key} · 1 failed {bad.key}", f"•{bad.key}")
        await pane.press("g")
        await pane.see(f"▌ {bad.key}", f"•{good.key}")
        await pane.press("E")
        await pane.see("Timeline", row(good, "merged into main"))
        await pane.click_on("merged into main")
        await pane.press("enter")
        await pane.see(re.compile(rf"▌.{good.key}"))
        await pane.press("escape")
        await pane.gone("Since ")
        assert not pane.shows("•")
    async with open_pane("board", office) as pane:
        await pane.settled()
        assert not pane.shows("Since ")


async def test_a_task_without_code_is_accepted_and_what_waited_starts(office):
    research = file_task(office, Draft(title="Find out", assign="me"))
    after = file_task(office, Draft(title="Build on it", blockers=(research.key,), assign="me"))
    choose(office, research.id)
    async with open_pane("board", office) as pane:
        await pane.see(f"▌ {research.key}")
        (research.worktree / "notes").write_text("found\n")
        await pane.press("d", "y")
        await pane.see("That did not work", "has uncommitted files: notes")
        (research.worktree / "notes").unlink()
        await pane.press("d")  # A key of the pane works from the error too.
        await pane.see(f"Accept {research.key} as finished?", f"{after.key} will no longer wait")
        await pane.press("y")
        await pane.see(row(research, "closed"), row(after, "by hand"))
    assert get_task(office, research.key).status == "done"


async def test_the_base_is_pushed_after_a_look_at_what_will_go(office, sandbox):
    remote = sandbox.root / "remote.git"
    sandbox.git(sandbox.root, "init", "-q", "--bare", "-b", "main", remote)
    sandbox.git(office.folder, "remote", "add", "origin", remote)
    sandbox.git(office.folder, "push", "-qu", "origin", "main")
    task = change(office, "Add one", {"one": "1\n"})
    landed = merge(office, task.key).commit
    async with open_pane("board", office) as pane:
        await pane.see("1 ahead", "P Push")
        await pane.press("P")
        await pane.see("Push 1 commit of main to origin/main?", f"({task.key})", f"{landed[:7]} Add one")
        sandbox.commit(office.folder, {"later": "\n"})
        await pane.press("y")
        await pane.see("pushed 1 commit")
        assert sandbox.git(remote, "rev-parse", "main") == landed
        await pane.see("1 ahead")
        sandbox.git(office.folder, "push", "-q")
        await pane.see("main vs origin/main: in step")


async def test_a_key_that_the_user_has_mapped_goes_before_a_new_default(office):
    settings.save_value(("keys", "board.cancel"), "x")
    task = unassigned(office, "Unwanted")
    async with open_pane("board", office) as pane:
        await pane.see("Unwanted")
        await pane.press("x")
        await pane.see(f"Cancel {task.key}?")


def test_one_key_goes_round_what_needs_the_person_in_every_project(office, sandbox, terminal):
    other = sandbox.adopt(sandbox.repo("shop"))
    first, second = (change(office, name, {name: "\n"}) for name in ("First", "Second"))
    away = change(other, "Elsewhere", {"a": "\n"})
    unassigned(other, "Not this one")
    for task, spender in ((first, office), (away, other)):
        record_review(spender, task.id, "ocr", used(1.5))
    choose(office, first.id)
    sandbox.run(office.folder)
    terminal.attach("app")
    terminal.wait_for("2 need you", f"▌ {first.key}")
    terminal.press("!")
    terminal.wait_for(f"▌ {second.key}")
    terminal.press("!")
    terminal.wait_for(f"▌ {away.key}")
    assert (terminal.session(), terminal.pane()) == ("shop", "board")

    terminal.press("u")
    terminal.wait_for("Syncing did not work")
    terminal.press("c")
    terminal.wait_until(lambda: "has no upstream" in tmux("show-buffer", check=False), "the copy")
    terminal.press("Enter", "S")
    terminal.wait_for("today, in all: $3.00")
    terminal.press("Escape", "6")
    terminal.wait_for("today $1.50   today in all 2 projects $3.00")
