"""`office check` and `office queue`, and what every command that follows the gate shares."""

import argparse
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from office.base.errors import OfficeError
from office.base.text import safe_text, start_of, without_colours
from office.cli.report import Args, Report, Subcommands, command, office_of, progress, table

if TYPE_CHECKING:
    from office.context import Office
    from office.gate.log import Line
    from office.keeper.following import Following


def add_check(parser: argparse.ArgumentParser) -> None:
    command(parser, _check, "office check APP-3", "office check APP-3 --again", "office check")
    parser.add_argument("key", metavar="KEY", nargs="?", help="without it, the base alone")
    parser.add_argument("--again", action="store_true", help="run it even if a pass still holds")


def add_queue(parser: argparse.ArgumentParser) -> None:
    command(parser, _queue, "office queue", "office queue remove APP-3")
    remove = Subcommands(parser, required=False).add(
        "remove", "take a change out of the queue", _remove, "office queue remove APP-3"
    )
    remove.add_argument("key", metavar="KEY")


@contextmanager
def following(office: "Office") -> Iterator["Following"]:
    """Ctrl-C, a closed terminal or a polite kill withdraw what was asked. A second Ctrl-C is at once."""
    from office.keeper.following import Following

    cancel = threading.Event()

    def request(number: int, _frame: object) -> None:
        if cancel.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        cancel.set()

    earlier = {
        number: signal.signal(number, request) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    }
    try:
        yield Following(office, show, cancel)
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def show(line: "Line") -> None:
    if line.step == "output":
        print(safe_text(without_colours(line.text)), end="", file=sys.stderr, flush=True)
    elif line.step not in ("done", "failed"):
        progress(f"{line.key}: {line.text}")


def _check(args: Args) -> Report:
    from office.config.check import NO_CHECK
    from office.keeper.asking import ask_check
    from office.status.feed import fresh_task

    office = office_of(args)
    task = fresh_task(office, args.key) if args.key else None
    if task is None:
        _ = office.api  # The keeper starts no server.
    with following(office) as follow:
        [outcome] = follow.outcomes([ask_check(office, task, args.again, awaited=True)])
    if outcome.refusal:
        raise outcome.refusal.error()
    run, request = outcome.run, outcome.request
    value = {
        "key": task.key if task else None,
        "result": "passed" if run else "none",
        "commit": run.commit if run else request.tip,
        "tip": request.tip,
        "reused": bool(run and run.request != request.id),
        "flaky": bool(run and run.check.flaky),
    }
    if run is None:
        return Report(value, [f"{request.key}: {NO_CHECK}"])
    where = f"on {office.base} at {run.onto[:12]}" if task else f"at {run.onto[:12]}"
    remarks = (" on its second try (flaky)" if run.check.flaky else "") + (
        "; --again runs it anew" if run.request != request.id else ""
    )
    return Report(value, [f"{request.key} passed {where}{remarks}"])


def _queue(args: Args) -> Report:
    from office.keeper import life
    from office.landing.queue import in_order, open_requests, require_whole
    from office.records.keeper import Activity

    office = office_of(args)
    require_whole(office)
    if queue := in_order(open_requests(office)):
        life.start_quietly(office)
    health = life.health(office)
    unknown = Activity("waiting", "waits for the keeper" if health.state == "working" else health.text)
    doing = [(health.report.activities if health.report else {}).get(each.task_id, unknown) for each in queue]
    value = [
        {
            "key": request.key,
            "step": now.step,
            "text": now.text,
            "commit": request.tip,
            "by_itself": request.by_itself,
        }
        for request, now in zip(queue, doing, strict=True)
    ]
    rows = [
        (f"{at}.", each["key"], str(each["commit"])[:12], each["text"]) for at, each in enumerate(value, 1)
    ]
    return Report(value, table(rows) or ["the queue is empty"])


def _remove(args: Args) -> Report:
    from office.keeper.asking import unqueue
    from office.landing.queue import open_requests, require_whole

    office, key = office_of(args), args.key.strip().upper()
    require_whole(office)
    found = next((each for each in open_requests(office) if each.kind == "land" and each.key == key), None)
    if found is None:
        raise OfficeError(
            "not-queued", f"{start_of(key, 60)} is not in the queue.", "`office queue` shows what is."
        )
    unqueue(office, found.task_id, key)
    return Report({"key": key, "removed": True}, [f"{key} is out of the queue"])
