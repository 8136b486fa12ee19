"""`office task`: filing tasks and reading them. Steering is in task_actions.py."""

import argparse
import math
from typing import TYPE_CHECKING

from office.base.clock import local_time
from office.base.errors import OfficeError
from office.base.text import one_line
from office.cli.report import (
    Args,
    Report,
    Subcommands,
    folder_of,
    office_of,
    progress,
    table,
    text_or_stdin,
    wake_keeper,
)

if TYPE_CHECKING:
    from office.status.detail import Detail


def add_task(parser: argparse.ArgumentParser) -> None:
    verbs = Subcommands(parser)
    listing = verbs.add("list", "list every task", _list, "office task list", "office task list --needs-you")
    listing.add_argument("--needs-you", action="store_true", help="only those that wait for a person")
    listing.add_argument("--search", metavar="WORDS", help="only those with these words, in the thread too")
    if parser.get_default("named_verb") != "list":  # Scripts call it in loops, and the rest is 20 parsers.
        _add_other_verbs(verbs)


def _add_other_verbs(verbs: Subcommands) -> None:
    from office.cli.task_actions import add_actions
    from office.cli.task_import import add_import
    from office.cli.task_views import add_views
    from office.cli.task_worktree import add_by_hand

    new = verbs.add(
        "new",
        "file a task",
        _new,
        "office task new 'Add a STATUS.md with one line'",
        "office task new 'Use the new parser' --blocker DEV-3 --verify 'make lint' --assign me",
        "office task new 'Speed up the importer' --race 3",
    )
    new.add_argument("title", metavar="TITLE")
    new.add_argument("--description", default="", metavar="TEXT", help="- reads standard input")
    new.add_argument(
        "--blocker", nargs="+", action="extend", default=[], metavar="KEY", help="start once this is merged"
    )
    new.add_argument("--verify", default="", metavar="COMMAND", help="must pass at the gate")
    new.add_argument("--assign", default="yes", metavar="yes|no|me|AGENT", help="who does it (default: yes)")
    new.add_argument("--priority", default="medium", help="critical, high, medium or low")
    new.add_argument(
        "--land", default="ask", metavar="ask|auto", help="auto: land by itself once it has passed"
    )
    new.add_argument(
        "--race", metavar="N|AGENT,AGENT", help="give it to several at once, and land only the best attempt"
    )
    add_import(verbs)
    verbs.add("show", "show a task with its thread", _show, "office task show DEV-1").add_argument(
        "key", metavar="KEY"
    )
    wait = verbs.add(
        "wait", "wait until a task is closed or needs you", _wait, "office task wait DEV-1 --timeout 600"
    )
    wait.add_argument("key", metavar="KEY")
    wait.add_argument("--timeout", type=seconds, metavar="S")
    add_actions(verbs)
    add_views(verbs)
    add_by_hand(verbs)


def seconds(text: str) -> float:
    if not math.isfinite(value := float(text)) or value < 0:
        raise ValueError(text)
    return value


def _new(args: Args) -> Report:
    from office.cli.task_actions import task_report
    from office.status.feed import current
    from office.tasks.chosen import chosen
    from office.tasks.filing import Draft, file_task
    from office.tasks.races import file_race

    office = office_of(args)
    draft = Draft(
        title=args.title,
        description=text_or_stdin(args.description),
        blockers=tuple(args.blocker),
        verify=args.verify,
        assign=args.assign,
        priority=args.priority,
        land=args.land,
        chosen=chosen(office) is None,  # An open Board keeps its cursor and its filter.
    )
    if args.blocker:
        current(office, progress)  # A blocker may have been merged by hand.
    try:
        if args.race is not None:
            return task_report(office, file_race(office, draft, args.race, progress))
        return task_report(office, file_task(office, draft, progress))
    except OfficeError as error:
        if key := error.details.get("filed"):  # Running this again would file a second one.
            then = "assign" if args.race is None else "retry"
            error.fix = f"{key} is filed. Look at it with `office task show {key}`, then {then} it."
        raise


