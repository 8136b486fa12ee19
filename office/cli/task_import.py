"""`office task import`: many tasks at once, from a file or from GitHub."""

import sys
from typing import TYPE_CHECKING

from office.base.errors import usage_error
from office.base.paths import typed_path
from office.base.progress import bar
from office.base.text import counted
from office.cli.report import (
    Args,
    Report,
    Subcommands,
    confirm,
    office_of,
    on_terminal,
    progress,
    table,
    text_or_stdin,
    wake_keeper,
)

if TYPE_CHECKING:
    from office.context import Office
    from office.tasks.backlog.entries import Entry, TaskList
    from office.tasks.backlog.preview import Preview
    from office.tasks.model import Task

_TASKS_A_LINE = 25  # Of progress, where no terminal can redraw it.


def add_import(verbs: Subcommands) -> None:
    parser = verbs.add(
        "import",
        "file a list of tasks, or GitHub's open issues",
        _import,
        "office task import backlog.csv --dry-run",
        "office task import --github --label bug --assign yes",
    )
    parser.add_argument(
        "file", nargs="?", metavar="FILE", help="Markdown, CSV or JSON; - reads standard input"
    )
    parser.add_argument("--github", action="store_true", help="the repository's open issues, through gh")
    parser.add_argument(
        "--label", action="append", default=[], metavar="L", help="only issues with this label"
    )
    parser.add_argument("--dry-run", action="store_true", help="show what it would file, and file nothing")
    parser.add_argument(
        "--assign", default="no", metavar="yes|no|me|AGENT", help="who does them (default: no)"
    )
    parser.add_argument(
        "--land", default="ask", metavar="ask|auto", help="auto: each lands once it has passed"
    )


def _import(args: Args) -> Report:
    from office.tasks.backlog.importing import require_options
    from office.tasks.backlog.preview import preview

    if args.github == (args.file is not None):
        raise usage_error(
            "Name a file, or give --github; one of the two.", "See `office task import --help`."
        )
    if args.label and not args.github:
        raise usage_error("--label chooses among GitHub's issues.", "Add --github in place of the file.")
    office = office_of(args)
    found = preview(office, _read(office, args))
    require_options(office, args.assign, args.land)
    entries = [item.entry for item in found.to_file]
    if args.dry_run:
        summary = f"It would file {counted(len(entries), 'task')}."
        return Report([_as_json(entry) for entry in entries], [*_lines(found), summary])
    for line in _lines(found):
        progress(line)
    if not entries:
        empty = (
            "GitHub has no such open issue." if args.github and not found.items else "Nothing new to file."
        )
        return Report([], [empty])
    if on_terminal():
        confirm(args, f"File {counted(len(entries), 'task')}?")
    return _report(office, _file(office, found, args))


def _read(office: "Office", args: Args) -> "TaskList":
    from office.tasks.backlog.from_github import read_github
    from office.tasks.backlog.reading import MOST_BYTES, read_file, read_list

    if args.github:
        return read_github(office, args.label)
    if args.file != "-":
        return read_file(typed_path(args.file))
    return read_list(text_or_stdin("-", MOST_BYTES), "Standard input")


def _lines(found: "Preview") -> list[str]:
    from office.tasks.backlog.preview import particulars

    rows = []
    for entry in (item.entry for item in found.to_file):
        rows.append((f"line {entry.line}" if entry.line else "", entry.id, entry.title))
        rows += [("", "", f"  {fact}") for fact in particulars(entry)]
    used = [column for column in zip(*rows, strict=True) if any(column)]
    return [*table(zip(*used, strict=True)), *found.notes()]


def _as_json(entry: "Entry") -> dict[str, object]:
    from msgspec.structs import asdict

    return {name: value or None for name, value in asdict(entry).items()} | {
        "description": entry.description,
        "blockers": entry.blockers,
    }


def _file(office: "Office", found: "Preview", args: Args) -> list["Task"]:
    from office.status.feed import current
    from office.tasks.backlog.importing import import_tasks

    if any(item.entry.blockers for item in found.to_file):
        current(office, progress)  # A blocker may have been merged by hand.
    try:
        return import_tasks(
            office, found.source, assign=args.assign, land=args.land, progress=_say, counted=_show_count
        )
    finally:
        _clear_bar()


def _show_count(done: int, total: int) -> None:
    if sys.stderr.isatty():
        print(f"\r{bar(done, total)}", end="", file=sys.stderr, flush=True)
    elif done and (done % _TASKS_A_LINE == 0 or done == total > _TASKS_A_LINE):
        progress(bar(done, total))


def _clear_bar() -> None:
    if sys.stderr.isatty():
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _say(step: str) -> None:
    _clear_bar()
    progress(step)


def _report(office: "Office", filed: list["Task"]) -> Report:
    from office.keeper.life import may_move
    from office.status.actions import as_json
    from office.status.judge import judge
    from office.tasks.model import Snapshot

    if any(map(may_move, filed)):
        wake_keeper(office)
    judged = judge(office, Snapshot(filed, [], [])).snapshot.by_id
    tasks = [judged[task.id] for task in filed]
    rows = table((task.key, task.state.value, task.title) for task in tasks)
    return Report([as_json(task) for task in tasks], [*rows, f"Filed {counted(len(tasks), 'task')}."])
