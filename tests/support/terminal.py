"""A real terminal for tests: a pty of a chosen size that takes key bytes and whose screen can be read.

The pty belongs to a tmux server that serves only as the terminal emulator. The program on it sees no trace of
that server, so `office attach` becomes a real client of the sandbox's tmux, status line and popups included.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest
from rich.cells import cell_len

from office.base.processes import ProcessId, end_tree
from office.session.tmux import literal, program
from tests.support.picture import save_picture

DEADLINE = 120
# A terminal tells Escape from Alt+key only by the pause after it: 0.5 s in tmux 3.3, then 0.1 s in Textual.
PAUSE_AFTER_ESCAPE = 0.8
_EMULATOR_CONFIG = """
set -g status off
set -g remain-on-exit on
set -g default-terminal tmux-256color
set -g bell-action none
"""


def tmux(*args, check=True):
    """Run one command on the sandbox's tmux server, and return what it printed."""
    assert os.environ.get("TMUX_TMPDIR") and "TMUX" not in os.environ, "use the sandbox fixture first"
    return _run([program(), "-u", *args], check=check)


class Terminal:
    """One terminal window. Start a program in it with `attach`, `run_in_tmux` or `run`."""

    def __init__(self, columns=80, rows=24):
        self.columns, self.rows = columns, rows
        self._folder = None
        self._others = []

    def attach(self, session, *, size=None):
        """Show a tmux session of the sandbox, by its exact name."""
        self.run(program(), "-u", "attach-session", "-t", f"={session}:", size=size)
        self.wait_until(self.session, f"a client attached to {session}")
        return self

    def run_in_tmux(self, *argv, cwd=None, env=None, size=None):
        """Run one command in a new session of the sandbox's tmux, and show it with its status line."""
        command = [literal(str(word)) for word in ("env", *argv)]
        variables = [word for pair in (env or {}).items() for word in ("-e", "=".join(pair))]
        self.run(program(), "-u", "new-session", *variables, *command, cwd=cwd, size=size)
        self.wait_until(self.session, "a tmux client")
        return self

    def office(self, *args, **options):
        """Run the `office` command on this terminal, outside tmux."""
        return self.run(sys.executable, "-P", "-m", "office", *args, **options)

    def run(self, *argv, cwd=None, env=None, size=None):
        """Run a program straight on the pty, in place of the one before. `size` is (columns, rows)."""
        self._stop()
        self.columns, self.rows = size or (self.columns, self.rows)
        self._folder = Path(tempfile.mkdtemp(prefix="pty"))
        (self._folder / "config").write_text(_EMULATOR_CONFIG)
        hidden = [word for name in ("TMUX", "TMUX_PANE", "TERM_PROGRAM") for word in ("-u", name)]
        self._emulator(
            *("-f", self._folder / "config", "new-session", "-d", "-x", self.columns, "-y", self.rows),
            *("env", *hidden, *(literal(str(word)) for word in argv)),
            cwd=cwd,
            env={"LANG": "C.UTF-8", "COLORTERM": "truecolor", **os.environ, **(env or {})},
        )
        return self

    def another(self, columns=80, rows=24):
        """A second terminal, closed with this one."""
        self._others.append(Terminal(columns, rows))
        return self._others[-1]

    def resize(self, columns, rows):
        self.columns, self.rows = columns, rows
        self._emulator("resize-window", "-x", columns, "-y", rows)

    def press(self, *keys):
        """Press keys, by their tmux names: `j`, `Enter`, `Escape`, `Tab`, `BSpace`, `Down`, `C-p`, `M-2`."""
        for key in keys:
            self._emulator("send-keys", "--", literal(key))
            if key == "Escape":
                time.sleep(PAUSE_AFTER_ESCAPE)

    def type(self, text):
        self._feed(text)

    def paste(self, text):
        """A bracketed paste, as a terminal sends one."""
        self._feed("\x1b[200~" + text.replace("\n", "\r") + "\x1b[201~")

    def click(self, column, row):
        """A left click on a cell, counted from 0. A negative row counts from the bottom."""
        cell = f"0;{column + 1};{row % self.rows + 1}"
        self._feed(f"\x1b[<{cell}M\x1b[<{cell}m")

    def click_on(self, text, row=None):
        """Click on the first place where the screen, or one row of it, shows `text`."""
        self.wait_for(text)
        lines = self.lines()
        row = next(number for number, line in enumerate(lines) if text in line) if row is None else row
        self.click(cell_len(lines[row][: lines[row].index(text)]), row)

    def lines(self):
        return self._emulator("capture-pane", "-p").split("\n")[: self.rows]

    def screen(self):
        return "\n".join(self.lines())

    def status_line(self):
        return self.lines()[-1]

    def session(self):
        """The name of the tmux session that this terminal shows, or None."""
        return self._client("#{session_name}")

    def pane(self):
        """The name of the office pane that has this terminal's keyboard, or None."""
        return self._client("#{@office_pane}")

    def rang(self):
        return self._describe("#{window_bell_flag}") == "1"

    def wait_for(self, *texts, timeout=DEADLINE):
        """Wait until one screen shows every text (a string or a compiled pattern), and return that screen."""
        return self._wait_screen(lambda screen: all(_shows(screen, t) for t in texts), texts, timeout)

    def wait_gone(self, text, timeout=DEADLINE):
        return self._wait_screen(lambda screen: not _shows(screen, text), f"{text!r} to go", timeout)

    def wait_for_pane(self, name):
        self.wait_until(lambda: self.pane() == name, f"the {name} pane")

    def wait_for_exit(self):
        """The exit status of the program that `run` or `office` started."""

        def status():
            self._emulator("run-shell", "-b", "true")  # tmux can miss an exit until another child ends.
            return self._describe("#{pane_dead_status}")

        return int(self.wait_until(status, "the program to end"))

    def wait_until(self, condition, what, timeout=DEADLINE):
        """Wait until `condition()` is true, and return its value. A failure shows the screen."""
        deadline, pause = time.monotonic() + timeout, 0.03
        while not (value := condition()):
            if time.monotonic() > deadline:
                raise AssertionError(f"Waited {timeout} s for {what}. The screen:\n{self.screen()}")
            time.sleep(pause)
            pause = min(pause * 1.3, 0.25)
        return value

    def picture(self, path):
        """Save the screen with its colours: an .svg file, or a .png file if rsvg-convert is installed."""
        coloured = self._emulator("capture-pane", "-p", "-e", "-N")
        return save_picture(coloured, self.columns, self.rows, Path(path))

    def close(self):
        for other in self._others:
            other.close()
        self._stop()

    def _wait_screen(self, accept, what, timeout):
        def accepted():
            screen = self.screen()
            return accept(screen) and screen

        return self.wait_until(accepted, what, timeout)

    def _client(self, field):
        prefix = self._describe("#{pane_tty}") + " "
        clients = tmux("list-clients", "-F", "#{client_tty} " + field, check=False).splitlines()
        return next((line.removeprefix(prefix) for line in clients if line.startswith(prefix)), None) or None

    def _describe(self, field):
        return self._emulator("display-message", "-p", field).strip()

    def _feed(self, text):
        self._emulator("load-buffer", "-", ";", "paste-buffer", "-d", "-r", input=text)

    def _emulator(self, *args, **options):
        return _run([program(), "-u", "-S", self._folder / "socket", *args], **options)

    def _stop(self):
        if self._folder:
            _end_server(self._describe("#{pid}"))
            shutil.rmtree(self._folder)
            self._folder = None


