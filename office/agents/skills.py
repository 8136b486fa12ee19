"""Which skills a project has, and which of them this machine's user has enabled."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from office.agents.roles import SHIPPED
from office.agents.skill_files import Source, read_skills, refused, require_name
from office.base import formats
from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.paths import data_dir, folder_key
from office.base.text import did_you_mean
from office.config.harness import FOLDER, harness_dir, require_own_dir


class Skill(msgspec.Struct, frozen=True):
    name: str
    origin: Literal["office", "project"]
    folder: Path
    enabled: bool


class Choices(formats.Versioned, kw_only=True):
    """Kept outside the repository, so that a clone cannot enable its own skills."""

    enabled: dict[str, bool] = {}  # By "origin/name".


def list_skills(folder: Path) -> dict[str, Skill]:
    """A project's skill overrides a shipped one, and is off until enabled. Shipped ones start enabled."""
    chosen, skills = _choices(folder).enabled, {}
    places: dict[Literal["office", "project"], Path] = {"office": SHIPPED / "skills", "project": _own(folder)}
    for origin, place in places.items():
        for path in place.iterdir() if place.is_dir() else ():
            if path.is_symlink() or path.is_dir() or f"{origin}/{path.name}" in chosen:
                enabled = chosen.get(f"{origin}/{path.name}", origin == "office")
                skills[path.name] = Skill(path.name, origin, path, enabled)
    return dict(sorted(skills.items()))


def skills_of_role(folder: Path, role: str, names: Sequence[str]) -> list[Source]:
    """The files that a role's agents read. Raises `skill-not-enabled` and `skill-refused`."""
    for name in names:
        require_name(name, f"The skill {name!r} of the role {role}")
        if names.count(name) > 1:
            raise refused(f"The skill {name}", f"is listed twice by the role {role}", "List it once.")
    skills = list_skills(folder) if names else {}
    for name in names:
        enable = f"`office skill enable {'-- ' * name.startswith('-')}{name}`"
        if name not in skills:
            hint = did_you_mean(name, skills, "")
            raise OfficeError(
                "skill-not-enabled",
                f"The role {role} lists the skill {name}, which this project does not have.",
                f"{hint} Add it with `office skill add PATH`, then run {enable}.".strip(),
            )
        if not skills[name].enabled:
            raise OfficeError(
                "skill-not-enabled",
                f"The role {role} lists the skill {name}, which is not enabled on this machine.",
                f"Read {skills[name].folder}, then run {enable}.",
            )
    return read_skills([skills[name].folder for name in names])


def set_enabled(folder: Path, name: str, enabled: bool) -> Skill:
    require_name(name, f"The skill {name!r}")
    skills = list_skills(folder)
    if name not in skills:
        fix = did_you_mean(name, skills, "Add it with `office skill add PATH`.")
        raise OfficeError("no-such-skill", f"This project has no skill {name!r}.", fix)
    with locked(_choices_path(folder).with_suffix(".lock"), "changing skills"):
        choices = _choices(folder)
        choices.enabled[f"{skills[name].origin}/{name}"] = enabled
        formats.save(_choices_path(folder), choices)
    return msgspec.structs.replace(skills[name], enabled=enabled)


def add_skill(folder: Path, source: Path) -> Skill:
    """Copy a skill's folder into the project. It is not enabled by this."""
    require_own_dir(folder)
    source = Path(os.path.normpath(source.absolute()))
    source = source.parent if source.name == "SKILL.md" else source
    files, target = read_skills([source]), _own(folder) / source.name
    if not os.path.lexists(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder / FOLDER) as draft:
            write_skills(files, Path(draft))
            for file in files:
                shutil.copymode(source / file.path, Path(draft, file.skill, file.path))
            Path(draft, source.name).rename(target)
    elif read_skills([target]) != files:
        raise OfficeError("exists", f"{target} exists and differs.", "Remove it first, or edit it there.")
    return list_skills(folder)[source.name]


def write_skills(files: Iterable[Source], into: Path) -> None:
    for file in files:
        target = into / file.skill / file.path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(file.content)


def skill_problem(skill: Skill) -> OfficeError | None:
    try:
        read_skills([skill.folder])
    except OfficeError as error:
        return error
    return None


def _own(folder: Path) -> Path:
    place = harness_dir(folder) / "skills"
    if place.is_symlink():
        raise refused(
            place, "is a link", "Make it a folder, and add each skill with `office skill add PATH`."
        )
    return place


def _choices(folder: Path) -> Choices:
    return formats.load(_choices_path(folder), Choices) or Choices()


def _choices_path(folder: Path) -> Path:
    return data_dir() / "skills" / f"{folder_key(folder)}.json"
