"""`office pane`."""

import argparse
import os
from typing import NoReturn

from office.base.errors import OfficeError
from office.cli.report import Args, command, office_of, on_terminal
from office.session.layout import TITLES, pane_command


def add_pane(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", choices=list(TITLES), help=", ".join(TITLES))
    command(parser, _run, "office pane board", "office -C ~/code/app pane work")


def _run(args: Args) -> NoReturn:
    office = office_of(args)
    if not on_terminal():
        raise OfficeError(
            "no-terminal", "A pane needs a terminal.", "Run it in one, or use `office task list`."
        )
    if args.name not in ("shell", "repair"):  # Repair is what one opens when the server will not start.
        office.api.close()  # Connecting starts the embedded server, which a pane never does.
    argv = [*pane_command(args.name, office.folder), "--alone"]
    os.execv(argv[0], argv)
