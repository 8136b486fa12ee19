"""Board's keys, against the real Paperclip."""

import re

from office.base.clock import now
from office.config.check import set_check
from office.keeper import life
from office.status.absence import note_look
from office.tasks import actions
from office.tasks.chosen import choose, chosen
from office.tasks.filing import Draft, file_task
from office.tasks.lookup import get_task
from tests.support.model import ask, fail, finish, hang, say
from tests.support.panes import WIDE, both_sizes, open_pane, row, unreachable
from tests.support.tasks import change, shown, unassigned
from tests.support.waiting import wait_for


async def test_a_task_is_edited_noted_prioritised_searched_and_cancelled(office):
    other = unassigned(office, "Another task")
    description = 'printf("a\\n") in C:\\new ' + "long " * 400 + "end"
    task = unassigned(office, "Fix [/src/x] \x1b]0;t\x07", description=description)
    async with open_pane("board", office, WIDE) as pane:
        await pane.see(f"▌ {task.key}", "Fix [/src/x] ␛]0;t␇", 'printf("a\\n") in C:\\new', "Enter shows all")
        await pane.press("enter")
        await pane.see("long end")
        await pane.press("escape", "t")
        await pane.see(f"{task.key} is not with an agent.")

        for field, typed in (
            ("title", " now"),
            ("description", "!"),
            ("verify", "true"),
            ("blockers", "NO-1"),
        ):
            await pane.press("e")
            await pane.see(f"Edit {task.key}")
            await pane.type(field)
            await pane.press("enter")
            await pane.type(typed)
            await pane.press("enter")
            await pane.see("has no task 'NO-1'" if field == "blockers" else f"Saved the {field}")
        await pane.press("ctrl+u")
        await pane.type(other.key)
        await pane.press("enter")
        await pane.see(f"{other.key} ◌ not merged yet")
        edited = get_task(office, task.key)
        assert (edited.title, edited.description, edited.verify) == (
            f"{task.title} now",
            f"{description}!",
            "true",
        )

        await pane.press("N")
        await pane.type("remember")
        await pane.press("enter")
        await pane.see("me (note)", "remember")
        await pane.press("p", "up", "enter")
        await pane.see(row(task, "▲ Fix"), "high priority")
        await pane.press("s")
        await pane.type("Another")
        await pane.press("enter")
        await pane.see("Tasks that mention “Another”", "Todo 1", f"▌ {other.key}")
        await pane.press("escape")
        await pane.see(row(task, "Fix"))

        await pane.press("c")
        await pane.see(f"Cancel {other.key}?")
        choose(office, task.id)
        await pane.until(lambda: pane.app.task_in_hand.id == task.id)
        await pane.press("y")
        await pane.see("Done", row(other, "gone"), row(task, "blocker gone"))
        await pane.press("a")
        await pane.see("start anyway", "cancel it too")
        await pane.press("enter")
        await pane.see(row(task, "not assigned"))
        await pane.until(lambda: pane.app.jobs.idle)  # Its message would replace the next one.
        await pane.press("j", "c")
        await pane.see(f"{other.key} is cancelled already.")
        await pane.until(lambda: chosen(office) == other.id)


async def test_without_a_model_assigning_offers_me_and_a_conflict_shows_before_any_merge(office, sandbox):
    task = unassigned(office, "Reword the README")
    async with open_pane("board", office) as pane:
        await pane.see(row(task, "todo", "not assigned"), "no check configured")
        await pane.press("A", "enter")
        await pane.see("No run was started", "sign in", "do it by hand")
        await pane.press("enter")  # There is no terminal here to sign in on.
        await pane.see("The sign-in did not finish.")
        await pane.press("A", "enter")
        await pane.see("No run was started")
        await pane.press("down", "enter")
        await pane.see(row(task, "by hand"), "status: in progress")
        task = get_task(office, task.key)
        assert not task.runs
        sandbox.commit(task.worktree, {"README.md": "# mine\n"})
        await pane.see("Needs you", row(task, "ready to merge"), "1 commit · 1 file · +1 -1")
        sandbox.commit(office.folder, {"README.md": "# theirs\n"})
        set_check(office.folder, "true")
        await pane.see(row(task, "conflicts"), "with main in README.md")
        await pane.gone("no check configured")


async def test_board_recognises_a_merge_made_by_hand_and_releases_what_waited(office, sandbox):
    first = change(office, "First", {"one.txt": "1\n"})
    second = file_task(office, Draft(title="Second", blockers=(first.key,), assign="me"))
    async with open_pane("board", office) as pane:
        await pane.see(row(second, f"waits for {first.key}"))
        await pane.see("me, once it can start")
        await pane.press("/", "w", "a", "i", "t", "enter")
        sandbox.git(office.folder, "merge", "--ff-only", first.branch)
        await pane.see(row(second, "by hand"))  # It stays under the cursor, though it no longer fits.
        await pane.press("escape")
        await pane.see(row(first, "merged"), row(second, "by hand"))
    assert (get_task(office, second.key).worktree / "one.txt").exists()


