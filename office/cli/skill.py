"""`office skill`."""

import argparse
from functools import partial

from office.base.paths import typed_path
from office.cli.report import Args, Report, Subcommands, office_of, table


def add_skill(parser: argparse.ArgumentParser) -> None:
    verbs = Subcommands(parser)
    verbs.add("list", "list the project's skills, and your own that it lacks", _list, "office skill list")
    add = verbs.add("add", "copy a skill into the project", _add, "office skill add ~/.claude/skills/release")
    add.add_argument("path", metavar="PATH", help="a folder with a SKILL.md")
    for verb, summary in (("enable", "let roles use a skill"), ("disable", "refuse roles that list a skill")):
        switch = partial(_switch, verb == "enable")
        each = verbs.add(verb, f"{summary}, on this machine", switch, f"office skill {verb} release")
        each.add_argument("name", metavar="NAME")


def _list(args: Args) -> Report:
    from office.agents.skills import list_skills, skill_problem
    from office.harnesses.registry import HARNESSES

    skills = list_skills(office_of(args).folder)
    own = {name: path for harness in HARNESSES.values() for name, path in harness.extras().skills.items()}
    found = [
        (each.name, each.origin, each.folder, each.enabled, skill_problem(each)) for each in skills.values()
    ]
    value, rows = [], [("SKILL", "FROM", "STATE")]
    for name, origin, folder, enabled, problem in found:
        said = problem and problem.message
        value.append({"name": name, "origin": origin, "folder": folder, "enabled": enabled, "problem": said})
        state = "enabled" if enabled else "not enabled"
        rows.append((name, origin, f"{state}; refused: {said}" if said else state))
    for name, folder in sorted(own.items()):
        if name not in skills:
            value.append(
                {"name": name, "origin": "user", "folder": folder, "enabled": False, "problem": None}
            )
            rows.append((name, "user", f"agents lack it: office skill add {folder.resolve()}"))
    return Report(value, table(rows))


def _add(args: Args) -> Report:
    from office.agents.skills import add_skill

    skill = add_skill(office_of(args).folder, typed_path(args.path))
    enable = "" if skill.enabled else f"run `office skill enable {skill.name}` and "
    return Report(skill, [f"added {skill.folder}", f"To use it, {enable}list it in a role's `skills`."])


def _switch(enabled: bool, args: Args) -> Report:
    from office.agents.skills import set_enabled, skill_problem

    skill = set_enabled(office_of(args).folder, args.name, enabled)
    problem = skill_problem(skill) if enabled else None
    warning = [f"A role that lists it would be refused: {problem.message}"] if problem else []
    return Report(skill, [f"{skill.name} is {'enabled' if enabled else 'disabled'}", *warning])
