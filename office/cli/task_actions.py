"""The verbs of `office task` that steer a task."""

import argparse
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from office.base.errors import OfficeError, usage_error
from office.base.text import one_line
from office.cli.report import (
    Args,
    Handler,
    Report,
    Subcommands,
    confirm,
    office_of,
    progress,
    text_or_stdin,
    wake_keeper,
)

if TYPE_CHECKING:
    from office.context import Office
    from office.tasks.model import Task

_KEY = re.compile(r"\s*\w+-\d+\s*")


def add_actions(verbs: Subcommands) -> None:
    def add(name: str, summary: str, handler: Handler, example: str = "") -> argparse.ArgumentParser:
        parser = verbs.add(name, summary, handler, f"office task {name} DEV-1 {example}".rstrip())
        if name in ("assign", "cancel", "retry", "close"):
            parser.add_argument("keys", metavar="KEY", nargs="*" if name == "retry" else "+")
        else:
            parser.add_argument("key", metavar="KEY")
        return parser

    tell = add("tell", "say something to its agent, which costs a run", _tell, "'Use the existing helper'")
    tell.add_argument("text", metavar="TEXT", help="- reads standard input")
    tell.add_argument("--interrupt", action="store_true", help="stop the live run first")
    note = add("note", "add a note for people; it wakes nobody", _note, "'Seen in production too'")
    note.add_argument("text", metavar="TEXT", help="- reads standard input")
    add("cancel", "stop it and close it; its branch stays", _cancel)
    add("close", "accept it as finished, though it has no code", _close)
    add("stop", "stop its live run and leave it open", _stop)
    add("take", "do it by hand, in its own worktree", _take)
    assign = add("assign", "give it to an agent, to you, or to nobody", _assign, "DEV-2 Builder")
    assign.usage = "office task assign KEY [KEY ...] [yes|no|me|AGENT]"
    retry = add("retry", "continue after a failure, or start without a blocker that is gone", _retry)
    retry.add_argument("--all", action="store_true", help="every task whose run failed")
    answer = add("answer", "answer its agent's questions, or say yes or no to a request", _answer, "blue")
    answer.add_argument(
        "replies", metavar="ANSWER", nargs="+", help="an option's label or number, or free text"
    )
    accept = add(
        "confirm", "let a verify command and a review from another machine count here", _confirm, "--yes"
    )
    accept.add_argument("--without-verify", action="store_true", help="leave its verify command out")
    edit = add("edit", "change a task", _edit, "--priority high")
    edit.add_argument("--title")
    edit.add_argument("--description", metavar="TEXT", help="- reads standard input")
    edit.add_argument("--priority", help="critical, high, medium or low")
    edit.add_argument("--land", metavar="ask|auto", help="auto: land by itself once it has passed")
    edit.add_argument("--verify", metavar="COMMAND", help="'' removes it")
    edit.add_argument("--blocker", nargs="*", action="extend", metavar="KEY", help="all of its blockers")


def wake_keeper_for(office: "Office", task: "Task") -> None:
    from office.keeper.life import may_move

    if may_move(task):
        wake_keeper(office)


def task_report(office: "Office", task: "Task") -> Report:
    from office.status.judge import judged

    wake_keeper_for(office, task)
    return judged_report(judged(office, task))


def judged_report(task: "Task") -> Report:
    from office.status.actions import as_json

    state = f"{task.state.value}: {task.reason}" if task.reason else task.state.value
    where = [f"worktree: {task.worktree}"] if task.worktree and task.assignee == "me" else []
    return Report(as_json(task), [f"{task.key}  {one_line(task.title)}", one_line(state), *where])


def _named(args: Args) -> tuple["Office", "Task"]:
    from office.status.feed import fresh_task

    office = office_of(args)
    return office, fresh_task(office, args.key)


def _act(args: Args, action: Callable[..., "Task"], *more: object, **named: object) -> Report:
    office, task = _named(args)
    return task_report(office, action(office, task, *more, **named))


