"""A real client, sent real keys and clicks."""

import os
import re
import signal
import sys

import pytest

from office.base.environment import machine_name
from office.config import settings
from office.session import build, listing, navigate, notify, status_line
from office.session import tmux as tmux_program
from tests.support.conda import conda_program
from tests.support.sessions import NAMES, offline_office, outcomes, pane, pids, wait_for_shell, windows
from tests.support.terminal import tmux
from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow

USERS_CONFIG = """
set -g prefix C-a
set -g base-index 5
set -g pane-base-index 1
set -g renumber-windows on
set -g allow-rename on
set -g status-left '#S mine '
bind -n M-2 set -g @pressed M-2
bind -n M-h set -g @pressed M-h \\; set -g @second "a 'b'; c"
bind -n 'M-;' if "ps -t '#{pane_tty}' | grep -qE '^\\S+ (g?vim?)$'" 'send-keys C-h' { select-pane -L }
bind -n 'M-"' display '~ $HOME %% #{pid}'
bind -n 'M-\\' display "two\\nlines"
bind -n -r -N 'a note' 'M-#' display é
bind -n 'M-{' display '{}'
"""


def pressed(terminal, key):
    terminal.press(key)
    terminal.wait_until(lambda: tmux("show", "-gqv", "@pressed") == f"{key}\n", f"the user's own {key}")


def everyones_settings():
    tables = [["list-keys", "-T", table] for table in ("root", "prefix", "copy-mode")]
    options = [["show", flags] for flags in ("-s", "-g", "-gw")]
    own = [["show", "-t", "=mine:"], ["show", "-p", "-t", "=mine:"], ["display", "-p", "-t", "=mine:", "#I"]]
    return [tmux(*query) for query in (*tables, *options, ["show-hooks", "-g"], *own)]


@pytest.fixture(params=["the machine's tmux", "the tmux that office installs"])
def each_tmux(request, sandbox):
    if "installs" in request.param:
        (sandbox.bin / "tmux").symlink_to(conda_program("tmux"))


@pytest.mark.usefixtures("each_tmux")
def test_keys_and_clicks_reach_every_pane_under_a_users_own_config(sandbox, terminal):
    (sandbox.home / ".tmux.conf").write_text(USERS_CONFIG)
    folder = offline_office(sandbox)
    tmux("new-session", "-d", "-s", "mine", "cat", "-")
    before = everyones_settings()
    own_pane = {"TMUX": tmux("display", "-p", "#{socket_path},#{pid},0").strip(), "TMUX_PANE": "%0"}
    sandbox.run("rebuild", cwd=folder, env=own_pane)
    assert everyones_settings() == before

    def keys(table):
        rows = (
            row.replace(f"-T {table}", "", 1).split() for row in tmux("list-keys", "-T", table).splitlines()
        )
        return [row for row in rows if not re.fullmatch(r"M-\d|Enter", row[1])]

    assert keys("office") == keys("root")
    terminal.attach("app").wait_for("1 Shell 2 Board 3 New 4 Agents 5 Work 6 Costs 7 Project 8 Repair")
    assert terminal.pane() == "board"
    for number, name in enumerate(NAMES, 1):
        terminal.press(f"M-{number}")
        terminal.wait_for_pane(name)
    terminal.press("C-a", "4")
    terminal.wait_for_pane("agents")
    terminal.click_on("5 Work", row=-1)
    terminal.wait_for_pane("work")
    pressed(terminal, "M-h")
    assert tmux("show", "-gv", "@second") == "a 'b'; c\n"

    tmux("kill-pane", "-t", pane(folder, "new").id)
    tmux("rename-window", "-t", pane(folder, "costs").id, "money")
    tmux("move-window", "-r", "-t", "=app:")
    terminal.press("M-6")
    terminal.wait_for_pane("costs")
    terminal.press("M-3")
    terminal.wait_for("New task was closed")
    navigate.go_to(folder, "new")
    terminal.wait_for_pane("new")

    with pytest.MonkeyPatch.context() as inside:
        panes = {name: pane(folder, name).id for name in ("new", "work")}
        inside.setenv("TMUX", own_pane["TMUX"])
        for name, pane_id in panes.items():
            inside.setenv("TMUX_PANE", pane_id)
            assert navigate.is_shown() == (name == "new")

    other = terminal.another().attach("mine")
    other.wait_for("mine mine")
    pressed(other, "M-2")
    assert terminal.pane() == "new"


