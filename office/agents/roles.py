"""Roles: a contract, and the skills that its agents know. A project's file overrides a shipped one."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from office.base.errors import OfficeError
from office.base.text import did_you_mean
from office.config import toml_file
from office.config.project import harness_dir

SHIPPED = Path(__file__).with_name("shipped")
BUILDER = "builder"
PLANNER = "planner"
REVIEWER = "reviewer"


class Role(msgspec.Struct, frozen=True, kw_only=True):
    """With all that it inherits."""

    version: int = 1
    extends: str = ""
    contract: str
    skills: tuple[str, ...] = ()
    skills_on_disk: tuple[str, ...] = ()
    extensions: tuple[str, ...] = ()  # Of the user's own, where the harness has such.
    mcp_servers: tuple[str, ...] = ()  # Of the user's own MCP servers.

    @property
    def all_skills(self) -> tuple[str, ...]:
        return (*self.skills, *self.skills_on_disk)


class RoleFile(msgspec.Struct, frozen=True, kw_only=True):
    version: int = 1
    extends: str = ""
    contract: str | None = None
    skills: tuple[str, ...] = ()
    skills_on_disk: tuple[str, ...] = ()
    without_skills: tuple[str, ...] = ()  # Of those that it would inherit.
    extensions: tuple[str, ...] = ()
    mcp_servers: tuple[str, ...] = ()


# Files as they would be after a change, by path.
Drafts = Mapping[Path, RoleFile]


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
    fix = did_you_mean(typed, names, f"The roles are {', '.join(names)}. `office role new` adds one.")
    raise OfficeError("no-such-role", f"There is no role {typed!r}.", fix)


def load_role(folder: Path, name: str) -> Role:
    return role_at(folder, role_files(folder)[role_name(folder, name)])


def role_at(folder: Path, path: Path, drafts: Drafts | None = None) -> Role:
    role = Role(contract="")
    for file in reversed(lineage(folder, path, drafts).values()):
        role = _extended(role, file)
    return role


def lineage(folder: Path, path: Path, drafts: Drafts | None = None) -> dict[Path, RoleFile]:
    """This file, the one that it extends, and so on. A role that names itself extends the shipped one."""
    files: dict[Path, RoleFile] = {}
    while path not in files:
        file = files[path] = (drafts or {}).get(path) or toml_file.read(path, RoleFile)
        if file.extends:
            path = _parent(folder, path, file.extends, drafts or {})
        elif file.contract is None:
            fix = f'Add it, or extends = "{BUILDER}".'
            raise OfficeError("bad-config", f"{path}: contract is missing.", fix)
        else:
            return files
    circle = " extends ".join(each.stem for each in (*files, path))
    raise OfficeError(
        "bad-config", f"{path}: {circle}, which is a circle.", "Change `extends` in one of them."
    )


def shipped_file(name: str) -> Path | None:
    return next((path for path in (SHIPPED / "roles").glob("*.toml") if path.stem == name), None)


def _parent(folder: Path, child: Path, typed: str, drafts: Drafts) -> Path:
    try:
        name = role_name(folder, typed)
    except OfficeError as error:
        raise OfficeError(
            "bad-config", f"{child}: it extends {typed!r}, which is no role.", error.fix
        ) from None
    if name == child.stem:
        return shipped_file(name) or child
    return next((path for path in drafts if path.stem == name), role_files(folder)[name])


def _extended(parent: Role, file: RoleFile) -> Role:
    """A skill that both list has the form that the file gives it."""
    settled = {*file.skills, *file.skills_on_disk, *file.without_skills}
    contracts = [parent.contract, file.contract or ""]
    return Role(
        extends=file.extends,
        contract=f"{contracts[0].rstrip()}\n\n{contracts[1]}" if all(contracts) else "".join(contracts),
        skills=(*(name for name in parent.skills if name not in settled), *file.skills),
        skills_on_disk=(
            *(name for name in parent.skills_on_disk if name not in settled),
            *file.skills_on_disk,
        ),
        extensions=tuple(dict.fromkeys((*parent.extensions, *file.extensions))),
        mcp_servers=tuple(dict.fromkeys((*parent.mcp_servers, *file.mcp_servers))),
    )
