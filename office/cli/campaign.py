"""`office campaign`."""

import argparse
import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from office.base.errors import OfficeError, usage_error
from office.base.paths import typed_path
from office.base.text import counted, one_line, start_of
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
from office.harnesses.names import HARNESS_NAMES

if TYPE_CHECKING:
    from office.campaigns.own.commits import Found
    from office.campaigns.runner import Tally

_BAR = 20
_MOST_COMMITS = 30


def add_campaign(parser: argparse.ArgumentParser) -> None:
    verbs = Subcommands(parser)
    new = verbs.add(
        "new",
        "write a starter that compares several models, or else the two tool surfaces",
        _new,
        "office campaign new models.toml --commits HEAD --model openai/gpt-5 --model openai/gpt-5-mini",
        "office campaign new ours.toml --merged --thinking low --thinking high",
        "office campaign new tools.toml",
    )
    check = verbs.add(
        "check",
        "try it with one cheap call each, and say what it may cost",
        _check,
        "office campaign check tools.toml",
    )
    run = verbs.add("run", "run what is left of it", _run, "office campaign run tools.toml --limit 3")
    report = verbs.add(
        "report",
        "write summary.json and report.md, or pool several campaigns",
        _report,
        "office campaign report tools.toml",
        "office campaign report march.toml april.toml",
    )
    pick = verbs.add("pick", "make its winner the default agent", _pick, "office campaign pick models.toml")
    for verb in (new, check, run, pick):
        verb.add_argument("file", metavar="FILE", help="the campaign file")
    report.add_argument("files", metavar="FILE", nargs="+", help="the campaign file, or several to pool")
    pick.add_argument("arm", metavar="ARM", nargs="?", help="another arm than the winner")
    each = "once for all arms, or once for each"
    new.add_argument("--model", metavar="NAME", action="append", default=[], help=each)
    new.add_argument(
        "--harness", choices=HARNESS_NAMES, type=str.casefold, action="append", default=[], help=each
    )
    new.add_argument("--thinking", metavar="LEVEL", action="append", default=[], help=each)
    new.add_argument("--commits", metavar="RANGE", help="use commits of this range as the scenarios")
    new.add_argument(
        "--most", metavar="N", type=int, default=_MOST_COMMITS, help=f"of those commits ({_MOST_COMMITS})"
    )
    new.add_argument(
        "--merged", metavar="KEY", nargs="*", help="use these merged tasks, or all, as the scenarios"
    )
    run.add_argument("--limit", metavar="N", type=int, help="stop once each arm has N runs")
    run.add_argument("--fresh", action="store_true", help="delete its earlier runs first")
    run.add_argument("--dry-run", action="store_true", help="only say what it may cost and could show")


def _file(typed: str) -> Path:
    path = typed_path(typed).resolve()
    if path.is_dir():
        raise usage_error(f"{path} is a folder.", "Name a campaign file, such as tools.toml.")
    return path


def _new(args: Args) -> Report:
    from office.campaigns import cleanup, starter
    from office.campaigns.file import read_campaign
    from office.campaigns.forecast import sensitivity
    from office.campaigns.own.commits import Found

    path, arms = _file(args.file), starter.set_ups(args.model, args.harness, args.thinking)
    starter.require_free(path)
    if args.commits is not None and args.merged is not None:
        raise usage_error("--commits and --merged would find the same changes twice.", "Give one of them.")
    if args.most < 1:
        raise usage_error("--most must be at least 1.", f"Leave it out for {_MOST_COMMITS}.")
    found = Found([], {})
    if args.commits is not None or args.merged is not None:
        with cleanup.tidy_whatever_happens():
            found = _merged_tasks(args) if args.commits is None else _commits(args)
    starter.write_starter(path, arms, found.tasks)
    file = read_campaign(path)
    could_show = sensitivity(len(file.scenarios or ()), len(file.arms), file.epochs)
    lines = [
        *(f"skipped {text}" for text in _skipped(found)),
        *([f"Older commits were not tried: {found.stopped}."] if found.stopped else []),
        f"wrote {path}: {' against '.join(file.arms)}, on {counted(could_show.scenarios, 'scenario')}",
        *(["To compare models, give --model once for each."] if found.tasks and len(arms) == 1 else []),
        could_show.text,
        f"Read it, set its budget, then: office campaign check {shlex.quote(args.file)}",
    ]
    value = {"file": path, "tasks": [task.name for task in found.tasks], "skipped": found.skipped}
    return Report(value | {"arms": list(file.arms), "sensitivity": could_show}, lines)


