"""Names, paths and values stay text, whatever tmux would make of them."""

import os
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from office.session import listing, tmux
from office.session.build import MAX_NAME_LENGTH, clean_name
from office.session.environment import environment_commands
from office.session.layout import is_pane_command, pane_command
from office.session.status_line import summaries
from panes.shared.theme import default_theme
from panes.shell import box

SIGNS = st.text("#{}[]();,$~'\"\\% -aS=é日", min_size=1, max_size=12)


@pytest.fixture
def server(terminal):
    tmux.run(["new-session", "-d", "-s", "words", "cat", "-"])


def test_any_word_reaches_tmux_unchanged(server):
    @settings(max_examples=60)
    @given(SIGNS)
    @example(";")
    @example("a\\;")
    @example("~/$HOME\n# two")
    def check(word):
        tmux.run(["set-buffer", "-b", "argv", "--", word])
        tmux.run_script([tmux.line(["set-buffer", "-b", "script", "--", word])])
        assert [tmux.run(["show-buffer", "-b", way]) for way in ("argv", "script")] == [word, word]

    check()


def test_a_clean_name_is_kept_as_it_is_and_finds_its_session(server):
    @settings(max_examples=60)
    @given(SIGNS.map(clean_name))
    @example("#(echo ran)")
    @example("C#Sharp #{pid} #[bold] ##[x]")
    def check(name):
        tmux.run(["rename-session", "-t", "$0", "--", tmux.unformatted(name)])
        assert [session.name for session in listing.sessions()] == [name]
        tmux.run(["has-session", "-t", f"={name}:"])

    check()


@given(st.text(max_size=300))
def test_cleaning_a_name_twice_changes_nothing(wanted):
    name = clean_name(wanted)
    assert 0 < len(name) <= MAX_NAME_LENGTH
    assert clean_name(name) == name


@given(st.binary(min_size=1).filter(lambda raw: b"\0" not in raw))
def test_any_folder_fits_the_option(raw):
    assert listing.folder_value(Path(os.fsdecode(b"/" + raw))).isascii()


@pytest.mark.parametrize(
    ("argv", "ours"),
    [
        (pane_command("board", Path("/code/app")), True),
        (["/old/venv/bin/python3.12", "-P", "-m", "panes", "board", "--folder", "/code/app"], True),
        (["python", "-m", "panes", "board", "--folder", "/code/app"], True),
        ([sys.executable, "-P", "-m", "panes", "work", "--folder", "/code/app"], False),
        (pane_command("board", Path("/code/app-2")), False),
        (pane_command("board", Path("/other/app")), False),
        ([*pane_command("board", Path("/code/app")), "--alone"], False),
        (["python", "-c", "input()", "-m", "panes", "board", "--folder", "/code/app"], False),
        (["tail", "-m", "panes", "board", "--folder", "/code/app"], False),
        (["sh", "-c", "python -P -m panes board --folder /code/app"], False),
        (["-bash"], False),
    ],
)
def test_only_that_pane_of_that_folder_counts(argv, ours):
    assert is_pane_command(argv, "board", Path("/code/app")) is ours


def test_the_callers_environment_wins_and_holds_no_token(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    caller = {"HOME": "/h", "OFFICE_HOME": "near", "PAPERCLIP_API_KEY": "secret", "TERM": "x", "f%%": "() {"}
    shown = "PAPERCLIP_API_KEY=old\nGIT_DIR=/x\nPLUGIN_PATH=/p\n-DISPLAY\n"
    commands = [command[3:] for command in environment_commands("$1", shown, caller)]
    wanted = {"HOME": "/h", "OFFICE_HOME": str(tmp_path / "near"), "OFFICE_OUTER_TERM": "x"}
    assert dict(command for command in commands if command[0] != "-r") == wanted
    removed = {command[1] for command in commands if command[0] == "-r"}
    assert removed >= {"PAPERCLIP_API_KEY", "GIT_DIR", "OFFICE_RUNTIME", "XDG_DATA_HOME"}
    assert not removed & {"PLUGIN_PATH", "HOME", "OFFICE_HOME"}


@pytest.mark.parametrize(
    ("caller", "theme"),
    [
        ({"TERM": "linux"}, "ansi-dark"),
        ({"TERM": "xterm-16color", "COLORFGBG": "0;15"}, "ansi-light"),
        ({"TERM": "xterm-256color"}, "office-dark"),
        ({"TERM": "xterm", "COLORTERM": "truecolor"}, "office-dark"),
        ({"TERM": "tmux-256color", "TMUX": "/tmp/socket,99,1", "OFFICE_OUTER_TERM": "linux"}, "ansi-dark"),
    ],
)
def test_the_default_theme_suits_the_terminal_that_shows_tmux(caller, theme):
    session = dict(command[3:] for command in environment_commands("$1", "", caller) if "-r" not in command)
    with patch.dict(os.environ, {**session, "TERM": "tmux-256color"}, clear=True):
        assert default_theme() == theme


def test_a_rebuild_from_a_pane_keeps_the_ssh_agent_of_the_latest_attach():
    caller = {"TMUX": "/tmp/socket,99,1", "SSH_AUTH_SOCK": "/old"}
    assert not any("SSH_AUTH_SOCK" in command for command in environment_commands("$1", "", caller))
    assert any("/old" in command for command in environment_commands("$2", "", caller))


def test_a_cost_that_does_not_fit_is_marked_as_cut_and_never_shows_other_digits():
    assert summaries(0, 0, "~$0.0042+")[1].endswith(" ~$0.0042+")
    assert summaries(0, 0, "$12,345,678.90")[1].endswith(" $…")
    assert all("unreachable" in text for text in summaries(None, None, "$1"))


@given(st.text("a/ 日é\x1b\n", max_size=200), st.integers(20, 200))
def test_the_shells_box_is_square_and_fits(folder, columns):
    (width,) = {cell_len(row) for row in box({"project": "app", "folder": folder}, columns)}
    assert width <= columns
