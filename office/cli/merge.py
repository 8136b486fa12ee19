"""`office merge`, `office review` and `office undo`."""

import argparse
import re
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from office.base.errors import OfficeError, usage_error
from office.base.text import safe_text
from office.cli.report import (
    Args,
    Report,
    command,
    confirm,
    keep_keys,
    office_of,
    progress,
    text_or_stdin,
)

if TYPE_CHECKING:
    from office.landing.events import Event
    from office.landing.queue import Outcome
    from office.records.landing import Receipt


def add_merge(parser: argparse.ArgumentParser) -> None:
    command(
        parser,
        _merge,
        "office merge APP-3 APP-4",
        "office merge APP-3 --squash -m 'Add the status page'",
        "office merge APP-3 --send-back",
    )
    add = parser.add_argument
    add("keys", metavar="KEY", nargs="+", help="the tasks, in the order in which they are to land")
    add("--squash", action=argparse.BooleanOptionalAction, help="land one commit (default: gate.squash)")
    add("-m", "--message", help="of the squash or --commit-only, or for --send-back; - reads stdin")
    add("--override-review", metavar="REASON", help="land in spite of the review, and record why")
    add("--pr", action=argparse.BooleanOptionalAction, help="push and open a pull request (default: landing)")
    add("--commit-leftovers", action="store_true", help="first commit the task's uncommitted files")
    instead = parser.add_argument_group("instead of merging").add_mutually_exclusive_group()
    for flag, handler, summary in (
        ("--plan", _plan, "show what a merge would do, or why it cannot"),
        ("--commit-only", _commit_only, "commit the task's uncommitted files"),
        ("--send-back", _send_back, "tell the agent all that stands in the way, as one comment"),
        ("--receipt", _receipt, "show the receipt of a merged task"),
        ("--clean-up", _clean_up, "remove the task's worktree and branch; a cancelled task's branch stays"),
    ):
        instead.add_argument(flag, dest="instead", action="store_const", const=handler, help=summary)


def add_review(parser: argparse.ArgumentParser) -> None:
    command(
        parser, _review, "office review APP-3", "office review APP-3 --comment src/app.py:12 'Why a sleep?'"
    )
    parser.add_argument("key", metavar="KEY")
    add = parser.add_argument_group("instead of reviewing").add_mutually_exclusive_group().add_argument
    add("--show", action="store_true", help="show the recorded review and your comments")
    add("--override", metavar="REASON", help="let the change land in spite of its review")
    add(
        "--comment",
        nargs=2,
        metavar=("PATH:LINE", "TEXT"),
        help="keep a comment for --send-back; PATH:-LINE is a removed line, and empty text deletes it",
    )


def add_undo(parser: argparse.ArgumentParser) -> None:
    command(parser, _undo, "office undo APP-3")
    parser.add_argument("key", metavar="KEY")


def _merge(args: Args) -> Report:
    from office.landing.gate import Options
    from office.landing.queue import merge_all

    if args.instead:
        return _instead(args)
    if args.message is not None and (len(args.keys) > 1 or args.squash is False):
        raise usage_error("--message is for the squash of one task.", "Name one task, and allow --squash.")
    options = Options(
        squash=True if args.message is not None else args.squash,
        message=None if args.message is None else text_or_stdin(args.message),
        override_review=args.override_review,
        pull_request=args.pr,
        commit_leftovers=args.commit_leftovers,
    )
    office = office_of(args)
    keep_keys()
    with _cancel_on_signal() as cancel:
        outcomes = merge_all(office, [(key, options) for key in args.keys], _show, cancel)
    errors = [outcome.result for outcome in outcomes if isinstance(outcome.result, OfficeError)]
    if errors and len(outcomes) == 1:
        raise errors[0]
    values = [_outcome_json(outcome) for outcome in outcomes]
    lines = [line for outcome in outcomes for line in _outcome_lines(outcome)]
    return Report(values if len(values) > 1 else values[0], lines, int(bool(errors)))


def _instead(args: Args) -> Report:
    merging = args.squash is not None or args.override_review is not None or args.commit_leftovers
    stray_message = args.message is not None and args.instead not in (_commit_only, _send_back)
    if len(args.keys) > 1 or merging or stray_message:
        raise usage_error("That takes one task and no option of a merge.", "See `office merge --help`.")
    report: Report = args.instead(args)
    return report


def _plan(args: Args) -> Report:
    from office.landing.plan import plan_merge
    from office.landing.reconcile import caught_up
    from office.tasks.lookup import get_task

    office = office_of(args)
    caught_up(office, progress)
    plan = plan_merge(office, get_task(office, args.keys[0]), pull_request=args.pr)
    refusal = plan.refusal
    verdict = [f"cannot merge: {refusal.message}", refusal.fix] if refusal else ["ready for the gate"]
    return Report(plan.to_json(), plan.lines() + verdict)