def _merged_tasks(args: Args) -> "Found":
    from office.campaigns.own.commits import Found
    from office.campaigns.own.merged import from_merged

    found = Found(*from_merged(office_of(args), args.merged, progress))
    if not found.tasks:
        cause = f"No merged task can be judged ({'; '.join(_skipped(found)) or 'none is merged'})."
        fix = "Merge a task that comes with a test or a verify command, or use --commits."
        raise OfficeError("no-scenarios", cause, fix, skipped=found.skipped)
    return found


def _commits(args: Args) -> "Found":
    from office.campaigns.own.commits import from_history, project_around

    found = from_history(project_around(folder_of(args)), args.commits, args.most, progress)
    if not found.tasks:
        why = "; ".join(_skipped(found)[:5]) or "it has none"
        fix = "Name a longer range, or see that the project's check passes in a fresh clone."
        cause = f"No commit of {args.commits} can be judged ({why})."
        raise OfficeError("no-scenarios", cause, fix, skipped=found.skipped)
    return found


def _skipped(found: "Found") -> list[str]:
    """One text for each reason."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in found.skipped.items():
        by_reason.setdefault(reason, []).append(name)
    return [
        f"{', '.join(names[:3])}{f' and {len(names) - 3:,} more' * (len(names) > 3)}: {reason}"
        for reason, names in by_reason.items()
    ]


def _check(args: Args) -> Report:
    from office.campaigns.campaign import load_campaign
    from office.campaigns.preflight import preflight

    keep_keys()
    rows = preflight(load_campaign(_file(args.file), folder_of(args), progress), progress)
    lines = table((row.state, row.check, f"{row.detail} {row.fix}") for row in rows)
    lines += ["", *(line for row in rows if row.forecast for line in row.forecast.lines)]
    return Report(rows, lines, int(any(row.state == "fail" for row in rows)))


def _run(args: Args) -> Report:
    from office.campaigns.campaign import load_campaign
    from office.campaigns.forecast import forecast
    from office.campaigns.runner import run_campaign

    if args.limit is not None and args.limit < 1:
        raise usage_error("--limit must be at least 1.", "Leave it out to run the whole campaign.")
    keep_keys()
    campaign = load_campaign(_file(args.file), folder_of(args), progress)
    if args.dry_run:
        expected = forecast(campaign, args.limit, args.fresh)
        return Report(expected, expected.lines)
    if args.fresh and (earlier := campaign.results.runs()):
        confirm(args, f"Delete the {len(earlier)} earlier runs in {campaign.results.folder}?")
    tag = ", scripted model" if campaign.design.scripted else ""
    try:
        broken = run_campaign(campaign, args.limit, args.fresh, progress, lambda tally: _draw(tally, tag))
    finally:
        if sys.stderr.isatty():
            print(file=sys.stderr)
    return _written_report(campaign.results.file)._replace(status=int(broken))


def _report(args: Args) -> Report:
    from office.campaigns.page import page
    from office.campaigns.report import read_pooled

    if len(args.files) == 1:
        return _written_report(_file(args.files[0]))
    summary = read_pooled([_file(typed) for typed in args.files])
    return Report(summary, page(summary))


def _written_report(file: Path) -> Report:
    from office.campaigns.page import page
    from office.campaigns.report import write_report
    from office.campaigns.results import Results

    summary, results = write_report(file), Results(file)
    return Report(
        summary, [*page(summary), "", f"wrote {results.summary_path}", f"wrote {results.page_path}"]
    )


def _pick(args: Args) -> Report:
    from office.campaigns.default_agent import chosen_arm, grounds, make_default
    from office.campaigns.report import read_summary

    summary = read_summary(_file(args.file))
    arm = chosen_arm(summary, args.arm)
    keep_keys()
    picked = make_default(office_of(args), arm, summary.arms[arm].set_up)
    return Report(picked._asdict(), [grounds(summary, arm), picked.text])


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
