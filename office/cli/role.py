"""`office role`."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from office.base.errors import usage_error
from office.cli.report import Args, Report, Subcommands, office_of, table, text_or_stdin


def add_role(parser: argparse.ArgumentParser) -> None:
    verbs = Subcommands(parser)
    verbs.add("list", "list the roles, with their size against the cap", _list, "office role list")
    show = verbs.add(
        "show", "show a role", _show, "office role show builder", "office role show builder --prompt"
    )
    show.add_argument("name", metavar="NAME")
    show.add_argument("--prompt", action="store_true", help="print the system prompt that a run would get")
    new = verbs.add(
        "new",
        "add a role; without a contract or --extends, it extends builder",
        _new,
        "office role new migrations --extends builder --contract 'Each migration can be rolled back.'",
    )
    change = verbs.add(
        "set",
        "change a role; an empty value removes that key",
        _set,
        "office role set builder --add-skill release",
        "office role set migrations --contract - < contract.md",
    )
    for each in (new, change):
        each.add_argument("name", metavar="NAME")
        each.add_argument("--extends", metavar="ROLE", help="start from this role's contract and lists")
        each.add_argument(
            "--contract", metavar="TEXT", help="what its agents are told; - reads standard input"
        )
        each.add_argument("--skills", metavar="A,B", help="skills with every file in the prompt")
        each.add_argument("--skills-on-disk", metavar="A,B", help="skills with only SKILL.md in the prompt")
        each.add_argument("--extensions", metavar="A,B", help="your own extensions of the harness")
        each.add_argument("--mcp-servers", metavar="A,B", help="your own MCP servers")
    for flag, summary in (
        ("--add-skill", "enable one of the project's skills, and list it in the form that fits"),
        ("--remove-skill", "take a skill out of the role, also one that it inherits"),
    ):
        change.add_argument(flag, metavar="SKILL", action="append", default=[], help=summary)
    remove = verbs.add("remove", "remove a role's file", _remove, "office role remove migrations")
    remove.add_argument("name", metavar="NAME")


def _list(args: Args) -> Report:
    from office.agents.bundle import role_statuses
    from office.agents.role_words import against_cap, refusals, skill_names

    roles = role_statuses(office_of(args).folder)
    rows = ((role.name, against_cap(role), skill_names(role)) for role in roles)
    return Report(roles, table([("ROLE", "SIZE", "SKILLS"), *rows]) + refusals(roles))


def _show(args: Args) -> Report:
    from office.agents.bundle import role_prompt, role_status
    from office.agents.extras import lacking
    from office.agents.role_edits import LISTS
    from office.agents.role_words import against_cap, parent_words, weight
    from office.agents.roles import load_role, role_name
    from office.harnesses.registry import HARNESSES

    folder = office_of(args).folder
    name = role_name(folder, args.name)
    if args.prompt:
        prompt = role_prompt(folder, name)
        return Report({"name": name, "prompt": prompt}, _exactly(prompt))
    role, status = load_role(folder, name), role_status(folder, name)
    lacks = {harness.name: found for harness in HARNESSES.values() if (found := lacking(harness, role))}
    named = {key: getattr(role, key) for key in LISTS}
    rows = [
        ("file", str(status.path)),
        *([("extends", parent_words(name, role.extends))] if role.extends else []),
        *((key, ", ".join(names)) for key, names in named.items() if names),
        ("size", against_cap(status)),
        *([("in all", weight(status))] if role.skills_on_disk and not status.error else []),
        *([("refused", f"{status.problem} {status.fix}")] if status.error else []),
        *(
            ("lacks", f"your {key} in {HARNESSES[harness].title}: {', '.join(names)}")
            for harness, found in lacks.items()
            for key, names in found.items()
        ),
    ]
    value = {**msgspec.structs.asdict(role), **msgspec.structs.asdict(status), "lacks": lacks}
    return Report(value, [*table(rows), "", role.contract.rstrip()])


def _new(args: Args) -> Report:
    from office.agents.role_edits import new_role
    from office.agents.roles import BUILDER

    folder, keys = office_of(args).folder, _keys(args)
    role = new_role(folder, args.name, **({} if "contract" in keys else {"extends": BUILDER}) | keys)
    lines = [f"wrote {role.path}", f"Give it to an agent: office agent add NAME --role {role.name}"]
    return _changed(folder, role.name, args, lines)


def _set(args: Args) -> Report:
    from office.agents.role_edits import set_role, take_skill
    from office.agents.roles import role_name

    folder, keys = office_of(args).folder, _keys(args)
    if not (keys or args.add_skill or args.remove_skill):
        raise usage_error("There is nothing to change.", "See `office role set --help`.")
    name = role_name(folder, args.name)
    for skill in args.remove_skill:
        take_skill(folder, name, skill)
    if keys:
        set_role(folder, name, **keys)
    return _changed(folder, name, args, [f"{name} is changed"])


def _keys(args: Args) -> dict[str, Any]:
    from office.agents.role_edits import LISTS, names_in

    keys: dict[str, Any] = {
        key: names_in(typed) for key in LISTS if (typed := getattr(args, key)) is not None
    }
    keys |= {} if args.extends is None else {"extends": args.extends}
    return keys | ({} if args.contract is None else {"contract": text_or_stdin(args.contract)})


def _changed(folder: Path, name: str, args: Args, lines: list[str]) -> Report:
    from office.agents.bundle import role_status
    from office.agents.role_edits import give_skill
    from office.agents.role_words import parent_words, refusals
    from office.agents.roles import load_role

    lines += (f"{skill}: {give_skill(folder, name, skill).words}" for skill in getattr(args, "add_skill", ()))
    role, status = load_role(folder, name), role_status(folder, name)
    if role.extends and args.contract:
        parent = parent_words(name, role.extends)
        lines.append(f"That contract follows the one of {parent}. With --extends '' it inherits nothing.")
    return Report(msgspec.structs.asdict(role) | msgspec.structs.asdict(status), lines + refusals([status]))


def _remove(args: Args) -> Report:
    from office.agents.role_edits import remove_role
    from office.agents.role_words import role_removed_words

    kept = remove_role(office_of(args), args.name)
    return Report({"name": kept.stem, "kept_at": kept}, [role_removed_words(kept)])


def _exactly(prompt: str) -> Iterator[str]:
    """In a pipe, the very bytes that the manifest's digest is of. On a terminal, lines to be made safe."""
    if sys.stdout.isatty():
        yield prompt.removesuffix("\n")
    else:
        sys.stdout.buffer.write(prompt.encode())