def _act_on_each(
    args: Args, action: Callable[..., "Task"], *more: object, office: "Office | None" = None
) -> Report:
    """One key gives that task. Several give an array. A wrong key stops all before any is touched."""
    from office.status.feed import fresh_task
    from office.tasks.actions import for_each

    office = office or office_of(args)
    tasks = list({task.id: task for task in (fresh_task(office, key) for key in args.keys)}.values())
    if len(args.keys) == 1:
        return task_report(office, action(office, tasks[0], *more))
    return _report_of_each(office, for_each(tasks, lambda task: action(office, task, *more)))


def _report_of_each(office: "Office", outcomes: "list[Task | OfficeError]") -> Report:
    from office.status.actions import as_json
    from office.status.judge import judged

    values, lines = [], []
    for each in outcomes:
        if isinstance(each, OfficeError):
            values.append(each.to_json())
            lines.append(f"{each.message} {each.fix}")
        else:
            wake_keeper_for(office, each)
            values.append(as_json(task := judged(office, each)))
            lines.append(f"{task.key}: {task.state.value}")
    return Report(values, lines, int(any(isinstance(each, OfficeError) for each in outcomes)))


def _tell(args: Args) -> Report:
    from office.tasks.actions import tell

    return _act(args, tell, text_or_stdin(args.text), args.interrupt)


def _note(args: Args) -> Report:
    from office.tasks.actions import note

    return _act(args, note, text_or_stdin(args.text))


def _cancel(args: Args) -> Report:
    from office.tasks.actions import cancel

    return _act_on_each(args, cancel)


def _close(args: Args) -> Report:
    from office.status.accept import accept

    return _act_on_each(args, accept)


def _stop(args: Args) -> Report:
    from office.tasks.actions import stop_run

    return _act(args, stop_run)


def _take(args: Args) -> Report:
    from office.tasks.actions import take

    return _act(args, take, progress)


def _assign(args: Args) -> Report:
    from office.agents.membership import team
    from office.tasks.actions import assign

    office = office_of(args)
    # The last word says to whom, unless it is a key and no agent has such a name.
    last = args.keys[-1]
    is_key = _KEY.fullmatch(last) and last.casefold() not in (agent.name.casefold() for agent in team(office))
    to = args.keys.pop() if len(args.keys) > 1 and not is_key else "yes"
    return _act_on_each(args, assign, to, progress, office=office)


def _retry(args: Args) -> Report:
    from office.tasks.actions import retry, retry_all
    from office.tasks.lookup import list_tasks

    if args.all == bool(args.keys):
        raise usage_error("Name the tasks, or give --all.", "See `office task retry --help`.")
    if args.keys:
        return _act_on_each(args, retry)
    office = office_of(args)
    outcomes = retry_all(office, list_tasks(office))
    return _report_of_each(office, outcomes) if outcomes else Report([], ["no task has a failed run"])


def _answer(args: Args) -> Report:
    from office.tasks.answers import answer

    return _act(args, answer, args.replies)


def _confirm(args: Args) -> Report:
    from office.tasks import sharing
    from office.tasks.lookup import get_task

    office, task = _named(args)
    if task.unconfirmed_verify:
        verb = "Leave out" if args.without_verify else "Run at the gate"
        confirm(args, f"{verb} this verify command from another machine? {task.unconfirmed_verify}")
    if task.unconfirmed_review:
        confirm(args, f"Count the review from another machine ({task.unconfirmed_review.verdict})?")
    sharing.confirm(office, task, not args.without_verify)
    return task_report(office, get_task(office, task.id))


def _edit(args: Args) -> Report:
    from office.tasks.filing import edit

    changes = {name: getattr(args, name) for name in ("title", "priority", "verify", "land")}
    changes |= {"description": args.description and text_or_stdin(args.description), "blockers": args.blocker}
    if all(value is None for value in changes.values()):
        raise usage_error("Nothing to change was given.", "See `office task edit --help`.")
    return _act(args, edit, **changes)