def _commit_only(args: Args) -> Report:
    from office.landing.change import commit_leftovers
    from office.tasks.lookup import get_task

    office = office_of(args)
    task = get_task(office, args.keys[0])
    commit = commit_leftovers(office, task, text_or_stdin(args.message or ""))
    return Report({"key": task.key, "commit": commit}, [f"{task.key}: committed {commit[:12]}"])


def _send_back(args: Args) -> Report:
    from office.landing.send_back import send_back
    from office.tasks.lookup import get_task

    office = office_of(args)
    task = get_task(office, args.keys[0])
    text = send_back(office, task, text_or_stdin(args.message or ""))
    return Report({"key": task.key, "comment": text}, [f"{task.key} sent back:", text])


def _receipt(args: Args) -> Report:
    from office.landing.receipt import receipt_lines, require_receipt
    from office.landing.reconcile import caught_up
    from office.tasks.lookup import get_task

    office = office_of(args)
    caught_up(office, progress)
    receipt = require_receipt(office, get_task(office, args.keys[0]))
    return Report(receipt, receipt_lines(receipt))


def _clean_up(args: Args) -> Report:
    from office.landing.clean_up import clean_up, losses
    from office.tasks.lookup import get_task

    office = office_of(args)
    task = get_task(office, args.keys[0])
    if lost := losses(office, task):
        confirm(args, f"Clean up {task.key} and delete its {lost.text}?")
    clean_up(office, task, lost)
    deleted = [f"deleted {lost.text}"] if lost else []
    return Report({"key": task.key, "deleted": lost}, [f"{task.key} cleaned up", *deleted])


def _review(args: Args) -> Report:
    import msgspec

    from office.landing import review, send_back
    from office.tasks.lookup import get_task

    place = re.fullmatch(r"(?s)(.+):(-?)([0-9]{1,9})", args.comment[0]) if args.comment else None
    if args.comment and not place:
        raise usage_error(f"{args.comment[0]!r} is not PATH:LINE.", "Write it like src/app.py:12.")
    office = office_of(args)
    task = get_task(office, args.key)
    if place:
        send_back.set_comment(office, task, place[1], int(place[3]), args.comment[1], bool(place[2]))
    elif args.override is not None:
        review.override(office, task, args.override)
    elif not args.show:
        keep_keys()
        with _cancel_on_signal() as cancel:
            review.review(office, task, progress, cancel)
    status, comments = review.review_status(office, task), send_back.comments(office, task)
    found = status.review
    value = msgspec.to_builtins(found) if found else {"verdict": None, "commit": None, "findings": []}
    lines = [f"{task.key}: {status.text}", *(review.details(found) if found else [])]
    lines += (f"your comment on {each.path}:{each.line}: {each.text}" for each in comments)
    return Report({**value, "stale": status.stale, "blocks": status.blocks, "comments": comments}, lines)


def _undo(args: Args) -> Report:
    from office.landing.undo import undo, undone_words

    undone = undo(office_of(args), args.key, progress)
    receipt = undone.receipt
    value = {"key": receipt.key, "base": receipt.base, "how": undone.how}
    return Report({**value, "before": undone.before, "commit": undone.commit}, [undone_words(undone)])


def _show(event: "Event") -> None:
    if event.step == "output":
        print(safe_text(event.text), end="", file=sys.stderr, flush=True)
    elif event.step not in ("done", "failed"):
        progress(f"{event.key}: {event.text}")


def _outcome_json(outcome: "Outcome") -> dict[str, Any]:
    from office.records.remotes import PullRequest

    result = outcome.result
    if isinstance(result, OfficeError):
        return {"key": outcome.key.strip().upper(), **result.to_json(), "merged": False}
    if isinstance(result, PullRequest):
        pull = {"number": result.number, "url": result.url, "state": result.state, "checks": result.checks}
        return {**_receipt_json(result.gated), "merged": False, "pull_request": pull}
    return {**_receipt_json(result), "merged": True}


def _receipt_json(receipt: "Receipt") -> dict[str, Any]:
    return {
        "key": receipt.key,
        "base": receipt.base,
        "before": receipt.before,
        "commit": receipt.commit,
        "check": receipt.check.result if receipt.check else None,
        "review": receipt.review.verdict if receipt.review else None,
        "patch_id": receipt.patch_id,
        "squashed": receipt.squashed,
        "notes": receipt.notes,
    }


def _outcome_lines(outcome: "Outcome") -> list[str]:
    from office.landing.queue import outcome_lines

    first, *rest = outcome_lines(outcome)
    return [first, *(f"  {line}" for line in rest)]


@contextmanager
def _cancel_on_signal() -> Iterator[threading.Event]:
    """Ctrl-C, a closed terminal or a polite kill stop at the next safe point. A second Ctrl-C is at once."""
    cancel = threading.Event()

    def request(number: int, _frame: object) -> None:
        if cancel.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        cancel.set()

    earlier = {
        number: signal.signal(number, request) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    }
    try:
        yield cancel
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