@pytest.mark.usefixtures("each_tmux")
def test_the_status_line_and_a_pane_that_ends(sandbox, terminal):
    folder = offline_office(sandbox)
    build.reopen(folder)
    tmux("set", "-g", "status-interval", "0")
    # A Board that publishes nothing, so that the figures on the line are this test's.
    tmux("respawn-pane", "-k", "-t", pane(folder, "board").id, "sh", "-c", "echo; echo the cause; exec cat")
    terminal.attach("app").wait_for("the cause")
    status_line.publish(folder, 2, 1, "~$0.0042")
    terminal.wait_for(re.compile(r"1 Shell .* 8 Repair +▸2 !1 ~\$0\.0042$"))
    terminal.resize(200, 50)
    tmux("new-window", "-d", "-t", "=app:", "-n", "logs", "cat", "-")
    status_line.publish(folder, 0, 3, "#(id) #[blink]")
    terminal.wait_for("3 New task", "9 logs", "0 running · 3 need you · today #(id) #[blink]")

    ended = pids(folder)["board"]
    os.kill(ended, signal.SIGKILL)
    terminal.wait_for("the cause", "Board has ended", "Press Enter to start it again")
    terminal.wait_gone("3 need you")
    terminal.press("Enter")
    terminal.wait_gone("has ended")
    assert pids(folder)["board"] not in (None, ended)


def test_an_alert_rings_only_terminals_that_show_an_office(sandbox, terminal):
    folder = offline_office(sandbox)
    build.reopen(folder)
    tmux("new-session", "-d", "-s", "mine", "cat", "-")
    terminal.attach("app")
    other = terminal.another().attach("mine")
    tmux("respawn-pane", "-k", "-t", pane(folder, "board").id, "cat", "-")

    settings.save_value(("notify",), "off")
    notify.alert(folder, "APP-1 asks")
    terminal.type("typed later")
    terminal.wait_for("typed later")
    assert not terminal.rang()

    settings.save_value(("notify",), "desktop")  # The sandbox has no desktop, so the bell stands in.
    notify.alert(folder, "APP-1 asks")
    terminal.wait_until(terminal.rang, "the bell")
    assert not other.rang()


