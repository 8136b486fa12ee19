"""Copying skills into the project, and taking them out of it."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from office.agents.bundle import role_statuses
from office.agents.role_edits import changing, give_skill, set_aside, unlist_everywhere
from office.agents.roles import SHIPPED, load_role
from office.agents.skill_files import MAIN_FILE, Source, is_litter, list_on_disk, refused, require_name
from office.agents.skill_forms import Form, form_of
from office.agents.skills import Skill, find_skill, own_skills, set_enabled, write_skills
from office.base.errors import OfficeError, from_os_error
from office.config.project import FOLDER

_SEARCH_LEVELS = 4
_SEARCH_FOLDERS = 2000


class Added(NamedTuple):
    skill: Skill
    form: Form
    left_out: list[str]
    replaced: Path | None  # Where the one before it is kept.


class Removed(NamedTuple):
    name: str
    kept_at: Path
    roles: list[str]  # Those that no longer have it.


def find_sources(paths: Sequence[Path]) -> list[Path]:
    """The folders of the skills that these paths mean: each a skill, its SKILL.md, or a folder of skills."""
    found = []
    for typed in paths:
        path = Path(os.path.normpath(typed.absolute()))
        if _is_main_file(path):
            path = path.parent
        if not path.is_dir():
            cause = "is not a folder" if path.exists() else "does not exist"
            raise refused(path, cause, "Name a folder on this machine. Clone or unpack the skill first.")
        # A repository of skills keeps templates and test data beside its skills/.
        if not (inside := [path] if _is_skill(path) else _skills_in(path / "skills") or _skills_in(path)):
            fix = "Write one, or correct the path."
            raise refused(path, "is not a folder with a SKILL.md, and has no such folder in it", fix)
        found += inside
    return list({(path.name, path.resolve()): path for path in found}.values())


def is_one_skill(path: Path) -> bool:
    return _is_main_file(path) or _is_skill(path)


def add_skills(
    folder: Path, sources: Sequence[Path], role: str | None = None, replace: bool = False
) -> dict[Path, Added | OfficeError]:
    """One that is refused does not hold up the others."""
    if role is not None:
        load_role(folder, role)
    results: dict[Path, Added | OfficeError] = {}
    for source in sources:
        try:
            results[source] = add_skill(folder, source, role, replace)
        except OfficeError as error:
            results[source] = error.bare()
        except OSError as error:
            results[source] = from_os_error(error)
    return results


def add_skill(folder: Path, source: Path, role: str | None = None, replace: bool = False) -> Added:
    """Copy a skill's folder into the project. Only with a `role` is it enabled, and listed there."""
    name = "-".join(source.name.split())
    require_name(name, source)
    [found] = list_on_disk([source.resolve()])  # The person named this link. None inside it is followed.
    files, replaced = [file._replace(skill=name) for file in found.read()], None
    with changing(folder):
        target = own_skills(folder) / name
        if not _holds(target, files):
            if os.path.lexists(target) and not replace:
                fix = "Add --replace to take the new one, or edit it there."
                raise OfficeError("exists", f"{target} exists and differs.", fix)
            target.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder / FOLDER) as draft:
                write_skills(files, Path(draft))
                replaced = set_aside(target) if os.path.lexists(target) else None
                Path(draft, name).rename(target)
    form = form_of(target) if role is None else give_skill(folder, role, name)
    return Added(find_skill(folder, name), form, found.left_out, replaced)


def remove_skill(folder: Path, name: str) -> Removed:
    """Roles stop listing it, unless a shipped skill of that name takes its place."""
    with changing(folder):
        skill = find_skill(folder, name)
        if skill.origin != "project":
            fix = f"Take it out of a role with `office skill remove {name} --role ROLE`."
            raise OfficeError("shipped", f"The skill {name} comes with office.", fix)
        roles = []
        if not (SHIPPED / "skills" / name).is_dir():
            roles = [it.name for it in role_statuses(folder) if name in (*it.skills, *it.skills_on_disk)]
            unlist_everywhere(folder, name)
        set_enabled(folder, name, False)  # One of that name that a pull brings later is not this one.
        return Removed(name, set_aside(skill.folder), roles)


def _holds(target: Path, files: list[Source]) -> bool:
    """Of a mode, git keeps only whether the file can be run."""
    try:
        there = list_on_disk([target])[0].read()
    except OfficeError:
        return False
    ours, theirs = ([(it.path, it.content, it.mode & 0o100) for it in each] for each in (there, files))
    return ours == theirs


def _is_main_file(path: Path) -> bool:
    return path.name.casefold() == MAIN_FILE.casefold() and path.is_file()


def _is_skill(path: Path) -> bool:
    """In any letter case, so that a misspelled one is refused by name and not passed over."""
    return any(path.glob("[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]"))


def _skills_in(top: Path) -> list[Path]:
    found, level, seen = list[Path](), [top], 0
    for _ in range(_SEARCH_LEVELS):
        inner = [it for path in level for it in path.glob("*") if not is_litter(it.name) and it.is_dir()]
        if (seen := seen + len(inner)) > _SEARCH_FOLDERS:
            cause = f"has over {_SEARCH_FOLDERS:,} folders to search"
            raise refused(top, cause, "Name the folder that holds the skills.")
        skills = set(filter(_is_skill, inner))
        found += skills
        level = [path for path in inner if path not in skills and not path.is_symlink()]
    return sorted(found)
