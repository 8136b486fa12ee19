import re

import pytest

from office.config.harness import set_value
from office.landing.send_back import comments
from office.records.landing import Receipt
from office.tasks.chosen import choose
from office.tasks.filing import Draft, file_task
from tests.support import reviews
from tests.support.model import finish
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

        await pane.settled()
        await pane.press("u")
        await pane.see(f"Undo {task.key}?", "main moves back")
        await pane.press("y")
        await pane.see("an earlier landing was taken back")
        assert office.repo.tip("main") == before


@pytest.mark.full
async def test_findings_and_comments_go_back_to_the_agent(model, office, sandbox):
    model.script(*finish({"app.py": "import os\nx = 1\n"}))
    model.script(*finish({"app.py": "import os\nx = 1\nprint(x)\n"}, "Use x"), when="sent back")
    reviews.finds(model, reviews.finding("app.py", "x = 1", "x is [never] used"))
    task = file_task(office, Draft(title="Add the app"))
    choose(office, task.id)
    async with open_pane("work", office) as pane:
        await pane.see("ready to merge", "+ x = 1")
        await pane.press("v")
        await pane.see("1 finding, 1 serious", "app.py:2", "blocked; b sends it back")
        await pane.press("G", "enter")
        await pane.see(re.compile(r"\+ x = 1 .*\n.*▌ *┃ high: x is \[never\] used"))
        await pane.press("k", "k", "c")
        await pane.see("Comment on app.py:1")
        await pane.type("Why os?")
        await pane.press("enter")
        await pane.see(re.compile(r"\+ import os .*\n.*┃ you: Why os\?"))
        await pane.press("f")
        assert pane.app.change_tab.view.current.text == "you: Why os?"

        await pane.press("m")
        await pane.see("review-blocked", "O to override")
        await pane.press("escape", "b")
        await pane.see(f"Send {task.key} back to Builder")
        await pane.press("enter")
        await pane.see("+ print(x)", "review: stale", "ready to merge")
        sent = next(request.prompt for request in model.requests if "sent back" in request.prompt)
        assert "x is [never] used" in sent and "Why os?" in sent
        assert comments(office, task) == []
        await pane.gone("a run is live")

        await pane.press("v")
        await pane.see("blocked; b sends it back")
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
        await pane.see("+ one")
        await pane.press("m", "y")
        await pane.see(re.compile(r"│. +still going  "))
        await pane.press("m")
        await pane.see("A merge is running. x cancels it.")
        await pane.press("x")
        await pane.see("was cancelled; nothing landed")

        await pane.settled()
        await pane.press("m")
        sandbox.commit(task.worktree, {"notes.txt": "not what the dialog showed\n"})
        await pane.press("y")
        await pane.see(re.compile(rf"{task.key} is not merged \((?!cancelled)"))
        assert office.repo.tip("main") == before


@pytest.mark.full
async def test_a_queue_goes_on_after_a_failure_and_leaves_out_a_conflict(office, sandbox):
    set_check(office, "test ! -e bad.txt || { echo bad.txt must go; exit 1; }\n")
    set_value(office.folder, "gate.squash", "false")
    bad, good, clash, last, spare = (
        change(office, f"Write {name}", {name: "new\n"})
        for name in ("bad.txt", "good.txt", "README.md", "last.txt", "spare.txt")
    )
    sandbox.commit(office.folder, {"README.md": "# moved on\n"})
    choose(office, clash.id)
    async with open_pane("work", office, WIDE) as pane:
        await pane.see("conflicts with main: README.md", re.compile(r"Write README.md +✗ conflicts"))
        await pane.press("M")
        await pane.see("Merge several into main?", re.compile(rf"· +{clash.key} .* conflict"))
        await pane.press("G", "space", "k", "K", "K", "y")
        await pane.see(f"2 of 3 merged; not merged: {bad.key}.")
        landed = sandbox.git(office.folder, "log", "-2", "--format=%s").split("\n")
        assert landed == [good.title, last.title]
        assert office.store.get(Receipt, spare.id) is None
        await pane.press("escape")
        await pane.click_on("Write bad.txt")
        await pane.see("its last check failed")
        await pane.press("(")
        await pane.see("The base passes", "bad.txt must go")
