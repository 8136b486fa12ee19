"""`office skill`."""

import argparse
import shlex
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from office.base.errors import OfficeError
from office.base.paths import typed_path
from office.cli.report import Args, Report, Subcommands, office_of, table

if TYPE_CHECKING:
    from office.agents.skill_edits import Added
    from office.agents.skill_list import ListedSkill


def add_skill(parser: argparse.ArgumentParser) -> None:
    verbs = Subcommands(parser)
    verbs.add("list", "list the project's skills, and your own that it lacks", _list, "office skill list")
    add = verbs.add(
        "add",
        "copy skills into the project",
        _add,
        "office skill add ~/.agents/skills/release --role builder",
        "office skill add ~/code/team-skills --role builder --replace",
    )
    add.add_argument(
        "paths", metavar="PATH", nargs="+", help="a folder with a SKILL.md, or a folder of those"
    )
    add.add_argument("--role", help="also enable each, and list it in this role in the form that fits")
    add.add_argument("--replace", action="store_true", help="replace a skill of the same name that differs")
    remove = verbs.add(
        "remove",
        "take a skill out of the project and its roles",
        _remove,
        "office skill remove release",
        "office skill remove commit-messages --role builder",
    )
    remove.add_argument("name", metavar="NAME")
    remove.add_argument("--role", help="only take it out of this role")
    for verb, summary in (("enable", "let roles use a skill"), ("disable", "refuse roles that list a skill")):
        switch = partial(_switch, verb == "enable")
        each = verbs.add(verb, f"{summary}, on this machine", switch, f"office skill {verb} release")
        each.add_argument("name", metavar="NAME")


def _list(args: Args) -> Report:
    from office.agents.bundle import role_statuses
    from office.agents.skill_list import listed_skills

    folder = office_of(args).folder
    skills = listed_skills(folder, role_statuses(folder))
    rows = ((each.name, each.origin, ", ".join(each.roles), _state(each)) for each in skills)
    return Report(skills, table([("SKILL", "FROM", "ROLES", "STATE"), *rows]))


def _state(skill: "ListedSkill") -> str:
    if skill.origin == "user":
        return f"agents lack it: office skill add {shlex.quote(str(skill.folder))} --role builder"
    state = "enabled" if skill.enabled else "not enabled"
    return f"{state}; refused: {skill.problem}" if skill.problem else state


def _add(args: Args) -> Report:
    from office.agents.bundle import role_statuses
    from office.agents.role_words import added_lines, effect_lines, refusals
    from office.agents.roles import role_name
    from office.agents.skill_edits import add_skills, find_sources, is_one_skill

    folder, paths = office_of(args).folder, [typed_path(path) for path in args.paths]
    role = None if args.role is None else role_name(folder, args.role)
    results = add_skills(folder, find_sources(paths), role, args.replace)
    errors = [each for each in results.values() if isinstance(each, OfficeError)]
    if errors and len(results) == 1:
        raise errors[0]
    roles = role_statuses(folder)
    status = next((each for each in roles if each.name == role), None)
    lines = [*added_lines(results, status), *effect_lines(status)]
    added = [each.skill for each in results.values() if not isinstance(each, OfficeError)]
    if added and not role:
        name = added[0].name if len(added) == 1 else "NAME"
        enable = f" For a role that lists it already, run `office skill enable {name}`."
        lines.append(f"To use it, run this again with --role builder.{enable * (not added[0].enabled)}")
    values = [_value(source, result, role) for source, result in results.items()]
    single = len(paths) == 1 and is_one_skill(paths[0])
    return Report(values[0] if single else values, lines + refusals(roles), status=int(bool(errors)))


def _value(source: Path, added: "Added | OfficeError", role: str | None) -> dict[str, object]:
    if isinstance(added, OfficeError):
        return {"name": source.name, **added.to_json()}
    more = {"form": added.form.key, "role": role, "left_out": added.left_out}
    return {**msgspec.structs.asdict(added.skill), **more}


def _remove(args: Args) -> Report:
    from office.agents.role_edits import take_skill
    from office.agents.role_words import removed_words
    from office.agents.roles import role_name
    from office.agents.skill_edits import remove_skill

    folder = office_of(args).folder
    if args.role is None:
        removed = remove_skill(folder, args.name)
        return Report(removed._asdict(), [removed_words(removed)])
    take_skill(folder, role := role_name(folder, args.role), args.name)
    return Report(
        {"name": args.name, "kept_at": None, "roles": [role]}, [f"{role} no longer has {args.name}"]
    )


def _switch(enabled: bool, args: Args) -> Report:
    from office.agents.bundle import role_statuses
    from office.agents.role_words import refusals
    from office.agents.skills import set_enabled, skill_problem

    folder = office_of(args).folder
    skill = set_enabled(folder, args.name, enabled)
    problem = skill_problem(skill) if enabled else None
    warning = [f"A role that lists it would be refused: {problem.message}"] if problem else []
    warning = refusals(role_statuses(folder)) or warning
    return Report(skill, [f"{skill.name} is {'enabled' if enabled else 'disabled'}", *warning])