def _list(args: Args) -> Report:
    from office.keeper.wishes import ask_around, ask_once

    asked = ask_around(folder_of(args))
    office = office_of(args)
    if not (snapshot := ask_once(office, asked)):
        from office.keeper.life import has_work
        from office.status.feed import current

        snapshot = current(office, progress)
        if has_work(snapshot):
            wake_keeper(office)
    for problem in filter(None, (snapshot.queue_problem, snapshot.base_problem)):
        progress(f"warning: {problem}")
    tasks = [task for task in snapshot.tasks if task.needs_you or not args.needs_you]
    if args.search:
        from office.tasks.lookup import search

        matching = search(office, args.search)
        tasks = [task for task in tasks if task.id in matching]
    if args.json:
        from office.status.actions import as_json

        return Report([as_json(task) for task in tasks])
    if not tasks:
        return Report(
            [], ["no task matches" if args.search or args.needs_you else "no tasks in this project"]
        )
    rows = [
        (task.key, task.status_word, task.state.value, task.assignee or task.held_for or "-", task.title)
        for task in tasks
    ]
    return Report([], table([("KEY", "STATUS", "STATE", "WHO", "TITLE"), *rows]))


def _show(args: Args) -> Report:
    from office.cli.task_actions import wake_keeper_for
    from office.costs.ledger import task_cost
    from office.status.actions import as_json
    from office.status.detail import load_detail
    from office.status.feed import fresh_task

    office = office_of(args)
    detail = load_detail(office, fresh_task(office, args.key).id)
    task = detail.task
    wake_keeper_for(office, task)
    runs = [{"id": run.id, "status": run.status, "started_at": run.started_at} for run in task.runs]
    records = {
        "review": detail.review,
        "receipt": detail.receipt,
        "unconfirmed_verify": task.unconfirmed_verify,
        "feedback": detail.feedback,
    }
    value = {**as_json(task), "thread": detail.thread, "runs": runs, **records}
    cost = task_cost(office, task.id, task.runs)
    return Report(value, _detail_lines(detail, cost.text if task.runs or cost.reviews else None))


def _wait(args: Args) -> Report:
    from office.cli.task_actions import judged_report
    from office.status.waiting import wait

    office = office_of(args)
    return judged_report(wait(office, args.key, args.timeout, lambda: wake_keeper(office)))


def _detail_lines(detail: "Detail", cost: str | None) -> list[str]:
    task = detail.task
    foreign = ", on another machine" if task.unconfirmed_review else ""
    facts = {
        "status": task.status_word,
        "state": f"{task.state.value}: {task.reason}" if task.reason else task.state.value,
        "assigned": task.assignee or (task.held_for and f"{task.held_for}, once it can start"),
        "race": task.attempts and f"{len(task.attempts)} attempts; see `office race show {task.key}`",
        "priority": task.priority,
        "lands": "by itself, once it has passed" if task.land == "auto" and not task.merged else None,
        "blockers": ", ".join(f"{b.key}{' (merged)' if b.resolved else ''}" for b in task.blockers),
        "overlaps": ", ".join(task.overlaps),
        "verify": task.verify,
        "to confirm": task.unconfirmed_verify and f"verify command {task.unconfirmed_verify}",
        "review": detail.review and f"{detail.review.verdict} at {detail.review.commit[:7]}{foreign}",
        "branch": task.branch and f"{task.branch} over {task.base}",
        "pull request": task.pull_request and task.pull_request.url,
        "worktree": task.worktree,
        "runs": ", ".join(run.status.replace("_", " ") for run in reversed(task.runs)),
        "cost": cost,
    }
    lines = [f"{task.key}  {one_line(task.title)}", *table((f"{k}:", v) for k, v in facts.items() if v)]
    for asked in (question for each in task.questions for question in each.payload.questions):
        lines += [
            "",
            asked.prompt,
            *(f"  {at}. {option.label}" for at, option in enumerate(asked.choices, 1)),
        ]
    if task.description:
        lines += ["", task.description]
    for each in detail.feedback:
        lines += ["", f"On GitHub, {each.heading}: {each.url}".rstrip()]
        lines += [f"  {line}" for line in each.gist.splitlines()]
    for message in detail.thread:
        kind = " (note)" if message.kind == "note" else ""
        lines += ["", f"{message.author}{kind}, {local_time(message.at)}:"]
        lines += [f"  {line}" for line in message.text.split("\n")]
    return lines