async def test_board_shows_how_the_base_stands_to_its_upstream_and_one_key_syncs(office, sandbox):
    remote, clone = sandbox.root / "remote.git", sandbox.root / "clone"
    sandbox.git(sandbox.root, "init", "-q", "--bare", "-b", "main", remote)
    sandbox.git(office.folder, "remote", "add", "origin", remote)
    sandbox.git(office.folder, "push", "-qu", "origin", "main")
    sandbox.git(sandbox.root, "clone", "-q", remote, clone)
    theirs = sandbox.commit(clone, {"theirs.txt": "new\n"})
    sandbox.git(clone, "push", "-q")
    async with open_pane("board", office) as pane:
        await pane.see("main vs origin/main: 1 behind")
        await pane.press("u")
        await pane.see("main moved up to origin/main", "main vs origin/main: in step")
        assert sandbox.git(office.folder, "rev-parse", "main") == theirs
        remote.rename(sandbox.root / "away")
        await pane.press("u")
        await pane.see("Enter Close")
        await pane.press("enter")
        await pane.see("in step (offline")


async def test_an_agents_task_is_assigned_answered_told_and_taken_by_hand(model, office):
    thinking = hang()
    model.script(thinking, ask("Which colour?", "red", "blue"), say("Asked."))
    task = unassigned(office, "Paint it")
    async with open_pane("board", office, WIDE) as pane:
        await pane.see(row(task, "todo"))
        await pane.press("A", "enter")
        await pane.see(row(task, "running", "thinking", "Builder"), "1 running")
        thinking.release()
        await pane.see(row(task, "question"), "Which colour?", "1 needs you")

        model.script(*finish({"colour.txt": "blue\n"}))
        await pane.press("a")
        await pane.type("blu")
        await pane.press("enter")
        await pane.see(row(task, "ready to merge"), "status: done", "colour.txt", "succeeded", "$0.0")
        await pane.see("Which colour? (red / blue)", re.compile(r"me  [\d:]+.*\n.*│ blue "))
        assert "blue" in model.requests[-1].prompt

        model.script(again := hang())
        await pane.press("t")
        await pane.type("darker")
        await pane.press("enter")
        await pane.until(again.reached.is_set)
        assert "darker" in model.requests[-1].prompt
        await pane.see(row(task, "running"))
        await pane.until(lambda: pane.app.jobs.idle)  # Its message would replace the next one.
        await pane.press("h")
        await pane.see("The run of Builder is stopped.")
        await pane.press("y")
        await pane.see(f"{task.key} is yours")
    assert not get_task(office, task.key).live_run


async def test_failed_tasks_say_why_and_are_retried_one_by_one_or_all_at_once(model, office):
    model.script(fail(401, message="bad key"))
    tasks = []
    async with open_pane("board", office, WIDE) as pane:
        for number in (1, 2):
            tasks.append(task := file_task(office, Draft(title=f"Task {number}")))
            await pane.see(row(task, "failed"), f"▌ {task.key}", "401")
        model.script(*finish({"done.txt": "yes\n"}))
        await pane.press("T")
        await pane.see(row(tasks[1], "ready to merge"))
        await pane.press("ctrl+r")
        await pane.see("Retry 1 task?")
        await pane.press("y")
        await pane.see(row(tasks[0], "ready to merge"))
        await pane.until(lambda: pane.app.jobs.idle)  # Its message would replace the next one.
        await pane.press("ctrl+r")
        await pane.see("No task has a failed run.")


async def test_an_approval_is_given_or_refused_with_a_reason(office):
    task = unassigned(office, "Buy a domain")
    async with open_pane("board", office) as pane:
        for keys, status in ((["enter"], "approved"), (["down", "enter", *"no", "enter"], "rejected")):
            body = {"type": "request_board_approval", "payload": {"title": "Spend $9"}, "issueIds": [task.id]}
            approval = office.api.post(f"/companies/{office.company_id}/approvals", body)
            await pane.see(row(task, "approval"), "Spend $9")
            await pane.press("a", *keys)
            await pane.see(row(task, "not assigned"))
            assert office.api.get(f"/approvals/{approval['id']}")["status"] == status


@both_sizes
async def test_snapshots(office, sandbox, steady, snapshot, size):
    with unreachable():
        async with open_pane("board", office, size) as pane:
            assert await pane.picture() == snapshot(name="unreachable")
    async with open_pane("board", office, size) as pane:
        assert await pane.picture() == snapshot(name="empty")

    change(office, "Reword the README", {"README.md": "# mine\n"})
    sandbox.commit(office.folder, {"README.md": "# theirs\n"})
    actions.cancel(office, unassigned(office, "Port it to 日本語 terminals"))
    file_task(office, Draft(title="Sketch the logo", assign="me", priority="low"))
    ready = change(office, "Add a licence", {"LICENSE": "MIT\n"}, description="A short one.", verify="true")
    file_task(office, Draft(title="Publish the package", blockers=(ready.key,), priority="high", assign="me"))
    life.start(office)
    wait_for(lambda: shown(office, ready.key).check == "passed", "the check")
    actions.note(office, ready, "Check the year.")
    choose(office, ready.id)
    note_look(office, now())
    async with open_pane("board", office, size) as pane:
        await pane.see("● live", "≠ conflicts", "ready to merge  passed its verify command")
        assert await pane.picture() == snapshot(name="full")
