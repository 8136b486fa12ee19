"""Which skills a project has, and which of them this machine's user has enabled."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from office.agents.roles import SHIPPED, Role
from office.agents.skill_files import OnDisk, Source, list_on_disk, read_skills, refused, require_name
from office.base import formats
from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.paths import data_dir, folder_key
from office.base.text import did_you_mean
from office.config.project import harness_dir


class Skill(msgspec.Struct, frozen=True):
    name: str
    origin: Literal["office", "project"]
    folder: Path
    enabled: bool


class RoleSkills(NamedTuple):
    whole: list[Source]
    on_disk: list[OnDisk]


class Choices(formats.Versioned, kw_only=True):
    """Kept outside the repository, so that a clone cannot enable its own skills."""

    enabled: dict[str, bool] = {}  # By "origin/name".


def list_skills(folder: Path) -> dict[str, Skill]:
    """A project's skill overrides a shipped one, and is off until enabled. Shipped ones start enabled."""
    chosen, skills = _choices(folder).enabled, {}
    places: dict[Literal["office", "project"], Path] = {
        "office": SHIPPED / "skills",
        "project": own_skills(folder),
    }
    for origin, place in places.items():
        for path in place.iterdir() if place.is_dir() else ():
            if path.is_symlink() or path.is_dir() or f"{origin}/{path.name}" in chosen:
                enabled = chosen.get(f"{origin}/{path.name}", origin == "office")
                skills[path.name] = Skill(path.name, origin, path, enabled)
    return dict(sorted(skills.items()))


def skills_of_role(folder: Path, role: str, loaded: Role) -> RoleSkills:
    """The files that a role's agents read. Raises `skill-not-enabled` and `skill-refused`."""
    names = loaded.all_skills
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
    return RoleSkills(
        read_skills([skills[name].folder for name in loaded.skills]),
        list_on_disk(skills[name].folder for name in loaded.skills_on_disk),
    )


def find_skill(folder: Path, name: str) -> Skill:
    require_name(name, f"The skill {name!r}")
    skills = list_skills(folder)
    if name not in skills:
        fix = did_you_mean(name, skills, "Add it with `office skill add PATH`.")
        raise OfficeError("no-such-skill", f"This project has no skill {name!r}.", fix)
    return skills[name]


def set_enabled(folder: Path, name: str, enabled: bool) -> Skill:
    skill = find_skill(folder, name)
    with locked(_choices_path(folder).with_suffix(".lock"), "changing skills"):
        choices = _choices(folder)
        choices.enabled[f"{skill.origin}/{name}"] = enabled
        formats.save(_choices_path(folder), choices)
    return msgspec.structs.replace(skill, enabled=enabled)


def write_skills(files: Iterable[Source], into: Path) -> None:
    for file in files:
        target = into / file.skill / file.path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(file.content)
        target.chmod(file.mode)


def skill_problem(skill: Skill) -> OfficeError | None:
    """Why no role could have it, in either form."""
    try:
        require_name(skill.name, skill.folder)
        list_on_disk([skill.folder])
    except OfficeError as error:
        return error
    return None


def own_skills(folder: Path) -> Path:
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
