"""The user's editor."""

import os
import shlex
import shutil
from pathlib import PurePath

from office.base.errors import OfficeError

# Any other editor might take +12 for the name of a file.
_KNOW_PLUS_LINE = ("emacs", "emacsclient", "joe", "kak", "micro", "nano", "nvim", "vi", "vim")


def editor_command(path: str | None = None, line: int | None = None) -> list[str]:
    """The command that opens `path`, at `line` where the editor can. Without a path, append one."""
    chosen = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
    found = chosen or next(filter(shutil.which, ("editor", "nano", "vim", "vi")), "")
    if not found:
        raise OfficeError("no-editor", "No editor was found.", "Set $EDITOR, then run office rebuild.")
    at_line = [f"+{line}"] if line and PurePath(found.split()[0]).name in _KNOW_PLUS_LINE else []
    # As in git, the variable is a piece of shell, and the file follows as an argument.
    return ["sh", "-c", f'{found} "$@"', shlex.quote(found), *at_line, *([path] if path else [])]
