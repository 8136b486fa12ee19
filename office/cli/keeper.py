"""`office keeper` and `office events`."""

import argparse
import re
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from office.base.clock import local_time, now
from office.base.errors import usage_error
from office.base.text import one_line, start_of
from office.cli.report import Args, Report, Stream, Subcommands, command, office_of, table

if TYPE_CHECKING:
    from office.context import Office
    from office.records.timeline import Entry

_FOLLOW_SECONDS = 0.25
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def add_keeper(parser: argparse.ArgumentParser) -> None:
    verbs = Subcommands(parser)
    verbs.add("status", "say whether it runs", _status, "office keeper status --json")
    verbs.add("start", "start it, with this shell's environment", _start, "office keeper start")
    verbs.add("stop", "stop it until a command needs it; the queue is kept", _stop, "office keeper stop")
    logs = verbs.add("logs", "show what it did, and why", _logs, "office keeper logs -n 200")
    logs.add_argument("-n", "--lines", type=count, default=100, metavar="N", help="how many lines (100)")


def add_events(parser: argparse.ArgumentParser) -> None:
    command(parser, _events, "office events --since 2h", "office events --follow --json")
    parser.add_argument(
        "--since", metavar="TIME", help="a span such as 30m, 2h or 1d, a time of day, or a date"
    )
    parser.add_argument("-f", "--follow", action="store_true", help="go on until Ctrl-C")


def count(text: str) -> int:
    if not 0 <= (value := int(text)) < 10**9:
        raise ValueError(text)
    return value


def moment(typed: str) -> datetime:
    """Without a zone, a time is local. A time of day is the last one that has passed."""
    text, present = typed.strip(), now().astimezone()
    try:
        if span := re.fullmatch(r"(?i)(\d+(?:\.\d+)?) ?([smhdw])[a-z]*(?: ago)?", text):
            return present - timedelta(seconds=float(span[1]) * _UNITS[span[2].lower()])
        if (word := text.casefold()) in ("today", "yesterday"):
            return present.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(word == "yesterday")
        if clock := re.fullmatch(r"(\d\d?):(\d\d)(?::(\d\d))?", text):
            hour, minute, second = (int(part or 0) for part in clock.groups())
            today = present.replace(hour=hour, minute=minute, second=second, microsecond=0)
            return today - timedelta(today > present)
        return datetime.fromisoformat(text.upper()).astimezone()
    except (ValueError, OverflowError):
        fix = "Give a span such as 30m, 2h or 1d, a time such as 09:30, or a date such as 2030-01-31."
        raise usage_error(f"{start_of(text, 60)!r} is not a time.", fix) from None


def _status(args: Args) -> Report:
    from office.keeper import life

    health = life.health(office_of(args))
    problem = health.text if health.state in ("troubled", "silent") else None
    value = {"running": health.running, "pid": health.pid, "problem": problem}
    return Report(
        value,
        [f"{health.text} (pid {health.pid})" if health.running else f"{health.text}; it starts when needed"],
    )


def _start(args: Args) -> Report:
    from office.keeper import life

    office = office_of(args)
    _ = office.api  # The keeper starts no server.
    life.restart_if_silent(office)
    return _status(args)


def _stop(args: Args) -> Report:
    from office.keeper import life

    was_running = life.stop(office_of(args))
    words = "the keeper is stopped" if was_running else "the keeper was not running"
    return Report({"running": False, "pid": None, "problem": None}, [words])


def _logs(args: Args) -> Report:
    from office.keeper import log
    from office.records.keeper import KeeperFiles

    lines = log.tail(KeeperFiles(office_of(args).state_dir).log, args.lines)
    return Report(lines, lines or ["the keeper has logged nothing"])


def _events(args: Args) -> Report:
    from office.records import timeline

    since = None if args.since is None else moment(args.since)
    office = office_of(args)
    if args.follow:
        news = _followed(office, since)
        return Report(Stream(entry.to_json() for entry in news), ("  ".join(_row(entry)) for entry in news))
    entries = timeline.entries(office.store, since).values()
    return Report(
        [entry.to_json() for entry in entries], table(map(_row, entries)) or ["nothing has happened"]
    )


def _row(entry: "Entry") -> tuple[str, ...]:
    return local_time(entry.at), f"{entry.kind:<12}", entry.key or "-", one_line(entry.text)


def _followed(office: "Office", since: datetime | None) -> Iterator["Entry"]:
    from office.keeper import life
    from office.records import timeline

    shown, stamp = set[str](), object()
    life.start_quietly(office)
    with life.wanted(office):
        while True:
            before, stamp = stamp, office.store.stamp(timeline.Entry)
            if stamp != before:
                entries = timeline.entries(office.store, since)
                yield from (entry for name, entry in entries.items() if name not in shown)
                shown.update(entries)
            life.keep_running(office)
            time.sleep(_FOLLOW_SECONDS)
