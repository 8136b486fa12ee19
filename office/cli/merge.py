"""`office merge`, `office review` and `office undo`."""

import argparse
import re
from typing import TYPE_CHECKING, Any

from office.base.errors import usage_error
from office.cli.gate import following, show
from office.cli.report import (
    Args,
    Report,
    command,
    confirm,
    keep_keys,
    office_of,
    progress,
    text_or_stdin,
    wake_keeper,
)

if TYPE_CHECKING:
    from office.records.landing import Receipt
    from office.records.requests import Outcome


def add_merge(parser: argparse.ArgumentParser) -> None:
    command(
        parser,
        _merge,
        "office merge APP-3 APP-4",
        "office merge APP-3 --queue",
        "office merge APP-3 --squash -m 'Add the status page'",
        "office merge APP-3 --send-back",
    )
    add = parser.add_argument
    add("keys", metavar="KEY", nargs="+", help="the tasks, in the order in which they are to land")
    add("--queue", action="store_true", help="approve and return at once; the keeper lands them")
    add("--squash", action=argparse.BooleanOptionalAction, help="land one commit (default: gate.squash)")
    add("-m", "--message", help="of the squash or --commit-only, or for --send-back; - reads stdin")
    add("--override-review", metavar="REASON", help="land in spite of the review, and record why")
    add("--pr", action=argparse.BooleanOptionalAction, help="push and open a pull request (default: landing)")
    add("--commit-leftovers", action="store_true", help="first commit the task's uncommitted files")
    add(
        "--all-comments",
        action="store_true",
        help="for --send-back: also those by people without write access",
    )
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
        help="keep a comment for --send-back; LINE may be 3-7, or -3 if removed; empty text deletes it",
    )


def add_undo(parser: argparse.ArgumentParser) -> None:
    command(parser, _undo, "office undo APP-3")
    parser.add_argument("key", metavar="KEY")
    parser.add_argument(
        "--keep", action="store_true", help="for a task that bypassed the gate: leave the base as it is"
    )


def _merge(args: Args) -> Report:
    if args.all_comments and args.instead is not _send_back:
        raise usage_error("--all-comments goes with --send-back.", "See `office merge --help`.")
    from office.keeper import life
    from office.keeper.asking import Options, approve, merge_and_wait
    from office.landing.outcomes import batch_words
    from office.records.requests import Outcome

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
    wishes = [(key, options) for key in args.keys]
    if args.queue:
        results = approve(office, wishes, on_line=show)
        life.start(office)
    else:
        with following(office) as follow:
            results = [*merge_and_wait(office, wishes, follow)]
    outcomes = [each for each in results if isinstance(each, Outcome)]
    refusals = [each.refusal for each in outcomes if each.refusal]
    if refusals and len(results) == 1:
        raise refusals[0].error()
    values, lines = [], []
    for each in results:
        if isinstance(each, Outcome):
            values.append(_outcome_json(each))
            lines += _outcome_lines(each)
        else:
            values.append({"key": each.key, "queued": True, "merged": False, "tip": each.tip})
            lines.append(f"{each.key} is in the queue at {each.tip[:12]}")
    lines += [batch_words(outcomes)] if len(results) > 1 and not args.queue else []
    return Report(values if len(values) > 1 else values[0], lines, int(bool(refusals)))


def _instead(args: Args) -> Report:
    merging = args.squash is not None or args.override_review is not None or args.commit_leftovers
    stray_message = args.message is not None and args.instead not in (_commit_only, _send_back)
    if len(args.keys) > 1 or merging or args.queue or stray_message:
        raise usage_error("That takes one task and no option of a merge.", "See `office merge --help`.")
    report: Report = args.instead(args)
    return report


def _plan(args: Args) -> Report:
    from office.landing.plan import plan_merge
    from office.status.feed import fresh_task

    office = office_of(args)
    plan = plan_merge(office, fresh_task(office, args.keys[0]), pull_request=args.pr)
    refusal = plan.refusal
    verdict = [f"cannot merge: {refusal.message}", refusal.fix] if refusal else ["ready for the gate"]
    return Report(plan.to_json(), plan.lines() + verdict)


