"""The project's skills and the user's own, as `office skill list` and the Agents pane describe them."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from office.agents.bundle import RoleStatus
from office.agents.skills import list_skills, skill_problem
from office.harnesses.registry import HARNESSES


class ListedSkill(msgspec.Struct, frozen=True):
    name: str
    origin: str  # "user" for one that only a harness has.
    folder: Path
    enabled: bool = False
    problem: str | None = None
    fix: str | None = None
    roles: tuple[str, ...] = ()


def listed_skills(folder: Path, roles: Sequence[RoleStatus]) -> list[ListedSkill]:
    skills, found = list_skills(folder), []
    for name, skill in skills.items():
        problem = skill_problem(skill)
        said, fix = (problem.message, problem.fix) if problem else (None, None)
        users = tuple(role.name for role in roles if name in (*role.skills, *role.skills_on_disk))
        found.append(ListedSkill(name, skill.origin, skill.folder, skill.enabled, said, fix, users))
    own = {name: path for harness in HARNESSES.values() for name, path in harness.extras().skills.items()}
    return found + [ListedSkill(name, "user", own[name]) for name in sorted(own.keys() - skills.keys())]