@pytest.mark.usefixtures("each_tmux")
def test_the_desk_has_three_panes_side_by_side_where_they_fit(sandbox, terminal):
    folder = offline_office(sandbox, layout="desk")
    build.reopen(folder)
    terminal.attach("app", size=(200, 50)).wait_for("2 Board   4 Agents   5 Work")

    def desk():
        shown = tmux("list-panes", "-t", "=app:Desk", "-F", "#{@office_pane} #{pane_top} #{pane_width}")
        return [(name, top, int(width) // 10) for name, top, width in map(str.split, shown.splitlines())]

    side_by_side = [("board", "0", 6), ("agents", "0", 6), ("work", "0", 6)]
    terminal.wait_until(lambda: desk() == side_by_side, "three columns")
    assert terminal.pane() == "board"
    tmux("kill-pane", "-t", pane(folder, "agents").id)
    assert build.reopen(folder).panes == outcomes("adopted", agents="created")
    assert desk() == side_by_side

    terminal.resize(80, 24)
    terminal.wait_for("3 New 6 Costs")
    terminal.press("M-5")
    terminal.wait_until(lambda: desk()[2] == ("work", "0", 8), "Work alone on the narrow screen")

    before = pids(folder)
    build.open_session(folder, "app", "windows")
    assert windows(folder)[1:5] == [(2, "Board"), (3, "New task"), (4, "Agents"), (5, "Work")]
    assert pids(folder) == before


@pytest.mark.parametrize("shell", ["fish", "zsh", "default-command"])
def test_shell_is_the_users_own_under_a_box(sandbox, terminal, shell):
    if shell == "default-command":
        config, question = "set -g default-command 'KIND=chosen sh -i'", "echo it is $KIND"
    else:
        config, question = (
            f"set -g default-shell {conda_program(shell)}",
            'echo "it is $ZSH_NAME$FISH_VERSION"',
        )
    (sandbox.home / ".tmux.conf").write_text(config + "\n")
    (sandbox.home / ".zshrc").touch()
    folder = offline_office(sandbox)
    build.reopen(folder)
    terminal.attach("app").press("M-1")
    terminal.wait_for("project: app", f"folder:  {folder}", f"machine: {machine_name()}")
    wait_for_shell(folder)
    terminal.type(f"{question}\r")
    terminal.wait_for(re.compile(r"it is " + {"fish": r"\d", "zsh": "zsh"}.get(shell, "chosen")))
    assert build.reopen(folder).panes == outcomes("adopted")

    terminal.type("sleep 600\r")
    terminal.wait_until(lambda: build.users_work(folder) == ["sleep 600 in window Shell"], "a busy shell")
    terminal.press("C-c")
    terminal.wait_until(lambda: not build.users_work(folder), "an idle shell")
    terminal.type("exit\r")
    terminal.wait_for("Shell has ended")
    terminal.press("Enter")
    terminal.wait_until(lambda: not listing.require_session(folder).pane("shell").dead, "a new shell")


def test_a_pane_whose_exit_tmux_misses_still_says_that_it_ended(sandbox, terminal):
    folder = offline_office(sandbox)
    build.reopen(folder)
    terminal.attach("app")
    # tmux 3.3 mostly loses the exit of a program that closes its terminal just before.
    quitter = [sys.executable, "-c", "import os; input('waiting'); os.closerange(0, 3); os._exit(1)"]
    for _ in range(2):
        tmux("respawn-pane", "-k", "-t", pane(folder, "board").id, *quitter)
        terminal.wait_gone("has ended")
        terminal.wait_for("waiting")
        terminal.press("Enter")
        terminal.wait_for("Board has ended")


def recorded(sandbox, folder, name):
    """Put a program in a pane that keeps the bytes that it is sent, and return the way to read them."""
    file = sandbox.home / f"{name}.keys"
    keep = 'stty raw -echo; exec cat > "$0"'
    tmux("respawn-pane", "-k", "-t", pane(folder, name).id, "sh", "-c", keep, str(file))
    wait_for(file.exists, f"the program in {name}", every=0.05)
    return lambda: file.read_bytes().decode()


@pytest.mark.usefixtures("each_tmux")
def test_keys_that_arrive_together_go_where_they_would_one_by_one(sandbox, terminal):
    folder = offline_office(sandbox)
    build.reopen(folder)
    board, new = (recorded(sandbox, folder, name) for name in ("board", "new"))
    terminal.attach("app").wait_for("2 Board")

    terminal.type("jjj\x1b3a title\r\x1b2kkk.")
    terminal.wait_until(lambda: board().endswith("."), "the last key")
    assert (board(), new()) == ("jjjkkk.", "a title\r")


@pytest.mark.usefixtures("each_tmux")
@pytest.mark.parametrize(
    "own_key", ["", "set -g prefix `", "set -g prefix2 '\\'", "bind -n C-j display down"]
)
def test_pasted_text_stays_text_whatever_keys_the_user_has(sandbox, terminal, own_key):
    folder = offline_office(sandbox)
    build.reopen(folder)
    tmux_program.run_script([own_key])
    build.reopen(folder)
    board = recorded(sandbox, folder, "board")
    terminal.attach("app").wait_for("2 Board")

    text = "Rename `q` to \\q\nin\tall files\r" * 3 + "."
    terminal.type(f"\x1b[200~{text}\x1b[201~")
    terminal.wait_until(lambda: "." in board(), "the end of the text")
    assert re.sub(r"\x1b\[20[01]~", "", board()) == text
