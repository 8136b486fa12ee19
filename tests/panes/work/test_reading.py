import os
import re
from urllib.request import ProxyHandler, build_opener

from office.records.previews import Preview
from office.tasks.chosen import choose, chosen, chosen_path
from office.tasks.filing import Draft, file_task
from tests.support.clean import go_to
from tests.support.panes import WIDE, open_pane
from tests.support.tasks import change

LONG = "".join(f"line {number}\n" for number in range(1, 61))


def under_cursor(pane):
    view = pane.app.change_tab.view
    return view.file.path, view.current.text


async def test_a_change_is_read_by_file_hunk_commit_and_search(office, sandbox):
    sandbox.commit(office.folder, {"long.txt": LONG, "old name.txt": "kept as it is\n"})
    edited = LONG.replace("line 5\n", "line five\n").replace("line 50\n", "line fifty\n")
    task = change(office, "Spell [b]numbers[/x]", {"long.txt": edited})
    sandbox.git(task.worktree, "mv", "old name.txt", "new [name].txt")
    sandbox.commit(
        task.worktree, {"pic.bin": b"\0\1", "z.py": "print('\x1b]0;x\x07 漢字')\n"}, "Add two files"
    )
    other = file_task(office, Draft(title="Not begun", assign="no"))
    chosen_path(office).unlink(missing_ok=True)
    async with open_pane("work", office, WIDE) as pane:
        await pane.see("No task is chosen. Press t")
        await pane.press("t")
        await pane.type("spell")
        await pane.press("enter")
        await pane.see("Spell [b]numbers[/x]", "2 commits  4 files  +3 -2", "no review recorded yet")
        await pane.see("renamed from old name.txt", "binary, not shown", "print('␛]0;x␇ 漢字')")
        await pane.until(lambda: chosen(office) == task.id)

        await pane.press("]", "]")
        assert under_cursor(pane)[1].startswith("@@ -47,7")
        assert pane.shows(re.compile(r"- line 50 +│.*\+ line fifty")) and not pane.shows("line 40")
        await pane.press("vertical_line", "plus")
        await pane.see(re.compile(r"- line 50 .*\n.*\+ line fifty"), "line 40")
        await pane.press("minus")
        await pane.gone("line 40")
        await pane.press("g", "]", "]")
        await pane.press("}")
        assert under_cursor(pane) == ("new [name].txt", "new [name].txt")
        await pane.until(lambda: pane.app.change_tab.files.current_key == "new [name].txt")
        await pane.press("{", "{")
        await pane.see("There is no file above.")
        await pane.click_on("z.py")
        await pane.until(lambda: under_cursor(pane)[0] == "z.py")
        await pane.press("enter", "/")
        await pane.type("FIFTY")
        await pane.press("enter")
        assert under_cursor(pane) == ("long.txt", "line fifty")
        await pane.press("escape")

        sandbox.commit(task.worktree, {"a.txt": "first in the list\n"}, "Add a third")
        await pane.see("first in the list", "changed since you last looked")
        assert under_cursor(pane) == ("long.txt", "line fifty")
        await pane.press("l")
        await pane.see("Since you last looked", "first in the list")
        assert not pane.shows("line fifty")
        await pane.press("d")
        await pane.type("two files")
        await pane.press("enter")
        await pane.see(re.compile(r"Commit \w{7}: Add two files"), "binary, not shown")
        assert not pane.shows("first in the list")
        await pane.press("escape")
        await pane.see("line fifty")

        choose(office, other.id)
        await pane.see("nothing committed yet")
        await pane.press("s")
        await pane.see(f"{other.key} has no worktree on this machine.")


async def test_the_worktree_is_opened_committed_and_discarded(office, sandbox):
    task = change(office, "Add notes", {"notes.txt": "one\ntwo\n"})
    for name in ("shell", "vim", "lazygit"):
        (sandbox.bin / name).write_text(f'#!/bin/sh\necho "{name} $* port=$OFFICE_PORT" >>left.txt\n')
        (sandbox.bin / name).chmod(0o755)
    os.environ.update(SHELL=str(sandbox.bin / "shell"), EDITOR="vim")
    choose(office, task.id)
    async with open_pane("work", office) as pane:
        await pane.see("+ two")
        await pane.press("G", "e", "s", "L")
        left = (task.worktree / "left.txt").read_text()
        assert re.fullmatch(r"vim \+2 ./notes.txt port=\d+\nshell  port=\d+\nlazygit  port=\d+\n", left)

        await pane.see("uncommitted: left.txt", re.compile(r"merge +. uncommitted"), "C Commit")
        await pane.press("w")
        await pane.see("Uncommitted", "+ lazygit")
        await pane.press("m")
        await pane.see(f"{task.key} is uncommitted")
        await pane.press("C")
        await pane.see(f"Commit 1 file of {task.key}")
        await pane.press("enter")
        await pane.see("2 commits  2 files")
        assert sandbox.git(task.worktree, "log", "-1", "--format=%s") == task.title
        assert sandbox.git(task.worktree, "status", "--porcelain") == ""

        (task.worktree / "draft.txt").write_text("unsaved\n")
        await pane.press("D")
        await pane.see("unmerged commits are lost for good", "Add notes", "draft.txt")
        (task.worktree / "later.txt").write_text("not named in the dialog\n")
        await pane.press("y")
        await pane.see("would delete", "later.txt")
        assert task.worktree.exists()
        await pane.press("escape", "D")
        await pane.see("lost for good", "later.txt")
        await pane.press("y")
        await pane.see("is removed")
        await pane.see("nothing committed yet")
        assert not task.worktree.exists() and office.repo.tip(task.branch) is None