def stop_tmux():
    """End the sandbox's tmux server and what runs in its panes."""
    _end_server(tmux("list-sessions", "-F", "#{pid}", check=False).partition("\n")[0])


def _end_server(pid):
    # Only the panes: a Paperclip that one of them started has a session of its own, and may be shared.
    if not pid or not (server := ProcessId.of(int(pid))) or not (process := server.process()):
        return
    members = [process, *process.children()]
    for member in members:
        try:
            member.send_signal(signal.SIGTERM if member is process else signal.SIGHUP)
        except psutil.NoSuchProcess:
            continue
    known = [identity for member in members if (identity := ProcessId.of(member.pid))]
    deadline = time.monotonic() + 2
    while any(identity.alive() for identity in known) and time.monotonic() < deadline:
        time.sleep(0.02)
    for identity in known:
        end_tree(identity, grace=0)


def _shows(screen, text):
    return bool(text.search(screen)) if isinstance(text, re.Pattern) else text in screen


def _run(argv, check=True, **options):
    done = subprocess.run(
        [str(word) for word in argv],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=DEADLINE,
        **{"input": "", **options},
    )
    assert not check or done.returncode == 0, f"{argv} failed: {done.stderr}"
    return done.stdout


@pytest.fixture
def terminal(sandbox):
    """An 80x24 terminal in the sandbox. Its programs and the sandbox's tmux server end with the test."""
    window = Terminal()
    yield window
    window.close()
    stop_tmux()