def _commit_only(args: Args) -> Report:
    from office.gate.change import commit_leftovers
    from office.tasks.lookup import get_task

    office = office_of(args)
    task = get_task(office, args.keys[0])
    commit = commit_leftovers(office, task, text_or_stdin(args.message or ""))
    wake_keeper(office)
    return Report({"key": task.key, "commit": commit}, [f"{task.key}: committed {commit[:12]}"])


def _send_back(args: Args) -> Report:
    from office.landing.remarks import held_comments
    from office.landing.send_back import send_back
    from office.tasks.lookup import get_task

    office = office_of(args)
    task = get_task(office, args.keys[0])
    also = held_comments(office, task) if args.all_comments else []
    text = send_back(office, task, text_or_stdin(args.message or ""), also)
    return Report({"key": task.key, "comment": text}, [f"{task.key} sent back:", text])


def _receipt(args: Args) -> Report:
    from office.landing.receipt import receipt_lines, require_receipt
    from office.status.feed import fresh_task

    office = office_of(args)
    receipt = require_receipt(office, fresh_task(office, args.keys[0]))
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

    from office.gate import review
    from office.gate.review_reading import details
    from office.keeper.asking import ask_review
    from office.landing import remarks
    from office.tasks.lookup import get_task

    place = (
        re.fullmatch(r"(?s)(.+):(-?)(?:([0-9]{1,9})-)?([0-9]{1,9})", args.comment[0])
        if args.comment
        else None
    )
    if args.comment and not place:
        raise usage_error(
            f"{args.comment[0]!r} is not PATH:LINE.", "Write it like src/app.py:12, or src/app.py:12-15."
        )
    office = office_of(args)
    task = get_task(office, args.key)
    if place:
        last, first = int(place[4]), int(place[3] or 0)
        remarks.set_comment(office, task, place[1], last, args.comment[1], bool(place[2]), first)
    elif args.override is not None:
        review.override(office, task, args.override)
        wake_keeper(office)
    elif not args.show:
        keep_keys()
        with following(office) as follow:
            [outcome] = follow.outcomes([ask_review(office, task, awaited=True)])
        if outcome.refusal:
            raise outcome.refusal.error()
    status, comments = review.review_status(office, task), remarks.comments(office, task)
    found = status.review
    value = msgspec.to_builtins(found) if found else {"verdict": None, "commit": None, "findings": []}
    lines = [f"{task.key}: {status.text}", *(details(found) if found else [])]
    lines += (f"your comment on {each.path}:{each.lines}: {each.text}" for each in comments)
    return Report({**value, "stale": status.stale, "blocks": status.blocks, "comments": comments}, lines)


def _undo(args: Args) -> Report:
    from office.landing.undo import keep_bypass, undo, undone_words
    from office.tasks.lookup import get_task

    if args.keep:
        told = keep_bypass(office := office_of(args), task := get_task(office, args.key))
        wake_keeper(office)
        return Report({"key": task.key, "base": office.base, "how": "kept"}, told)
    undone = undo(office := office_of(args), args.key, progress)
    wake_keeper(office)
    receipt = undone.receipt
    value = {"key": receipt.key, "base": receipt.base, "how": undone.how}
    return Report({**value, "before": undone.before, "commit": undone.commit}, [undone_words(undone)])


def _outcome_json(outcome: "Outcome") -> dict[str, Any]:
    if pushed := outcome.pull_request:
        pull = {"number": pushed.number, "url": pushed.url, "state": pushed.state, "checks": pushed.checks}
        return {**_receipt_json(pushed.gated), "merged": False, "pull_request": pull}
    if outcome.receipt:
        return {**_receipt_json(outcome.receipt), "merged": True}
    assert outcome.refusal
    return {"key": outcome.request.key, **outcome.refusal.error().to_json(), "merged": False}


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
        "checked_commit": receipt.checked_commit,
        "flaky": bool(receipt.check and receipt.check.flaky),
        "notes": receipt.notes,
    }


def _outcome_lines(outcome: "Outcome") -> list[str]:
    from office.landing.outcomes import outcome_lines

    first, *rest = outcome_lines(outcome)
    return [first, *(f"  {line}" for line in rest)]