async def test_files_are_marked_as_viewed_and_a_range_gets_a_comment(office):
    description = "\n".join(f"wish {number}" for number in range(1, 6))
    task = change(office, "Add", {"a.txt": "in a\n", "b.txt": "one\ntwo\nthree\n"}, description=description)
    choose(office, task.id)
    async with open_pane("work", office) as pane:
        await pane.see("+ in a", "wish 2 …")
        await pane.press("i")
        await pane.see("wish 5")
        await pane.press("space")
        await pane.see("Diff, 1 of 2 viewed", re.compile("a.txt .* viewed"))
        assert not pane.shows("+ in a") and under_cursor(pane) == ("b.txt", "b.txt")

        await pane.press("G", "V", "k", "c")
        await pane.see("Comment on b.txt:2-3")
        await pane.type("Both")
        await pane.press("enter")
        await pane.see("you, lines 2-3: Both")

        await pane.press("ctrl+f")
        await pane.type("a.txt")
        await pane.press("enter", "space")
        await pane.see("+ in a")


async def test_a_conflict_is_shown_and_resolved_in_the_editor(office, sandbox):
    task = change(office, "Rename it", {"README.md": "# mine\n"})
    sandbox.commit(office.folder, {"README.md": "# theirs\n"})
    editor = sandbox.bin / "vim"
    editor.write_text("#!/bin/sh\n")
    editor.chmod(0o755)
    os.environ["EDITOR"] = "vim"
    choose(office, task.id)
    async with open_pane("work", office) as pane:
        await pane.see("Conflicts with main", "- # theirs", "+ # mine", "E Resolve")
        await pane.press("escape")
        await pane.gone("- # theirs")
        await pane.press("X")
        await pane.see("- # theirs")
        await pane.settled()
        await pane.press("E")
        await pane.see("README.md is not resolved yet", "you have begun to resolve it")
        editor.write_text("#!/bin/sh\necho '# both' >\"$2\"\n")
        await pane.press("E", "enter")
        await pane.see(f"{task.key} is resolved at", "- # theirs", "+ # both")
        await pane.see("ready to merge")
        assert (task.worktree / "README.md").read_text() == "# both\n"


def test_a_change_is_tried_in_a_split_of_the_session(office, sandbox, terminal):
    task = change(office, "Add a page", {"index.html": "<h1>Hello</h1>\n"})
    choose(office, task.id)
    terminal.office(office.folder, "--attach", size=(120, 40))
    terminal.wait_for_pane("board")
    go_to(terminal, "work")
    terminal.wait_for("<h1>Hello</h1>")
    terminal.press("p")
    terminal.wait_for("Which command starts this project?", "http.server")
    terminal.press("Enter")
    address = re.search(r"it runs at (\S+)", terminal.wait_for("it runs at http", "with PORT="))[1]
    with build_opener(ProxyHandler({})).open(address) as page:
        assert page.read() == b"<h1>Hello</h1>\n"
    assert terminal.pane() == "work"
    terminal.press("P")
    terminal.wait_gone("with PORT=")
    terminal.wait_gone("it runs at")
    assert office.store.all(Preview) == {}


async def test_a_git_error_is_not_shown_as_an_empty_diff(office, sandbox):
    task = change(office, "Add notes", {"notes.txt": "one\n"})
    choose(office, task.id)
    async with open_pane("work", office) as pane:
        await pane.see("+ one")
        sandbox.git(office.folder, "branch", "-m", "main", "trunk")
        await pane.see("There is no branch main")
        assert not pane.shows("+ one") and not pane.shows("nothing committed")
        sandbox.git(office.folder, "branch", "-m", "trunk", "main")
        await pane.see("+ one")
