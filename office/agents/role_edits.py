"""Making and changing the project's role files. A change that would break a working role is refused."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from office.agents.bundle import RoleStatus, role_status, status_at
from office.agents.membership import membership, team
from office.agents.roles import RoleFile, lineage, load_role, role_at, role_files, role_name, shipped_file
from office.agents.skill_files import MAX_BYTES
from office.agents.skill_forms import Form, form_of, prompt_bytes
from office.agents.skills import find_skill, list_skills, set_enabled
from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.paths import data_dir, folder_key, private_dir
from office.base.text import did_you_mean, require_utf8, start_of
from office.config import toml_file
from office.config.project import FOLDER, keep_copy, require_own_dir
from office.context import Office

LISTS = ("skills", "skills_on_disk", "extensions", "mcp_servers")
MAX_CONTRACT_BYTES = 128 * 1024
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")


def new_role_name(folder: Path, typed: str) -> str:
    name = typed.strip()
    if not _NAME.fullmatch(name):
        fix = "Use up to 64 letters, digits, dots, `_` and `-`, and begin with a letter or a digit."
        raise OfficeError("bad-name", f"{start_of(name, 70)!r} cannot name a role.", fix)
    for taken in role_files(folder):
        if taken.casefold() == name.casefold():
            raise OfficeError(
                "exists", f"There is a role {taken} already.", "Change it, or take another name."
            )
    return name


def names_in(typed: str) -> tuple[str, ...]:
    """A list as it is typed, with commas."""
    return tuple(dict.fromkeys(filter(None, map(str.strip, require_utf8(typed).split(",")))))


def own_file(folder: Path, name: str) -> RoleFile:
    """What the project's file says. For a shipped role without one, what it would start as."""
    path = _own_path(folder, name)
    return toml_file.read(path, RoleFile) if path.exists() else RoleFile(extends=name)


def new_role(folder: Path, typed: str, **keys: Any) -> RoleStatus:
    with changing(folder):
        name = new_role_name(folder, typed)
        _save(folder, name, _with(folder, RoleFile(), keys))
    return role_status(folder, name)


def set_role(folder: Path, typed: str, **keys: Any) -> RoleStatus:
    """`keys` are those of the file. The skills that they name are enabled."""
    with changing(folder):
        name = role_name(folder, typed)
        _save(folder, name, _with(folder, own_file(folder, name), keys))
    return role_status(folder, name)


def give_skill(folder: Path, typed_role: str, skill: str) -> Form:
    """Enable a skill and list it in the role, in the form that fits. One that is on disk stays there."""
    with changing(folder):
        name = role_name(folder, typed_role)
        form = form_of(find_skill(folder, skill).folder, _room(folder, name, skill))
        role, file = load_role(folder, name), own_file(folder, name)
        if skill in role.skills_on_disk and not form.on_disk:
            form = Form("skills_on_disk", "the role had it there")
        set_enabled(folder, skill, True)
        if skill not in getattr(role, form.key):
            _save(folder, name, _with(folder, file, {form.key: (*getattr(file, form.key), skill)}, [skill]))
    return form


def take_skill(folder: Path, typed_role: str, skill: str) -> None:
    with changing(folder):
        name = role_name(folder, typed_role)
        if skill not in (listed := load_role(folder, name).all_skills):
            fix = did_you_mean(skill, listed, f"`office role show {name}` lists its skills.")
            raise OfficeError("no-such-skill", f"The role {name} has no skill {skill!r}.", fix)
        path, file = _own_path(folder, name), _without(own_file(folder, name), [skill])
        if skill in role_at(folder, path, {path: file}).all_skills:
            file = replace(file, without_skills=(*file.without_skills, skill))
        _save(folder, name, file)


def unlist_everywhere(folder: Path, skill: str) -> None:
    """For a skill that is about to go. The caller is `changing`."""
    for name in role_files(folder):
        with suppress(OfficeError):  # A file that cannot be read is refused anyway, and says why.
            if (file := own_file(folder, name)) != (shorter := _without(file, [skill])):
                _write(_own_path(folder, name), shorter)


def remove_role(office: Office, typed: str) -> Path:
    """A shipped role is then as it was shipped. Gives the place where the file is kept."""
    with changing(folder := office.folder):
        name = role_name(folder, typed)
        if not (path := _own_path(folder, name)).exists():
            raise OfficeError(
                "shipped", f"The role {name} is as office ships it.", "There is nothing to remove."
            )
        if not shipped_file(name) and (users := _users(office, name)):
            fix = "Give each of them another role first."
            raise OfficeError("in-use", f"The role {name} is needed by {', '.join(users)}.", fix)
        return set_aside(path)


