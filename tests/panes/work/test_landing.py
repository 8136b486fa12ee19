import re

from office.config.project import set_value
from office.landing.remarks import comments
from office.records.landing import Receipt
from office.tasks.chosen import choose
from office.tasks.filing import Draft, file_task
from office.tasks.state import State
from tests.support import reviews
from tests.support.model import close, fail, finish, say
from tests.support.panes import WIDE, open_pane
from tests.support.tasks import change


def set_check(office, script):
    (office.folder / ".harness" / "check.sh").write_text(script)


async def test_a_change_is_reviewed_squashed_and_taken_back(model, office, sandbox):
    set_check(office, "echo the check has run\n")
    task = change(office, "Add a status", {"STATUS.md": "ok\n"}, verify="test -f STATUS.md")
    sandbox.commit(task.worktree, {"logo.png": b"\x89PNG\0", ".harness/extra.md": "more\n"})
    before = office.repo.tip("main")
    choose(office, task.id)
    async with open_pane("work", office) as pane:
        await pane.see("no review recorded yet", "touches the gate's own files: .harness/extra.md")
        await pane.press("u")
        await pane.see(f"{task.key} is not merged.")
        await pane.press("v")
        await pane.see(re.compile("review +clean"), "Skipped files", "logo.png: ")

        await pane.press("m")
        await pane.see(f"Merge {task.branch} into main?", "echo the check has run", "test -f STATUS.md")
        await pane.see(".harness/extra.md", "its own commits")
        await pane.press("n")
        assert office.repo.tip("main") == before
        await pane.press("m", "s")
        await pane.see("one commit, squashed")
        await pane.press("e")
        await pane.type(" and my words")
        await pane.press("enter", "y")
        await pane.see(re.compile(r"receipt +merged into main at \w{12}"), re.compile("check +passed"))
        await pane.see("the check has run")
        assert (office.folder / "STATUS.md").read_text() == "ok\n"
        assert sandbox.git(office.folder, "rev-parse", "main^") == before
        assert "and my words" in sandbox.git(office.folder, "log", "-1", "--format=%B")

        await pane.see("✓ merged")  # The receipt can show before the keeper has published the state.
        await pane.settled()
        await pane.press("u")
        await pane.see(f"Undo {task.key}?", "main moves back")
        await pane.press("y")
        await pane.see("↶ undone", "an earlier landing was taken back")
        assert office.repo.tip("main") == before


async def test_findings_and_comments_go_back_to_the_agent(model, office, sandbox):
    set_value(office.folder, "gate.fix_rounds", "0")
    model.script(*finish({"app.py": "import os\nx = 1\n"}))
    model.script(*finish({"app.py": "import os\nx = 1\nprint(x)\n"}, "Use x"), when="sent back")
    reviews.finds(model, reviews.finding("app.py", "x = 1", "x is [never] used"))
    task = file_task(office, Draft(title="Add the app", description="Keep it short"))
    choose(office, task.id)
    async with open_pane("work", office) as pane:
        await pane.see(
            "ready to merge", "+ x = 1", re.compile("task +Keep it short"), re.compile("agent +Do the task")
        )
        await pane.press("v")
        await pane.see("1 finding, 1 serious", "app.py:2", "blocked. Press b to send it back")
        await pane.press("G", "enter")
        await pane.see(re.compile(r"\+ x = 1 .*\n.*▌ *┃ high: x is \[never\] used"))
        await pane.press("k", "k", "c")
        await pane.see("Comment on app.py:1")
        await pane.type("Why os?")
        await pane.press("enter")
        await pane.see(re.compile(r"\+ import os .*\n.*┃ you: Why os\?"))
        await pane.press("f")
        assert pane.app.change_tab.view.current.text == "you: Why os?"
        await pane.press("f")
        assert "high: x is" in pane.app.change_tab.view.current.text
        await pane.press("F")
        assert pane.app.change_tab.view.current.text == "you: Why os?"

        await pane.press("m")
        await pane.see("O to override", "Close")
        await pane.press("escape", "b")
        await pane.see(f"Send {task.key} back to Builder")
        await pane.press("enter")
        await pane.see("+ print(x)", "review: stale", "ready to merge", "you, sent: Why os?")
        sent = next(request.prompt for request in model.requests if "sent back" in request.prompt)
        assert "x is [never] used" in sent and "Why os?" in sent
        assert comments(office, task) == []
        await pane.gone("a run is live")

        await pane.press("v")
        await pane.see("blocked. Press b to send it back")
        await pane.press("O")
        await pane.type("It is printed now")
        await pane.press("enter")
        await pane.see("overridden: It is printed now")
        await pane.press("m")
        await pane.see("into main?", "no check configured")
        await pane.press("y")
        await pane.see(re.compile("receipt +merged into main"))
        assert office.store.get(Receipt, task.id).review.override.reason == "It is printed now"


