"""What Agents says about a role and about a skill."""

from collections.abc import Callable, Sequence

from office.agents.bundle import RoleStatus
from office.agents.membership import membership
from office.agents.role_words import against_cap, parent_words, skill_names, weight
from office.agents.roles import Role, shipped_file
from office.agents.skill_files import OnDisk
from office.agents.skill_list import ListedSkill
from office.base.text import byte_size, counted
from office.paperclip.models import Agent
from panes.shared.lines import TextRow, labelled
from panes.shared.theme import BAD, GOOD, MUTED, STRONG, WARN, Cell, line

_ORIGINS = {"office": "office", "project": "project", "user": "your own"}


def role_cells(role: RoleStatus) -> tuple[Cell, ...]:
    return (
        line((role.name, STRONG)),
        line(("✗ refused", BAD) if role.error else ("✓ ready", GOOD)),
        "" if role.extends == role.name else role.extends,
        "" if role.prompt_size is None else byte_size(role.prompt_size),
        skill_names(role),
    )


def role_rows(role: RoleStatus, loaded: Role | None, agents: Sequence[Agent] | None) -> list[TextRow]:
    """`agents` is None while they are not known."""
    rows = labelled("refused", f"{role.problem} {role.fix}", BAD) if role.error else []
    if agents is not None:
        names = [it.name for it in agents if (member := membership(it)) and member.role == role.name]
        rows += labelled("agents", ", ".join(names) or "none")
    rows += labelled("file", "as office ships it" if role.path == shipped_file(role.name) else str(role.path))
    if not loaded:
        return rows
    facts = {
        "extends": parent_words(role.name, role.extends),
        "skills": ", ".join(role.skills) + (f" ({against_cap(role)})" if role.size else ""),
        "on disk": ", ".join(role.skills_on_disk),
        "in all": loaded.all_skills and weight(role),
        "extras": ", ".join((*loaded.extensions, *loaded.mcp_servers)),
        "contract": loaded.contract.rstrip(),
    }
    return rows + [row for label, words in facts.items() if words for row in labelled(label, words)]


def skill_cells(skill: ListedSkill) -> tuple[Cell, ...]:
    return (line((skill.name, STRONG)), _state(skill), _ORIGINS[skill.origin], ", ".join(skill.roles))


def skill_rows(skill: ListedSkill, files: OnDisk | None, key_of: Callable[[str], str]) -> list[TextRow]:
    rows = labelled("refused", f"{skill.problem} {skill.fix}", BAD) if skill.problem else []
    if skill.origin == "user":
        rows += labelled(
            "use", f"Agents lack it. {key_of('agents.skill_roles')} copies it into a role.", WARN
        )
    elif not skill.enabled:
        rows += labelled("use", f"Read it, then {key_of('agents.skill_switch')} enables it.", WARN)
    rows += labelled("folder", "shipped with office" if skill.origin == "office" else str(skill.folder))
    if not files:
        return rows
    others = f"{counted(len(files.others), 'more file')}, {byte_size(sum(files.others.values()))}"
    rows += labelled(
        "size", f"SKILL.md {byte_size(len(files.main.content))}{f'; {others}' * bool(files.others)}"
    )
    rows += labelled("SKILL.md", files.main.content.decode("utf-8-sig").replace("\r\n", "\n").rstrip())
    listing = "\n".join(f"{path}  {byte_size(size)}" for path, size in sorted(files.others.items()))
    return rows + (labelled("files", listing) if listing else [])


def choice_note(role: RoleStatus, skill: ListedSkill) -> str:
    if role.name in skill.roles:
        return "✓ on disk" if skill.name in role.skills_on_disk else "✓ all in the prompt"
    return "your own: it is copied into the project" if skill.origin == "user" else "not in the role"


def _state(skill: ListedSkill) -> Cell:
    if skill.problem:
        return line(("✗ refused", BAD))
    if skill.origin == "user":
        return line(("○ not added", MUTED))
    return line(("✓ enabled", GOOD) if skill.enabled else ("‖ not enabled", WARN))
