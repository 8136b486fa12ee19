"""What every pane does: stays live, says when it is not, takes the user's settings, and ends cleanly."""

import asyncio
import signal
import subprocess
import sys
import time

import psutil
import pytest

from office.config import settings
from office.config.project import config_path
from office.runtime import server
from office.session.layout import pane_command
from office.tasks.filing import Draft, file_task
from tests.support.panes import open_pane, unreachable
from tests.support.terminal import tmux


def add(office, title):
    """Through Paperclip alone, so that no file on this machine tells the pane."""
    body = {"title": title, "projectId": office.project_id, "status": "todo"}
    return office.api.post(f"/companies/{office.company_id}/issues", body)


async def test_updates_come_by_websocket_with_polling_off_and_an_outage_is_stale_then_caught_up(office):
    settings.save_value(("poll_seconds",), 0)
    async with open_pane("board", office) as pane:
        await pane.see("● live", "no tasks in this project")
        await pane.settled()
        first = add(office, "First")
        await pane.see("First")
        office.api.patch(f"/issues/{first['id']}", {"title": "Renamed"})
        await pane.see("Renamed")
        with unreachable(pane.app):
            await pane.see("stale since", "is not running", "Renamed")
            add(office, "Meanwhile")
            await pane.press("c")
            assert not pane.shows("Cancel " + first["identifier"])
        await pane.see("● live", "Meanwhile", f"▌ {first['identifier']}")
        assert not pane.shows("stale since")


async def test_a_pane_outlives_its_server_and_listens_again(private_server, sandbox):
    office = sandbox.adopt(sandbox.repo())
    settings.save_value(("poll_seconds",), 0)
    add(office, "Before")
    async with open_pane("board", office) as pane:
        await pane.see("● live", "Before")
        await asyncio.to_thread(server.stop)
        await pane.see("stale since", "Before")
        office.disconnect()
        await asyncio.to_thread(add, office, "Meanwhile")
        await pane.see("● live", "Meanwhile")
        await pane.settled()
        add(office, "After")
        await pane.see("After")


async def test_an_unadopted_folder_is_shown_and_no_key_crashes_the_pane(sandbox):
    async with open_pane("board", sandbox.repo()) as pane:
        await pane.see("not-adopted", "office FOLDER --new", "not known")
        await pane.press("enter", *"atcNeAhpTsrjkRmMxCLdPuE*!", "space", "ctrl+r", "tab", "escape", "?")
        await pane.see("Keys", "Read and merge the change, in Work.")


async def test_bad_files_are_shown_until_they_are_mended_and_settings_apply_at_once(office):
    file_task(office, Draft(title="Only task", assign="no"))
    path = config_path(office.folder)
    good = path.read_text()
    path.write_text(good + "\nbase = = 1\n")
    async with open_pane("board", office) as pane:
        await pane.see("bad-config", "line")
        path.write_text(good)
        await pane.see("● live", "Only task")
        settings.save_value(("keys", "board.cancle"), "x")
        await pane.see("no key is named board.cancle", "Did you mean board.cancel")
        settings.settings_path().write_text('[keys]\n"board.cancel" = "Ctrl+X"\n')
        await pane.gone("no key is named")
        await pane.press("c", "ctrl+t")
        await pane.type("office-l")
        await pane.press("enter")
        await pane.see("All panes now use office-light.")
        assert (settings.load().theme, pane.app.theme) == ("office-light", "office-light")
        await pane.press("ctrl+x")
        await pane.see("nothing is merged")


def test_alone_in_a_terminal_a_pane_takes_typeahead_lends_it_to_an_editor_and_saves_on_a_hang_up(
    office, sandbox, terminal
):
    editor = sandbox.bin / "edit"
    editor.write_text('#!/bin/sh\necho "Your words:"\nread words\necho "$words" >"$1"\n')
    editor.chmod(0o755)
    terminal.office("pane", "board", cwd=office.folder, env={"EDITOR": "edit"})
    terminal.wait_for("no tasks in this project")
    terminal.press("n")
    terminal.wait_for("New task", "● live")
    terminal.type("Typed at once\r\x1b[200~one\rtwo\x1b[201~\r\rtrue\rno\r")
    terminal.wait_for("Filed.", "is not assigned")
    terminal.type("Second\r\x0f")
    terminal.wait_for("Your words:")
    terminal.type("from the editor\r")
    terminal.wait_for("Description", "from the editor")
    [pane] = [each for each in psutil.process_iter(["cmdline"]) if _is_pane(each.info["cmdline"], office)]
    pane.send_signal(signal.SIGHUP)
    assert terminal.wait_for_exit() == 0
    assert "from the editor" in (office.state_dir / "draft.json").read_text()

    terminal.office("pane", "board", cwd=office.folder)
    terminal.wait_for("Typed at once", "verify    true")
    terminal.press("q")
    assert terminal.wait_for_exit() == 0
    assert sandbox.json("pane", "board", cwd=office.folder, status=1)["error"] == "no-terminal"


def _is_pane(argv, office):
    return argv and argv[-3:] == ["--folder", str(office.folder), "--alone"]


def test_a_crash_is_one_sentence_without_the_values_of_locals(sandbox, terminal):
    program = (
        "import sys, panes.start, panes.board.app as board\n"
        "def fault(self, token='very' + 'secret'): raise KeyError('lost')\n"
        "board.BoardPane.action_help = fault\n"
        "sys.exit(panes.start.main())"
    )
    terminal.run(sys.executable, "-c", program, "board", "--folder", sandbox.repo())
    terminal.wait_for("not-adopted")
    terminal.press("?")
    assert terminal.wait_for_exit() == 1
    assert "verysecret" not in terminal.wait_for("Board stopped:", "KeyError")


def test_in_tmux_board_keeps_the_status_line_and_rings_when_something_needs_you(office, sandbox, terminal):
    sandbox.run(office.folder)
    terminal.attach(office.binding.session, size=(200, 50))
    terminal.wait_for("no tasks in this project", "0 running · 0 need you")
    task = add(office, "Closed too soon")
    terminal.wait_for("Closed too soon")
    assert not terminal.rang()
    office.api.patch(f"/issues/{task['id']}", {"status": "done"})
    terminal.wait_for("nothing committed", "0 running · 1 needs you")
    terminal.wait_until(terminal.rang, "the bell")
    terminal.press("w")
    terminal.wait_for_pane("work")
    terminal.wait_for(task["identifier"])
    terminal.press("q")
    assert terminal.wait_for_exit() == 0
    assert tmux("list-panes", "-s", "-F", "#{pane_dead}").split() == ["0"] * 8


@pytest.mark.parametrize("name", ["board", "new"])
def test_the_first_frame_needs_nothing_of_the_network_side(name):
    program = f"import sys, panes.start, panes.{name}.app; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert not {"httpx", "websockets", "git", "libtmux", "tomlkit"} & set(loaded.split())


def test_an_idle_pane_reads_a_lone_escape_and_follows_the_terminals_size(office, terminal):
    terminal.run("env", "COLUMNS=60", "LINES=20", *pane_command("board", office.folder), "--alone")
    terminal.wait_for("● live")
    terminal.press("?")
    terminal.wait_for("Leave a note")
    time.sleep(2.5)  # Until its input thread has gone to rest.
    terminal.press("Escape")
    terminal.wait_gone("Leave a note")
    terminal.resize(120, 40)
    terminal.wait_until(
        lambda: len(terminal.lines()[1]) == 120 and "Keys" in terminal.lines()[-1], "a redraw"
    )
    terminal.press("q")
    assert terminal.wait_for_exit() == 0
