"""`office role`."""

import argparse
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import msgspec

from office.base.text import byte_size
from office.cli.report import Args, Report, Subcommands, office_of, table

if TYPE_CHECKING:
    from office.agents.bundle import RoleStatus


def add_role(parser: argparse.ArgumentParser) -> None:
    verbs = Subcommands(parser)
    verbs.add("list", "list the roles, with their size against the cap", _list, "office role list")
    show = verbs.add(
        "show", "show a role", _show, "office role show builder", "office role show builder --prompt"
    )
    show.add_argument("name", metavar="NAME")
    show.add_argument("--prompt", action="store_true", help="print the system prompt that a run would get")


def _list(args: Args) -> Report:
    from office.agents.bundle import role_statuses

    roles = role_statuses(office_of(args).folder)
    lines = table(
        [("ROLE", "SIZE", "SKILLS"), *((role.name, _size(role), ", ".join(role.skills)) for role in roles)]
    )
    refusals = [f"{role.name} would be refused: {role.problem} {role.fix}" for role in roles if role.error]
    return Report(roles, lines + refusals)


def _show(args: Args) -> Report:
    from office.agents.bundle import role_prompt, role_status
    from office.agents.extras import lacking
    from office.agents.roles import load_role, role_name
    from office.harnesses.registry import HARNESSES

    folder = office_of(args).folder
    name = role_name(folder, args.name)
    if args.prompt:
        prompt = role_prompt(folder, name)
        return Report({"name": name, "prompt": prompt}, _exactly(prompt))
    role, status = load_role(folder, name), role_status(folder, name)
    lacks = {harness.name: found for harness in HARNESSES.values() if (found := lacking(harness, role))}
    named = {"skills": role.skills, "extensions": role.extensions, "mcp_servers": role.mcp_servers}
    rows = [
        ("file", str(status.path)),
        *((key, ", ".join(names)) for key, names in named.items() if names),
        ("size", _size(status)),
        *([("refused", f"{status.problem} {status.fix}")] if status.error else []),
        *(
            ("lacks", f"your {key} in {HARNESSES[harness].title}: {', '.join(names)}")
            for harness, found in lacks.items()
            for key, names in found.items()
        ),
    ]
    value = {**msgspec.structs.asdict(role), **msgspec.structs.asdict(status), "lacks": lacks}
    return Report(value, [*table(rows), "", role.contract.rstrip()])


def _size(role: "RoleStatus") -> str:
    return f"{'unknown' if role.size is None else byte_size(role.size)} of {byte_size(role.cap)}"


def _exactly(prompt: str) -> Iterator[str]:
    """In a pipe, the very bytes that the manifest's digest is of. On a terminal, lines to be made safe."""
    if sys.stdout.isatty():
        yield prompt.removesuffix("\n")
    else:
        sys.stdout.buffer.write(prompt.encode())
