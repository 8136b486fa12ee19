"""The first test of docs/CLEAN-TESTS.md, by keys and screen, for any install and any harness."""

import re

from tests.support.model import finish, hang
from tests.support.terminal import tmux
from tests.support.waiting import DEADLINE

PANES = ("shell", "board", "new", "agents", "work", "costs", "project", "repair")
TITLE = "Add a STATUS.md with one line"


def go_to(terminal, pane):
    terminal.press(f"M-{PANES.index(pane) + 1}")
    terminal.wait_for_pane(pane)


def pane_pids(session):
    listed = tmux("list-panes", "-s", "-t", f"={session}:", "-F", "#{@office_pane} #{pane_pid} #{pane_dead}")
    return {name: pid for name, pid, dead in map(str.split, listed.splitlines()) if dead == "0"}


def file_task(terminal, title):
    """Fill in New task, leaving all but the title and `assign` empty, and go back to Board."""
    go_to(terminal, "new")
    terminal.wait_for(re.compile("(?i)description"))
    terminal.type(title)
    terminal.wait_for(title)
    terminal.press("Enter", "Enter", "Enter", "Enter")
    terminal.type("yes")
    terminal.press("Enter")
    go_to(terminal, "board")


def row(title, word):
    """A line of Board's list that has both the task and the word."""
    start = re.escape(title[:12])
    return re.compile(rf"{start}.*\b{word}\b|\b{word}\b.*{start}")


def from_adopted_folder_to_merged_work(terminal, sandbox, model, folder, session, run=None):
    """From step 2 on. `terminal` shows the office just made for `folder`; `run` runs its `office`."""
    run = run or sandbox.run
    terminal.wait_for_pane("board")
    terminal.wait_for("no tasks in this project", "no check configured")
    go_to(terminal, "repair")
    assert not re.search(r"[1-9]\d* fail", screen := terminal.wait_for(re.compile(r"\d+ ok"))), screen
    go_to(terminal, "shell")
    terminal.wait_for(str(folder))

    go_to(terminal, "board")
    before = pane_pids(session)
    terminal.press("R")
    terminal.wait_until(
        lambda: len(now := pane_pids(session)) == 8 and not set(now.values()) & set(before.values()),
        "eight new panes",
    )
    terminal.wait_for("no tasks in this project")

    thinking = hang()
    model.script(thinking, *finish({"STATUS.md": "All is well.\n"}), when=TITLE)
    # `todo` lasts under a second, so Builder is held back until Board has shown it.
    run("-C", folder, "agent", "pause", "Builder")
    file_task(terminal, TITLE)
    terminal.wait_for(row(TITLE, "todo"), "paused")
    run("-C", folder, "agent", "resume", "Builder")
    assert thinking.reached.wait(DEADLINE), terminal.screen()
    terminal.wait_for(row(TITLE, "in progress"))
    thinking.release()
    terminal.wait_for(row(TITLE, "done"), "ready to merge")

    go_to(terminal, "agents")
    terminal.wait_for("Builder")
    terminal.press(")")
    terminal.wait_for("succeeded")
    terminal.press("Enter")
    terminal.wait_for("Finished.")

    go_to(terminal, "work")
    terminal.wait_for("STATUS.md", "1 file", "All is well.", "no review recorded yet")
    terminal.press("v")
    terminal.wait_for("clean")
    terminal.press("m")
    terminal.wait_for(re.compile(r"office/\w+-\d+.*main"))
    assert not (folder / "STATUS.md").exists()
    terminal.press("y")
    shown = re.search(
        r"merged into main at (\w+)", terminal.wait_for(re.compile(r"merged into main at \w{7}"))
    )
    assert sandbox.git(folder, "rev-parse", "main").startswith(shown[1])
    assert (folder / "STATUS.md").read_text() == "All is well.\n"
    assert sandbox.git(folder, "status", "--short") == "?? .harness/"

    go_to(terminal, "costs")
    terminal.wait_for(re.compile(r"\$0\.\d*[1-9]"), re.compile(r"3,000|3\.0k|3k"))
