"""What commands and screens say about roles and skills."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from office.agents.bundle import RoleStatus
from office.agents.roles import REVIEWER, shipped_file
from office.agents.skill_edits import Added, Removed
from office.base.errors import OfficeError
from office.base.text import byte_size
from office.git.changes import listed

_BYTES_A_TOKEN = 4


def against_cap(role: RoleStatus) -> str:
    return f"{'unknown' if role.size is None else byte_size(role.size)} of {byte_size(role.cap)}"


def skill_names(role: RoleStatus) -> str:
    on_disk = f"on disk: {', '.join(role.skills_on_disk)}" if role.skills_on_disk else ""
    return "; ".join(filter(None, (", ".join(role.skills), on_disk)))


def parent_words(name: str, extends: str) -> str:
    return f"the shipped {name}" if extends == name else extends


def weight(role: RoleStatus) -> str:
    """What its skills add to each request. Empty for a role that is refused."""
    if role.prompt_size is None:
        return ""
    tokens = round(role.prompt_size / _BYTES_A_TOKEN, -2)
    about = f" (about {tokens:,.0f} tokens a request)" if tokens else ""
    on_disk = f", and {byte_size(role.disk_size)} on disk" if role.disk_size else ""
    return f"{byte_size(role.prompt_size)} in the prompt{about}{on_disk}"


def refusals(roles: Iterable[RoleStatus]) -> list[str]:
    return [f"{role.name} would be refused: {role.problem} {role.fix}" for role in roles if role.error]


def added_lines(results: Mapping[Path, Added | OfficeError], role: RoleStatus | None) -> Iterator[str]:
    for source, added in results.items():
        if isinstance(added, OfficeError):
            yield f"{source.name} is refused: {added.message} {added.fix}"
            continue
        listed_in = f" to {role.name}" if role else ""
        yield f"added {added.skill.name}{listed_in}: {'' if role else 'it fits '}{added.form.words}"
        if added.left_out:
            yield f"  left out: {listed(added.left_out)}"
        if added.replaced:
            yield f"  the one before it is kept in {added.replaced}"


def effect_lines(role: RoleStatus | None) -> Iterator[str]:
    """What it means that the role has been given skills."""
    if role and role.prompt_size:
        yield f"The skills of {role.name} take {weight(role)}."
    if role and role.name == REVIEWER:
        yield "ocr does not read them. With `office config set gate.reviewer role`, the role reviews."


def removed_words(removed: Removed) -> str:
    roles = f", also from {listed(removed.roles)}" if removed.roles else ""
    return f"{removed.name} is removed{roles}. It is kept in {removed.kept_at}"


def role_removed_words(kept_at: Path) -> str:
    state = "as office ships it again" if shipped_file(kept_at.stem) else "removed"
    return f"The role {kept_at.stem} is {state}. Its file is kept in {kept_at}"
