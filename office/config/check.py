"""`.harness/check.sh`: the project's check."""

import re
import shutil
from pathlib import Path

from office.base.files import read_typed_text, write_atomic
from office.config.project import CHECK_FILE, FOLDER, file_path, keep_copy, require_own_dir

NO_CHECK = "no check configured"
_LOOSENS = re.compile(r"\s*set\s[^#]*\+")
_STOPS_AT_FAILURE = re.compile(r"\s*set\s+(-[a-z]*e|-o\s+errexit)")
_SHELL_OPTIONS = re.compile(r"set(\s+([-+][a-z]+|pipefail|errexit|nounset|xtrace))+\s*(#.*)?")


def check_path(folder: Path) -> Path:
    return file_path(folder, CHECK_FILE)


def read_check(folder: Path) -> str | None:
    """The script with clean line endings, or None when it is missing or runs no command."""
    path = check_path(folder)
    script = read_typed_text(path) if path.exists() or path.is_symlink() else ""
    return script if check_commands(script) else None


def check_commands(script: str) -> list[str]:
    """The lines that do something: no comments, blank lines or shell options."""
    return [line.strip() for line in script.split("\n") if _is_command(line)]


def place_check(folder: Path, script: str, place: Path) -> list[str]:
    """Put the script in a new folder of a checkout, with the files beside it. Returns its command.

    So `cd "$(dirname "$0")/.."` reaches the checkout, and `$(dirname "$0")/lint.sh` is the user's own.
    """
    place.mkdir()
    for sibling in check_path(folder).parent.glob("*"):
        if sibling.is_file():
            shutil.copy(sibling, place)
    for name, text in ((".gitignore", "*\n"), ("check.sh", script)):
        (place / name).unlink(missing_ok=True)
        (place / name).write_text(text, encoding="utf-8")
    first = script.partition("\n")[0]
    interpreter = first[2:].strip().split(None, 1) if first.startswith("#!") else []
    return [*(interpreter or ["sh"]), str(place / "check.sh")]


def set_check(folder: Path, command: str) -> None:
    """Replace the script's commands, as the user asked, and keep its comments."""
    require_own_dir(folder)
    path = check_path(folder)
    script = read_typed_text(path) if path.exists() else "#!/bin/sh"
    # Without `set -e` in force, only the last command could fail the check.
    lines = [line for line in script.split("\n") if not _is_command(line) and not _LOOSENS.match(line)]
    kept = "\n".join(lines).rstrip("\n") + ("" if any(map(_STOPS_AT_FAILURE.match, lines)) else "\nset -e")
    own = (folder / FOLDER / CHECK_FILE).resolve()
    write_atomic(own, f"{kept}\n{command.strip()}".strip("\n") + "\n", 0o755)
    keep_copy(folder)


def _is_command(line: str) -> bool:
    text = line.strip()
    return bool(text) and not text.startswith("#") and not _SHELL_OPTIONS.fullmatch(text)
