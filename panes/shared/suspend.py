"""Handing the terminal to another program: a shell, an editor, a sign-in."""

import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from textual.app import App

from office.base.editor import editor_command
from office.base.environment import without_paperclip
from office.base.errors import OfficeError, from_os_error
from office.base.files import read_typed_text


def run_program(
    app: App[Any], argv: Sequence[str | Path], cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> int:
    """Run a program on the pane's terminal, and return its exit status. The pane comes back afterwards."""
    failure: OSError | None = None
    with terminal_lent(app):
        try:
            status = subprocess.call(argv, cwd=cwd, env=without_paperclip() if env is None else env)
        except OSError as error:
            failure = error
    if failure:
        raise from_os_error(failure) from failure
    return status


@contextmanager
def terminal_lent(app: App[Any]) -> Iterator[None]:
    """While this lasts, Ctrl+C is the other program's, and a hang-up ends the pane at once."""
    if app.is_headless:
        yield
        return
    suspension = app.suspend()
    suspension.__enter__()
    interrupt = signal.signal(signal.SIGINT, lambda *_: None)
    hang_up = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, interrupt)
        signal.signal(signal.SIGHUP, hang_up)
        suspension.__exit__(None, None, None)  # Textual would not resume after an exception.


def edit_text(app: App[Any], text: str, suffix: str = ".md") -> str | None:
    """The text as the user's editor left it, or None when the editor was left with an error."""
    with tempfile.TemporaryDirectory(prefix="office-") as folder:
        path = Path(folder) / f"text{suffix}"
        path.write_text(text + "\n" if text else "", encoding="utf-8")
        status = run_program(app, editor_command(str(path)))
        if status in (126, 127):
            raise OfficeError("no-editor", "The editor could not be started.", "Check $VISUAL and $EDITOR.")
        return None if status else read_typed_text(path).removesuffix("\n")
