"""Drives a pane in this process, against the real server, and reads its screen as text.

async with open_pane("board", office) as pane:
    await pane.see("no tasks in this project")
    await pane.press("n")
"""

import asyncio
import re
import shutil
import time
from contextlib import asynccontextmanager, contextmanager
from functools import partial

import pytest
from rich.cells import cell_len
from textual import events

from office.base.bell import ring
from office.base.environment import machine_name
from office.base.paths import data_dir
from office.context import Office
from office.keeper import life
from office.keeper.wishes import Wish
from office.records.keeper import KeeperFiles
from office.records.offices import all_bindings
from panes import registry
from panes.shared import theme
from tests.support.waiting import wait_for

SMALL, WIDE = (80, 23), (200, 49)  # What tmux leaves of 80x24 and 200x50.
DEADLINE = 120

both_sizes = pytest.mark.parametrize("size", [SMALL, WIDE], ids=["80x24", "200x50"])


def row(task, *words):
    """A line of a list that has the task's key, and then these words in order."""
    return re.compile("[^│\n]*".join(map(re.escape, (f"{task.key} ", *words))))


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    def lines(self):
        return [strip.text.rstrip() for strip in self.app.screen._compositor.render_strips()]

    def screen(self):
        return "\n".join(self.lines())

    def words(self):
        """The screen without borders and line breaks, in which a wrapped sentence can be found."""
        return " ".join(re.sub(r"[│╭╮╰╯─▌]", " ", self.screen()).split())

    def line_with(self, text):
        return next((line for line in self.lines() if text in line), "")

    def shows(self, text):
        if isinstance(text, re.Pattern):
            return bool(text.search(self.screen()))
        return text in self.screen() or text in self.words()

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.pilot.pause(0)

    async def type(self, text):
        for character in text:
            self.app.post_message(events.Key("space" if character == " " else character, character))
        await self.pilot.pause(0)

    async def paste(self, text):
        self.app.post_message(events.Paste(text))
        await self.pilot.pause(0)

    async def click_on(self, text, times=1):
        await self.see(text)
        row, line = next((row, line) for row, line in enumerate(self.lines()) if text in line)
        await self.pilot.click(offset=(cell_len(line[: line.index(text)]), row), times=times)

    async def until(self, condition, what="a condition"):
        """Wait until `condition()` is true, and return its value. A failure shows the screen."""
        deadline = time.monotonic() + DEADLINE
        while not (value := condition()):
            assert self.app.is_running, f"The pane ended while waiting for {what}."
            assert time.monotonic() < deadline, f"Waited in vain for {what}. The screen:\n{self.screen()}"
            await asyncio.sleep(0.05)
        return value

    async def see(self, *texts):
        """Wait until one screen shows every text (a string or a compiled pattern)."""
        await self.until(lambda: all(map(self.shows, texts)), texts)

    async def gone(self, text):
        await self.until(lambda: not self.shows(text), f"{text!r} to go")

    async def settled(self):
        """Wait until the pane has loaded, none of its jobs runs, and its screen has been drawn."""
        screens = [None]

        while True:
            await self.until(lambda: self.app.loaded and self.app.jobs.idle, "the pane to be idle")
            if self.app.snapshot and self.app.office.embedded:  # Its first snapshot comes before its events.
                await self.until(lambda: self.app.problem or self.app._by_websocket, "live events")
                subscription = self.app._link.subscription
                await self.until(lambda s=subscription: s.on_its_own or not s.awaits_answer, "the keeper")
            await self.pilot.pause(0.05)
            screens.append(self.screen())
            if self.app.jobs.idle and screens[-1] == screens[-2]:
                return

    async def picture(self):
        """The settled screen, to compare with syrupy's `snapshot`. Ask for the `steady` fixture too."""
        await self.settled()
        return theme.safe_text(self.screen())


def open_pane(name, office, size=SMALL):
    """`office` is an Office or a folder. The pane runs as `office pane NAME` runs it."""
    return drive(registry.app_class(name)(getattr(office, "folder", office), alone=True), size)


@asynccontextmanager
async def drive(app, size=SMALL):
    async with app.run_test(size=size) as pilot:
        yield Driver(app, pilot)


@contextmanager
def unreachable(app=None):
    """The sandbox loses its server, which goes on serving other tests, and an Office that is connected.

    Open a pane inside this, or give one that is open.
    """
    link = data_dir() / "server"
    target = link.readlink()
    link.unlink()
    offices = [Office(binding, start_server=False) for binding in all_bindings()]
    for each in offices:  # The keeper is connected too. The next one finds no server.
        life.stop(each, by_person=False)
    if app:
        app.office.disconnect()
        app.performed()
    try:
        yield
    finally:
        if link.is_dir():
            shutil.rmtree(link)
        link.symlink_to(target)
        for each in offices:
            wait_for(partial(_keeper_has_recovered, each), "the keeper to find the server again")


def _keeper_has_recovered(office):
    ring(KeeperFiles(office.state_dir).folder, Wish.POLL.value)
    health = life.health(office)
    return not health.running or (health.state == "working" and health.report)


@pytest.fixture
def steady(monkeypatch, tmp_path, office):
    """Replaces what differs from run to run before it is laid out, so that snapshots hold everywhere.

    It reaches all text made with `theme.line` and `theme.text`. Append (pattern, replacement) for more.
    """
    prefix = office.api.get(f"/companies/{office.company_id}")["issuePrefix"]
    changes = [
        (re.escape(str(office.worktrees_dir)), "/worktrees"),
        (re.escape(str(office.folder)), "/code/app"),
        (re.escape(str(tmp_path)), "/tmp"),
        (rf"(?<![\w/-]){re.escape(machine_name())}(?![\w/-])", "laptop"),
        (rf"\b{prefix}-(?=\d)", "APP-"),
        (r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "00000000-0000-0000-0000-000000000000"),
        (r"\b[0-9a-f]{7,64}\b", lambda found: "0" * len(found[0])),
        (r"127\.0\.0\.1:\d+", "127.0.0.1:3100"),
        (r"\b(\d{4}-\d\d-\d\d \d\d:\d\d|\d\d:\d\d:\d\d)\b", "12:00:00"),
        (r"\b\d{4}-\d\d-\d\d\b", "2000-01-01"),
        (r"\b\d+[smh]\b", "1s"),
    ]

    def steadied(clean):
        def apply(text):
            for pattern, replacement in changes:
                text = re.sub(pattern, replacement, text)
            return clean(text)

        return apply

    monkeypatch.setattr(theme, "safe_text", steadied(theme.safe_text))
    monkeypatch.setattr(theme, "one_line", steadied(theme.one_line))
    return changes
