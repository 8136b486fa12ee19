"""The shell that tmux would start for this user."""

import os
import shutil
import signal
from pathlib import Path
from typing import NoReturn

from office.base.environment import without_paperclip
from office.session import tmux


def become_shell() -> NoReturn:
    """Replace this process with the user's login shell, or with their tmux `default-command`."""
    shell = shutil.which(os.environ.get("SHELL", "")) or "/bin/sh"
    command = ""
    if os.environ.get("TMUX") and (pane := os.environ.get("TMUX_PANE")):
        command = tmux.run(["display-message", "-p", "-t", pane, "#{default-command}"]).strip()
    argv = [shell, "-c", command] if command else [f"-{Path(shell).name}"]
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execve(shell, argv, without_paperclip())
