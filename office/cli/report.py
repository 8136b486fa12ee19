"""What every command shares: its common flags, its answer, progress and confirmation."""

import argparse
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from office.base.errors import OfficeError, usage_error
from office.base.paths import typed_path
from office.base.text import one_line, require_utf8, safe_text

if TYPE_CHECKING:
    from office.context import Office

Args = argparse.Namespace


class Report(NamedTuple):
    """`value` is printed under --json (structs, dataclasses and paths too); else `lines`, made safe."""

    value: object
    lines: Iterable[str] = ()
    status: int = 0


class Stream(NamedTuple):
    """A `Report.value` that is printed as it comes, one JSON value a line."""

    values: Iterable[object]


Handler = Callable[[Args], Report]


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise usage_error(f"{message[:1].upper()}{message[1:]}.", f"See `{self.prog} --help`.")


def command(parser: argparse.ArgumentParser, handler: Handler, *examples: str) -> None:
    """Make `parser` run `handler`. Each example is a command line, shown by --help."""
    add_common_flags(parser)
    parser.set_defaults(handler=handler)
    if examples:
        parser.formatter_class = argparse.RawDescriptionHelpFormatter
        parser.epilog = "examples:\n" + "\n".join(f"  {example}" for example in examples)


def add_common_flags(parser: argparse.ArgumentParser) -> None:
    # SUPPRESS lets a flag stand before or after a subcommand.
    hidden = argparse.SUPPRESS
    parser.add_argument(
        "-C", dest="where", metavar="FOLDER", default=hidden, help="act on this folder's office"
    )
    parser.add_argument("--json", action="store_true", default=hidden, help="print one JSON value")
    parser.add_argument("-y", "--yes", action="store_true", default=hidden, help="confirm without asking")


class Subcommands:
    """The verbs of a command, such as `new` and `list` of `office task`."""

    def __init__(self, parser: argparse.ArgumentParser, required: bool = True) -> None:
        if required:  # Otherwise it is a command itself, and has them.
            add_common_flags(parser)
        self._verbs = parser.add_subparsers(metavar="VERB", required=required, title="verbs")

    def add(self, name: str, summary: str, handler: Handler, *examples: str) -> argparse.ArgumentParser:
        parser = self._verbs.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command(parser, handler, *examples)
        return parser


def folder_of(args: Args) -> Path:
    """Where the command was pointed: -C, else the working directory."""
    try:
        return typed_path(args.where or ".").absolute()
    except FileNotFoundError:
        cause = "The working directory is gone, as a task's worktree is after its merge."
        raise OfficeError("not-adopted", cause, "Go to the project's folder, or name it with -C.") from None


def office_of(args: Args) -> "Office":
    from office.context import moved_around, open_office

    try:
        return open_office(folder_of(args), progress=progress)
    except OfficeError as error:
        if error.code != "not-adopted" or not (moved := moved_around(folder_of(args))):
            raise
    from office.adoption.moving import follow_move

    follow_move(moved[0], progress)
    return open_office(moved[0], progress=progress)


def keep_keys() -> None:
    """Before a model is called: a key that this shell has exported replaces the one that office has kept."""
    from office.harnesses.logins import remember_environment

    remember_environment()


def wake_keeper(office: "Office") -> None:
    from office.keeper.life import start_quietly

    start_quietly(office)


def progress(step: str) -> None:
    print(safe_text(step), file=sys.stderr, flush=True)


def on_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def ask(question: str) -> str:
    print(safe_text(question), end=" ", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()


def confirm(args: Args, question: str) -> None:
    """Return when the person agrees, by --yes or on a terminal. Otherwise refuse."""
    if args.yes:
        return
    if not on_terminal():
        raise OfficeError("needs-confirmation", f"This needs a yes: {question}", "Add --yes to confirm.")
    if ask(f"{question} [y/N]").casefold() not in ("y", "yes"):
        raise OfficeError("declined", "Nothing was changed.", "Run it again and answer y.")


def text_or_stdin(text: str, limit: int = 1024 * 1024) -> str:
    """`-` stands for standard input."""
    from office.base.files import decode_typed_text

    if text != "-":
        return require_utf8(text)
    raw = sys.stdin.buffer.read(limit + 1)
    if len(raw) > limit:
        raise OfficeError("too-large", f"The input is over {limit // 1024} KiB.", "Shorten it.")
    return decode_typed_text(raw, "Standard input").replace("\r\n", "\n")


def table(rows: Iterable[Sequence[object]]) -> list[str]:
    """Aligned lines. The last column is not padded, so put free text there."""
    cells = [[one_line(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
