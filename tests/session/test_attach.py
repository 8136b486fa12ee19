"""Getting to an office, inside tmux and outside it."""

import re
import shlex
import subprocess
import sys

import pytest

from office.keeper import life
from office.session import build, listing, navigate
from office.session.tmux import program
from tests.support.sandbox import OFFICE
from tests.support.sessions import offline_office, pane, pids, wait_for_shell
from tests.support.tasks import change
from tests.support.terminal import stop_tmux, tmux
from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow


def test_attach_takes_whole_names_and_moves_only_its_own_terminal(sandbox, terminal):
    alpha, test = offline_office(sandbox, "test-alpha"), offline_office(sandbox, "test.js", session="test")
    build.reopen(alpha)
    refusal = sandbox.json("attach", "test-alph", status=1)
    assert (refusal["error"], refusal["fix"][:23]) == ("not-found", "Did you mean test-alpha")
    for name in ([], ["test-alpha"], ["test"]):
        assert sandbox.json("attach", *name, status=1)["error"] == "no-terminal"
    assert not listing.find_session(test)
    build.reopen(test)

    watcher = terminal.another().attach("test-alpha")
    # As in an editor that was started from a pane: the variables are inherited, the terminal is not.
    inherited = {"TMUX": tmux("display", "-p", "#{socket_path},#{pid},0").strip(), "TMUX_PANE": "%0"}
    terminal.run("env", *map("=".join, inherited.items()), *OFFICE, "attach", "test-alpha")
    terminal.wait_for_pane("board")
    terminal.press("M-1")
    wait_for_shell(alpha)
    terminal.type(f"{shlex.join(OFFICE)} attach TEST.js\r")
    terminal.wait_until(lambda: terminal.session() == "test", "the switch")
    assert watcher.session() == "test-alpha"


def test_inside_another_tmux_the_keys_reach_the_office(sandbox, terminal):
    build.reopen(offline_office(sandbox))
    # As over ssh from a pane: the outer server's variables do not arrive.
    inner = ["env", "-u", "TMUX", "-u", "TMUX_PANE", *OFFICE, "attach", "app"]
    terminal.run(program(), "-u", "-L", "outer", "new-session", "-s", "outer", *inner)
    terminal.wait_for("8 Repair", "[outer]")
    terminal.press("M-1")
    terminal.wait_for("project: app")


def test_a_command_knows_whether_it_would_end_with_an_offices_session(sandbox, monkeypatch):
    folder = offline_office(sandbox)
    build.reopen(folder)
    elsewhere = tmux("new-session", "-d", "-P", "-F", "#{pane_id}", "cat", "-").strip()
    own, server = pane(folder, "shell").id, tmux("display", "-p", "#{socket_path},#{pid},0").strip()
    assert not navigate.may_run_in(folder)
    with monkeypatch.context() as inside:
        inside.setenv("TMUX", server)
        assert navigate.may_run_in(folder)  # As in a popup.
        for pane_id in (own, elsewhere):
            inside.setenv("TMUX_PANE", pane_id)
            assert navigate.may_run_in(folder) == (pane_id == own)


def test_opening_an_office_starts_the_keeper_that_a_person_stopped(sandbox, office, terminal):
    life.start_and_wait(office)
    life.stop(office)
    build.reopen(office.folder)

    terminal.office(office.folder).wait_for_pane("board")

    wait_for(lambda: life.health(office).running, "the keeper")


def test_attach_imports_nothing_heavy(sandbox, terminal):
    build.reopen(offline_office(sandbox))
    argv = [sys.executable, "-X", "importtime", *OFFICE[1:], "attach", "app"]
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    assert "Attaching needs a terminal" in done.stderr
    imported = set(re.findall(r"\| +(\w+)", done.stderr))
    assert "office" in imported
    assert not imported & {"textual", "rich", "httpx", "git", "libtmux", "psutil", "tomlkit", "msgspec"}


def test_the_switcher_and_the_projects_tab_bring_back_what_a_reboot_took(sandbox, office, terminal):
    shop = sandbox.adopt(sandbox.repo("shop"))
    task = change(shop, "Add a basket", {"basket.py": "\n"})
    listed = {row["session"]: row for row in sandbox.json("ls")}
    assert (listed["app"]["state"], listed["app"]["needs_you"], listed["app"]["running"]) == (
        "closed",
        [],
        [],
    )
    assert listed["shop"]["needs_you"] == [{"key": task.key, "title": task.title, "state": "ready to merge"}]

    terminal.office("attach").wait_for("Switcher", str(office.folder), str(shop.folder))
    terminal.press("j")
    terminal.wait_for("ready to merge Add a basket")
    terminal.press("Enter")
    terminal.wait_until(lambda: terminal.session() == "shop", "shop")
    terminal.press("M-7")
    terminal.wait_for("base branch")
    assert re.search(r"shop +shop +open +0 +1 +/", sandbox.run("ls").stdout)

    terminal.press(")")
    terminal.wait_for("session app, closed")
    terminal.press("Enter")
    terminal.wait_until(lambda: terminal.session() == "app", "app")
    terminal.wait_for("no tasks in this project")
    terminal.press("S")
    terminal.wait_for("Switcher", str(shop.folder))
    terminal.press("j", "Enter")
    terminal.wait_until(lambda: terminal.session() == "shop", "shop again")

    before = pids(shop.folder)
    terminal.wait_for_pane("project")
    terminal.press("R")
    terminal.wait_until(
        lambda: not {None, *before.values()} & set(pids(shop.folder).values()), "eight new panes"
    )
    terminal.wait_for("base branch")
    assert pane(shop.folder, "project").pid != before["project"]
    terminal.press("q")
    assert terminal.wait_for_exit() == 0

    stop_tmux()
    terminal.office("attach", "app").wait_for("no tasks in this project")