@contextmanager
def changing(folder: Path) -> Iterator[None]:
    """Held by whoever changes the project's roles or skills."""
    require_own_dir(folder)
    with locked(data_dir() / "skills" / f"{folder_key(folder)}.roles.lock", "changing roles"):
        yield
        keep_copy(folder)


def set_aside(path: Path) -> Path:
    """It may hold edits that git never saw, so it is moved to office's data folder and not deleted."""
    place = Path(tempfile.mkdtemp(prefix="", dir=private_dir(data_dir() / "removed")), path.name)
    shutil.move(path, place)
    return place


def _own_path(folder: Path, name: str) -> Path:
    return folder / FOLDER / "roles" / f"{name}.toml"


def _with(folder: Path, file: RoleFile, keys: dict[str, Any], new: Sequence[str] | None = None) -> RoleFile:
    """A skill that `keys` lists in one form leaves the other."""
    named = [*keys.get("skills", ()), *keys.get("skills_on_disk", ())] if new is None else new
    for skill in [find_skill(folder, name) for name in named]:
        set_enabled(folder, skill.name, True)
    file = replace(_without(file, named), **keys)
    if "contract" in keys:
        file = replace(file, contract=_contract(keys["contract"]))
    if "extends" in keys:
        file = replace(file, extends=role_name(folder, file.extends) if file.extends.strip() else "")
    if file.contract is None and not file.extends:
        cause = "A role needs a contract, or another role to extend."
        raise OfficeError("bad-input", cause, "Give it one of the two.")
    return replace(file, without_skills=tuple(name for name in file.without_skills if name not in named))


def _contract(typed: str) -> str | None:
    if len(require_utf8(typed).encode()) > MAX_CONTRACT_BYTES:
        cause = f"The contract is over {MAX_CONTRACT_BYTES // 1024} KiB."
        raise OfficeError("too-large", cause, "Put its details into a skill.")
    text = typed.replace("\r\n", "\n").replace("\r", "\n").strip()
    return f"{text}\n" if "\n" in text else text or None


def _without(file: RoleFile, skills: Sequence[str]) -> RoleFile:
    return replace(
        file,
        skills=tuple(name for name in file.skills if name not in skills),
        skills_on_disk=tuple(name for name in file.skills_on_disk if name not in skills),
    )


def _family(folder: Path, name: str) -> dict[str, Path]:
    """The role, and those that inherit from it."""
    files, family = role_files(folder), {}
    for each, path in files.items():
        with suppress(OfficeError):
            if files.get(name) in lineage(folder, path):
                family[each] = path
    return family


def _users(office: Office, name: str) -> list[str]:
    agents = [agent.name for agent in team(office) if (member := membership(agent)) and member.role == name]
    return [*agents, *(f"the role {each}" for each in _family(office.folder, name) if each != name)]


def _room(folder: Path, name: str, skill: str) -> int:
    """What the cap leaves for one skill, in the role and in each that would inherit it."""
    skills = list_skills(folder)
    lists = (role_at(folder, path).skills for path in _family(folder, name).values())
    others = ([skills[each] for each in names if each != skill and each in skills] for names in lists)
    return MAX_BYTES - max((sum(prompt_bytes(each.folder) for each in some) for some in others), default=0)


def _save(folder: Path, name: str, file: RoleFile) -> None:
    path = _own_path(folder, name)
    drafts, family = {path: file}, _family(folder, name)
    lineage(folder, path, drafts)
    for each, place in (family | {name: path}).items():
        after = status_at(folder, place, drafts)
        if after.error and not (each in role_files(folder) and role_status(folder, each).error):
            raise OfficeError(after.error, f"The role {each} would be refused. {after.problem}", after.fix)
    _write(path, file)


def _write(path: Path, file: RoleFile) -> None:
    before = asdict(toml_file.read(path, RoleFile)) if path.exists() else {}
    changed = {key: value for key, value in asdict(file).items() if value != before.get(key)}
    path.parent.mkdir(parents=True, exist_ok=True)
    toml_file.write_values(
        path, {(key,): (list(it) if isinstance(it, tuple) else it) or None for key, it in changed.items()}
    )