async def test_a_check_is_watched_and_cancelled_and_a_moved_branch_is_refused(office, sandbox):
    set_check(office, "printf '\\033[32mstill going\\033[0m'\nsleep 600\n")
    task = change(office, "Add notes", {"notes.txt": "one\n"})
    before = office.repo.tip("main")
    choose(office, task.id)
    async with open_pane("work", office) as pane:
        await pane.see("+ one", "checking")
        await pane.press("m", "y")
        await pane.see(re.compile(r"│. +still going  "), re.compile(rf"1 +{task.key} +Add notes +\w"))
        await pane.until(lambda: not pane.app.asked.approving)
        await pane.press("m")
        await pane.see(f"{task.key} is in the queue already.")
        await pane.press("x")
        await pane.see("is taken out of the queue; nothing landed")
        await pane.gone("in the queue")

        await pane.settled()
        await pane.press("m")
        sandbox.commit(task.worktree, {"notes.txt": "not what the dialog showed\n"})
        await pane.press("y")
        await pane.see("has changed since the merge was asked for")
        assert office.repo.tip("main") == before


async def test_a_batch_ticks_only_what_is_ready_and_goes_on_after_a_failure(office, sandbox):
    set_check(office, "test ! -e bad.txt || { echo bad.txt must 'go'; exit 1; }\n! cat last.txt foe.txt\n")
    bad, good, clash, last, foe, spare = (
        change(office, f"Write {name}", {name: "new\n"})
        for name in ("bad.txt", "good.txt", "README.md", "last.txt", "foe.txt", "spare.txt")
    )
    sandbox.commit(office.folder, {"README.md": "# moved on\n"})
    choose(office, good.id)
    async with open_pane("work", office, WIDE) as pane:
        await pane.see(re.compile(r"Write README.md +. conflicts"), re.compile(r"bad.txt +. check failed"))
        await pane.until(lambda: pane.screen().count("ready to merge") == 5)
        await pane.press("j")
        await pane.settled()
        await pane.press("M")
        await pane.see(
            re.compile(rf"✓ +{good.key} .*\+1 -0 +✓ passed +read"),
            re.compile(rf"✓ +{last.key} .*\+1 -0 +✓ passed +not read"),
            re.compile(rf"· +{bad.key} .* failed"),
        )
        assert not pane.shows(re.compile(rf"[·✓] +{clash.key}"))
        await pane.press("G", "k", "space", "k", "k", "K", "y")
        await pane.see(
            re.compile(rf"The last batch, .*2 of 3 merged; not merged: {foe.key} \(check-failed\)")
        )
        landed = sandbox.git(office.folder, "log", "-2", "--format=%s").split("\n")
        assert landed == [good.title, last.title]
        assert office.store.get(Receipt, spare.id) is None

        choose(office, bad.id)
        await pane.see("Diff", "o Output")
        assert not pane.shows("b Send back")  # It has no agent.
        await pane.press("o")
        await pane.see("The base passes", "bad.txt must go")
        choose(office, spare.id)
        await pane.see("Diff", "spare.txt  +1")
        await pane.press("(")
        await pane.see("passed its check; main has moved since")
        assert not pane.shows("bad.txt must go")


async def test_approving_goes_on_to_the_next_change_and_says_how_it_ended(office):
    first, second = (change(office, f"Write {name}", {name: f"in {name}\n"}) for name in ("a.txt", "b.txt"))
    choose(office, first.id)
    async with open_pane("work", office) as pane:
        await pane.see("+ in a.txt", "ready to merge")
        await pane.press("m", "y")
        await pane.see("+ in b.txt", f"{first.key} merged into main at")
        await pane.press("m", "y")
        await pane.see(re.compile("receipt +merged into main"), f"{second.key} Write b.txt")
        assert (office.folder / "a.txt").exists() and (office.folder / "b.txt").exists()


async def test_a_check_is_run_again_and_a_task_is_set_to_land_by_itself(model, office, sandbox):
    mended = sandbox.root / "mended"
    set_check(office, f"test ! -e notes.txt || test -e {mended}\n")
    task = change(office, "Add notes", {"notes.txt": "one\n"})
    choose(office, task.id)
    async with open_pane("work", office) as pane:
        await pane.see("check failed", "a Check")
        mended.touch()
        await pane.press("a")
        await pane.see("passed its check", "ready to merge")

        await pane.press(")", "H")
        await pane.see("That costs tokens")
        await pane.press("y")
        await pane.see(re.compile("review +clean"), "ready to merge")
        assert office.config.gate.ahead == "review"
        await pane.press("H")
        await pane.until(lambda: office.config.gate.ahead == "check")

        await pane.press("I")
        await pane.see(f"Let {task.key} land without asking?")
        await pane.press("y", ")")
        await pane.see("merged into main", ", by itself")


async def test_a_failed_run_is_retried_and_a_task_without_code_is_accepted(model, office):
    model.script(fail(401))
    task = file_task(office, Draft(title="Look into it"))
    choose(office, task.id)
    async with open_pane("work", office) as pane:
        await pane.see("failed", "T Retry")
        model.script(close("It needs no change."), say("It needs no change."))
        await pane.press("T")
        await pane.see("It needs no change.", "Z Finished")
        await pane.press("Z")
        await pane.see(f"Accept {task.key} as finished?")
        await pane.press("y")
        await pane.see(f"Closed {task.key}.")
        await pane.until(lambda: pane.app.chosen_task.state is State.CLOSED)
