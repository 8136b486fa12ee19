"""`office campaign`."""

import argparse
import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from office import harnesses
from office.base.errors import OfficeError, usage_error
from office.base.paths import typed_path
from office.base.text import one_line, start_of
from office.cli.report import (
    Args,
    Report,
    Subcommands,
    confirm,
    folder_of,
    keep_keys,
    office_of,
    progress,
    table,
)

if TYPE_CHECKING:
    from office.campaigns.runner import Tally

_BAR = 20


def add_campaign(parser: argparse.ArgumentParser) -> None:
    verbs = Subcommands(parser)
    new = verbs.add(
        "new",
        "write a starter: the arms declared and raw, over the shipped scenarios",
        _new,
        "office campaign new tools.toml",
        "office campaign new ours.toml --merged",
    )
    check = verbs.add(
        "check", "try the wiring, with one cheap call each", _check, "office campaign check tools.toml"
    )
    run = verbs.add("run", "run what is left of it", _run, "office campaign run tools.toml --limit 3")
    report = verbs.add(
        "report", "write summary.json and report.md", _report, "office campaign report tools.toml"
    )
    for verb in (new, check, run, report):
        verb.add_argument("file", metavar="FILE", help="the campaign file")
    new.add_argument("--model", metavar="NAME", default="", help="for both arms; else your usual one")
    new.add_argument("--harness", choices=harnesses.NAMES, default="", help="for both arms")
    new.add_argument(
        "--merged", metavar="KEY", nargs="*", help="use these merged tasks, or all, as the scenarios"
    )
    run.add_argument("--limit", metavar="N", type=int, help="stop once each arm has N runs")
    run.add_argument("--fresh", action="store_true", help="delete its earlier runs first")


def _file(args: Args) -> Path:
    path = typed_path(args.file).resolve()
    if path.is_dir():
        raise usage_error(f"{path} is a folder.", "Name a campaign file, such as tools.toml.")
    return path


def _new(args: Args) -> Report:
    from office.campaigns import cleanup, own_tasks, starter
    from office.campaigns.file import OwnTask

    path, tasks, skipped = _file(args), list[OwnTask](), dict[str, str]()
    starter.require_free(path)
    if args.merged is not None:
        with cleanup.tidy_whatever_happens():
            tasks, skipped = own_tasks.from_merged(office_of(args), args.merged, progress)
        if not tasks:
            why = "; ".join(f"{key}: {reason}" for key, reason in skipped.items()) or "none is merged"
            fix = "Merge a task that comes with a test or a verify command."
            raise OfficeError("no-scenarios", f"No merged task can be judged ({why}).", fix, skipped=skipped)
    starter.write_starter(path, args.model.strip(), args.harness, tasks)
    lines = [f"skipped {key}: {reason}" for key, reason in skipped.items()]
    lines += [f"wrote {path}", f"Read its budget, then: office campaign check {shlex.quote(args.file)}"]
    return Report({"file": path, "tasks": [task.name for task in tasks], "skipped": skipped}, lines)


def _check(args: Args) -> Report:
    from office.campaigns.campaign import load_campaign
    from office.campaigns.preflight import preflight

    keep_keys()
    rows = preflight(load_campaign(_file(args), folder_of(args), progress), progress)
    lines = table((row.state, row.check, f"{row.detail} {row.fix}") for row in rows)
    return Report(rows, lines, int(any(row.state == "fail" for row in rows)))


def _run(args: Args) -> Report:
    from office.campaigns.campaign import load_campaign
    from office.campaigns.runner import run_campaign

    if args.limit is not None and args.limit < 1:
        raise usage_error("--limit must be at least 1.", "Leave it out to run the whole campaign.")
    keep_keys()
    campaign = load_campaign(_file(args), folder_of(args), progress)
    if args.fresh and (earlier := campaign.results.runs()):
        confirm(args, f"Delete the {len(earlier)} earlier runs in {campaign.results.folder}?")
    tag = ", scripted model" if campaign.design.scripted else ""
    try:
        broken = run_campaign(campaign, args.limit, args.fresh, progress, lambda tally: _draw(tally, tag))
    finally:
        if sys.stderr.isatty():
            print(file=sys.stderr)
    return _report(args)._replace(status=int(broken))


def _report(args: Args) -> Report:
    from office.campaigns.page import page
    from office.campaigns.report import write_report
    from office.campaigns.results import Results

    summary, results = write_report(_file(args)), Results(_file(args))
    return Report(
        summary, [*page(summary), "", f"wrote {results.summary_path}", f"wrote {results.page_path}"]
    )


def _draw(tally: "Tally", tag: str) -> None:
    filled = _BAR * tally.done // tally.total
    bar = f"[{'#' * filled:.<{_BAR}}] {tally.done}/{tally.total} runs, {tally.spent}{tag}"
    run = tally.ended
    news = f"{run.scenario} {run.arm}: {run.outcome}" if run else ""
    if run and run.outcome != "passed":
        news = one_line(f"{news}: {run.reason}")
    if sys.stderr.isatty():
        above = f"{news}\n" if news else ""
        print(
            f"\r\x1b[K{above}{start_of(bar, shutil.get_terminal_size().columns - 1)}",
            end="",
            file=sys.stderr,
            flush=True,
        )
    else:
        progress(f"{bar}  {news}".rstrip())
