"""Roles: a contract, and the skills that its agents know. A project's file overrides a shipped one."""

from pathlib import Path

import msgspec

from office.base.errors import OfficeError
from office.base.text import did_you_mean
from office.config import toml_file
from office.config.harness import FOLDER, harness_dir

SHIPPED = Path(__file__).with_name("shipped")
BUILDER = "builder"
PLANNER = "planner"
REVIEWER = "reviewer"


class Role(msgspec.Struct, frozen=True, kw_only=True):
    version: int = 1
    contract: str
    skills: tuple[str, ...] = ()
    extensions: tuple[str, ...] = ()  # Of the user's own Pi extensions.
    mcp_servers: tuple[str, ...] = ()  # Of the user's own MCP servers.


def role_files(folder: Path) -> dict[str, Path]:
    places = (SHIPPED / "roles", harness_dir(folder) / "roles")
    return dict(sorted({path.stem: path for place in places for path in place.glob("[!.]*.toml")}.items()))


def role_name(folder: Path, typed: str) -> str:
    """The role that `typed` means, in any letter case."""
    names = role_files(folder)
    if typed in names:
        return typed
    for name in names:
        if name.casefold() == typed.strip().casefold():
            return name
    fix = did_you_mean(typed, names, f"The roles are {', '.join(names)}. Add one in {FOLDER}/roles/.")
    raise OfficeError("no-such-role", f"There is no role {typed!r}.", fix)


def load_role(folder: Path, name: str) -> Role:
    return toml_file.read(role_files(folder)[role_name(folder, name)], Role)
