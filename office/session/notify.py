"""Telling a person who is looking elsewhere that something needs them."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from html import escape
from pathlib import Path

from office.base.errors import OfficeError
from office.base.text import one_line, start_of
from office.config import settings
from office.session import tmux
from office.session.listing import FOLDER_OPTION

_MAX_TEXT_LENGTH = 200
_APPLESCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"


def alert(folder: Path, text: str) -> None:
    """A bell or a desktop notification, as the user's settings say. With no desktop, the bell."""
    wanted = settings.load().notify
    if wanted == "desktop" and _notify_desktop(f"office: {one_line(folder.name)}", one_line(text)):
        return
    if wanted != "off":
        _ring()


def _ring() -> None:
    """Ring each terminal that shows an office: the person may be looking at another project."""
    try:
        listed = tmux.live(["list-clients", "-F", f"#{{?{FOLDER_OPTION},#{{client_tty}},}}"])
    except OfficeError:  # No tmux is running, so nobody is looking.
        return
    for tty in filter(None, listed):
        with suppress(OSError):  # The terminal has just closed, or takes no output now.
            terminal = os.open(tty, os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK)
            try:
                os.write(terminal, b"\a")
            finally:
                os.close(terminal)


def _notify_desktop(title: str, text: str) -> bool:
    text = start_of(text, _MAX_TEXT_LENGTH)
    if sys.platform == "darwin":
        argv = ["osascript", "-e", _APPLESCRIPT, title, text]
    else:  # The body of a notification is markup, in which notify-send also reads backslash escapes.
        argv = ["notify-send", "--app-name=office", "--", title, escape(text, False).replace("\\", "\\\\")]
    if not shutil.which(argv[0]):
        return False
    try:
        return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=10).returncode == 0
    except subprocess.TimeoutExpired:
        return False
