"""Running tmux: one process for a whole chain of commands, and words that stay words.

`live` does the work on a session that is up, through libtmux. `run` is for finding a session and bringing it
up. That needs a clean environment and standard input, and would take twice as long with libtmux's import.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from office.base import paths
from office.base.environment import without_paperclip
from office.base.errors import OfficeError
from office.base.text import first_line

if TYPE_CHECKING:
    import libtmux

Command = Sequence[str]

TIMEOUT_SECONDS = 60
_NO_SERVER = re.compile(r"no server running|error connecting .*\((No such file|Connection refused)")


def program() -> Path:
    """The user's own tmux, or else the one that office installed."""
    found = shutil.which("tmux") or shutil.which(paths.in_runtime("tmux") / "bin" / "tmux")
    if not found:
        raise OfficeError("no-tmux", "tmux is not installed.", "Run `office` in the folder to install it.")
    return Path(found)


@cache
def _server(tmux_bin: Path) -> "libtmux.Server":
    # On import it reads sys.stdout.encoding, which the stand-in of a running Textual app lacks.
    with redirect_stdout(sys.__stdout__):
        import libtmux

    return libtmux.Server(tmux_bin=tmux_bin)


def live(*commands: Command) -> list[str]:
    """Run a chain of commands, which stops at its first error, and return the lines that it printed."""
    done = _server(program()).cmd(*chain(*commands))
    if done.returncode:
        raise failure("\n".join(done.stderr))
    return done.stdout


def run(*commands: Command, script: str = "") -> str:
    """As `live`, but by starting the program directly."""
    done = _call(commands, script)
    if "server exited unexpectedly" in done.stderr:  # It was leaving, with its last session, as we called.
        done = _call(commands, script)
    if done.returncode:
        raise failure(done.stderr or done.stdout)
    return done.stdout


def run_script(lines: Iterable[str]) -> None:
    """Run lines in tmux's own syntax. They have no size limit, and no other user can see them in `ps`."""
    run(["source-file", "-"], script="".join(f"{line}\n" for line in lines))


def failure(output: str) -> OfficeError:
    cause = first_line(output)
    if _NO_SERVER.search(cause):
        return OfficeError("no-tmux-server", "tmux is not running.", "Run `office` in the folder.")
    return OfficeError(
        "tmux",
        f"tmux answered: {cause}",
        "Check that `tmux ls` works. office needs tmux 3.2 or later, with a server of the same version.",
    )


def chain(*commands: Command) -> list[str]:
    return [word for command in commands for word in (";", *map(literal, command))][1:]


def literal(word: str) -> str:
    """A word for tmux's command line, where a final semicolon would end the command."""
    return f"{word[:-1]}\\;" if word.endswith(";") else word


def line(*commands: Command) -> str:
    """A chain of commands as one line of a script."""
    return " ; ".join(" ".join(map(_quoted, command)) for command in commands)


def unformatted(text: str) -> str:
    """Text for an argument that tmux expands, where `#(…)` would run. tmux leaves `#[` and `##[` alone."""
    return re.sub(r"#(?!#*\[)", "##", text)


def _quoted(word: str) -> str:
    escaped = re.sub(rb"[^\w /@=:,.+-]", lambda found: b"\\%03o" % found[0][0], os.fsencode(word))
    return f'"{escaped.decode()}"'


def _call(commands: Sequence[Command], script: str) -> "subprocess.CompletedProcess[str]":
    try:
        return subprocess.run(
            [program(), "-u", *chain(*commands)],
            input=script,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            env=without_paperclip(),  # A server that this call starts keeps this environment for good.
            start_new_session=True,  # The chain may replace the very pane that calls.
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise failure(f"nothing for {TIMEOUT_SECONDS} seconds") from error
