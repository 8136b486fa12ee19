"""`office repair`."""

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

from office.base.text import one_line
from office.cli.report import Args, Report, command, folder_of, keep_keys, progress

if TYPE_CHECKING:
    from office.repair.rows import Row


def add_repair(parser: argparse.ArgumentParser) -> None:
    command(parser, _repair, "office repair", "office repair --fix", "office repair --try-model")
    parser.add_argument("--fix", action="store_true", help="apply every fix that loses nothing")
    parts, choice = ("config", "hooks", "stash"), parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--put-back", choices=parts, help="undo what changed in that part of git during a run"
    )
    choice.add_argument("--keep", choices=parts, help="let that change stand")
    parser.add_argument(
        "--try-model",
        action="store_true",
        help="also ask each agent's model for one word, which costs tokens",
    )


def _repair(args: Args) -> Report:
    from office.repair import checks

    folder = folder_of(args)
    part = args.put_back or args.keep
    rows = checks.decide(folder, f"changed {part}", bool(args.put_back), progress) if part else []
    rows = checks.fix_all(folder, progress) if args.fix else rows or checks.run_checks(folder)
    if args.try_model:
        keep_keys()
        rows += checks.try_models(folder, progress)
    lines = [*_lines(rows), "", checks.summary(rows)]
    if not args.fix and any(row.fixable for row in rows):
        lines.append("`office repair --fix` applies what is marked `fix:`.")
    return Report([row.to_json() for row in rows], lines, int(any(row.state == "fail" for row in rows)))


def _lines(rows: list["Row"]) -> Iterator[str]:
    width = max(len(row.check) for row in rows)
    for row in rows:
        state = "fixed" if row.fixed else row.state
        yield f"{state:<5}  {one_line(row.check):<{width}}  {one_line(row.detail)}"
        if row.fix:
            yield f"{'':<5}  {'':<{width}}  {'fix' if row.fixable else 'next'}: {one_line(row.fix)}"
