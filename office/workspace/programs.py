"""Programs that a set-up step or a check needs and does not find."""

import re
import shutil

from office.base.environment import shell_environment

# Only those that no set-up step installs. Any other word may be a function, or be there by then.
_TOOLCHAINS = "make just go cargo mvn mix bundle composer npm pnpm yarn bun node uv poetry pipenv python3"
_COMMAND = re.compile(r"""(?:^|&&|[;(])\s*(?:(?!PATH=)\w+=\S*\s+)*([\w.-]+)(?=\s|\)|$)""", re.M)
_MAY_PROVIDE = re.compile(
    r"\b(corepack|source|nvm|mise|asdf|nix|export PATH|command -v|which)\b|^\s*(\. |PATH=\S*$)| -g\b", re.M
)
_NOT_FOUND = re.compile(
    r"^[^\n]*sh: (?:(?:line )?\d+: )?(?:exec: )?([\w./+-]+): (?:command )?not found$"
    r"|^make(?:\[\d+\])?: ([\w./+-]+): (?:No such file|Command not found)"
    r"|python[\d.]*: No module named (\w+)$|Failed to spawn: `(\S+)`|^Command not found: (\S+)",
    re.M,
)


def missing_programs(*scripts: str) -> list[str]:
    """As far as can be told without running them."""
    lines = (line for script in scripts for line in script.split("\n") if not line.lstrip().startswith("#"))
    if _MAY_PROVIDE.search(text := "\n".join(lines)):
        return []
    named = [name for name in dict.fromkeys(_COMMAND.findall(text)) if name in _TOOLCHAINS.split()]
    return [name for name in named if not shutil.which(name, path=shell_environment().get("PATH"))]


def not_found_in(log: str) -> str | None:
    """The program for lack of which a command has failed, going by its last words."""
    found = _NOT_FOUND.search("\n".join(log.strip().split("\n")[-4:]))
    return next(filter(None, found.groups())) if found else None


def how_to_provide(names: str) -> str:
    return (
        f"Install {names}, or open a shell that has it on PATH, "
        "and run `office keeper stop` and `office check` there. "
        "If the project installs it: office config set gate.setup COMMAND"
    )
