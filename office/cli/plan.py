"""`office plan`: from a goal to steps, and their start."""

import argparse
from typing import TYPE_CHECKING

from office.base.errors import OfficeError, usage_error
from office.base.text import one_line, start_of
from office.cli.report import (
    Args,
    Report,
    Subcommands,
    confirm,
    office_of,
    progress,
    text_or_stdin,
    wake_keeper,
)
from office.cli.task_actions import judged_report, wake_keeper_for

if TYPE_CHECKING:
    from office.context import Office
    from office.records.plans import PlanStep
    from office.tasks.backlog.entries import TaskList
    from office.tasks.model import Task
    from office.tasks.plans.proposal import PlanView

_BUDGET_HELP = "the most that the plan may cost, with all its steps"
_FILE_HELP = "a list of tasks in Markdown, CSV or JSON; - reads standard input"
_LONGEST_TITLE = 200


def add_plan(parser: argparse.ArgumentParser) -> None:
    verbs = Subcommands(parser)
    new = verbs.add(
        "new",
        "have a goal split into steps; nothing is filed until you start it",
        _new,
        "office plan new 'Let people export their data'",
        "office plan new --file steps.csv",
        "office plan new --task DEV-7",
    )
    new.add_argument("goal", metavar="GOAL", nargs="?", help="- reads standard input")
    new.add_argument("--description", default="", metavar="TEXT", help="- reads standard input")
    source = new.add_mutually_exclusive_group()
    source.add_argument("--file", metavar="FILE", help=f"the steps, in place of a planner's: {_FILE_HELP}")
    source.add_argument("--task", metavar="KEY", help="split this task, which is too big")
    new.add_argument("--assign", default="", metavar="AGENT", help="who plans (default: the default agent)")
    new.add_argument("--budget", metavar="USD", help=_BUDGET_HELP)
    show = verbs.add("show", "show a plan with its steps", _show, "office plan show DEV-1")
    edit = verbs.add(
        "edit",
        "change the steps before the start; without a flag, in your editor",
        _edit,
        "office plan edit DEV-1",
        "office plan edit DEV-1 --drop docs",
        "office plan edit DEV-1 --remark 'Keep the old format readable'",
    )
    way = edit.add_mutually_exclusive_group()
    way.add_argument("--file", metavar="FILE", help=f"all the steps: {_FILE_HELP}")
    way.add_argument("--drop", nargs="+", metavar="ID", help="leave these steps out")
    way.add_argument("--remark", metavar="TEXT", help="send it back to be revised, which costs a run")
    way.add_argument("--discard", action="store_true", help="give up the steps, and keep the task")
    start = verbs.add(
        "start", "approve the steps and start them", _start, "office plan start DEV-1 --land auto"
    )
    start.add_argument("--land", default="", metavar="ask|auto", help="auto: each step lands by itself")
    start.add_argument("--assign", default="", metavar="yes|no|me|AGENT", help="who does the steps")
    start.add_argument("--budget", metavar="USD", help=_BUDGET_HELP)
    for each in (show, edit, start):
        each.add_argument("key", metavar="KEY")


def _new(args: Args) -> Report:
    from office.costs.limits import set_task_limit
    from office.costs.parse import parse_limit
    from office.status.feed import fresh_task
    from office.tasks.chosen import chosen
    from office.tasks.filing import Draft
    from office.tasks.plans import proposal

    if args.task and (args.goal is not None or args.description):
        raise usage_error("With --task, the task is the goal.", "Leave the goal out.")
    if args.goal is None and not (args.task or args.file):
        raise usage_error("The goal is missing.", "Give one, or --file, or --task.")
    office, budget = office_of(args), parse_limit(args.budget or "")
    if args.task:
        task = fresh_task(office, args.task)
        if budget is not None and not task.why_not_split:
            set_task_limit(office, task.id, budget)
        return _shown(office, proposal.split(office, task, args.assign, progress).id)
    listed = _read(args.file) if args.file else None
    steps = proposal.steps_of(office, listed.entries, listed.name) if listed else []
    if listed and not steps:
        raise OfficeError("bad-input", f"All that {listed.name} lists is ticked.", "Add a step.")
    goal = f"The steps of {listed.name}" if listed and args.goal is None else text_or_stdin(args.goal).strip()
    title = start_of(goal.partition("\n")[0], _LONGEST_TITLE)
    description = "\n\n".join(filter(None, [goal if goal != title else "", text_or_stdin(args.description)]))
    draft = Draft(title=title, description=description, assign=args.assign, chosen=chosen(office) is None)
    try:
        return _shown(office, proposal.new_plan(office, draft, steps, budget, progress).id)
    except OfficeError as error:
        if key := error.details.get("filed"):  # Running this again would file a second one.
            error.fix = f"{key} is filed. Look at it with `office task show {key}`."
        raise


def _read(name: str) -> "TaskList":
    from office.base.paths import typed_path
    from office.tasks.backlog.reading import MOST_BYTES, read_file, read_list

    if name == "-":
        return read_list(text_or_stdin(name, MOST_BYTES), "standard input")
    return read_file(typed_path(name))


def _show(args: Args) -> Report:
    office, view = _named(args)
    return _shown(office, view.task.id)


def _named(args: Args) -> tuple["Office", "PlanView"]:
    from office.status.feed import fresh_task
    from office.tasks.plans.proposal import load_plan, require_plan

    office = office_of(args)
    return office, load_plan(office, require_plan(fresh_task(office, args.key)).id)


def _edit(args: Args) -> Report:
    from office.tasks.plans import proposal, steps

    office, view = _named(args)
    proposal.require_as_shown(office, view)
    if args.remark is not None:
        proposal.send_back(office, view, text_or_stdin(args.remark), progress)
    elif args.discard:
        confirm(args, f"Give up the steps that are proposed for {view.task.key}?")
        proposal.discard(office, view)
    elif args.drop:
        kept = view.proposed
        for name in dict.fromkeys(args.drop):
            kept = steps.without(kept, steps.find_step(kept, name))
        proposal.edit_plan(office, view, steps.as_entries(kept))
    elif args.file:
        listed = _read(args.file)
        proposal.edit_plan(office, view, listed.entries, listed.name)
    else:
        _edit_in_editor(office, view)
    return _shown(office, view.task.id)


def _edit_in_editor(office: "Office", view: "PlanView") -> None:
    import subprocess

    from office.base.editor import editor_command
    from office.base.files import write_atomic
    from office.tasks.backlog.reading import read_file
    from office.tasks.plans import proposal, steps

    path, command = office.state_dir / f"plan-{view.task.key}.json", editor_command()
    write_atomic(path, steps.as_file(view.proposed))
    if subprocess.run([*command, str(path)], check=False).returncode:
        raise OfficeError("no-editor", "The editor failed, so the plan is unchanged.", "Or give --file.")
    try:
        proposal.edit_plan(office, view, read_file(path).entries, path.name)
    except OfficeError as error:
        error.fix += (
            f" Your edit is kept: mend it, then run `office plan edit {view.task.key} --file {path}`."
        )
        raise
    path.unlink()


def _start(args: Args) -> Report:
    from office.costs.limits import set_task_limit
    from office.costs.parse import parse_limit
    from office.tasks.plans.starting import start_plan

    budget = parse_limit(args.budget or "")
    office, view = _named(args)
    if view.unseen and not view.task.live_run:
        commands = "".join(f"\n  {command}" for command in view.unseen)
        confirm(args, f"You have not seen these verify commands yet:{commands}\nLet the gate run them?")
    if args.budget is not None:
        set_task_limit(office, view.task.id, budget)
    wake_keeper(office)  # It finishes the filing, should this command be killed.
    return _shown(office, start_plan(office, view, args.assign, args.land, progress).task.id)


def _shown(office: "Office", key: str) -> Report:
    from office.costs.ledger import recorded_costs
    from office.costs.limits import family_standing
    from office.status.actions import as_json
    from office.status.feed import current
    from office.status.judge import judged
    from office.tasks.plans.proposal import show_plan
    from office.tasks.state import State

    view = show_plan(office, key)
    task, filed = judged(office, view.task), current(office, progress).by_id if view.approved else {}
    wake_keeper_for(office, task)
    standing = family_standing(office, task.id, recorded_costs(office))
    ids = {step.key: step.id for step in view.approved}
    values, lines = [], [*judged_report(task).lines, f"cost: {standing.text}"]
    for approved in view.approved:
        own = filed.get(approved.task_id or "")
        step = _as_it_is_now(approved, own, ids) if own else approved
        values.append(_fields(step, own.state.value if own else None))
        lines += _step_lines(step, own.state.value if own else "approved")
    for step in view.proposed:
        values.append(_fields(step, None))
        lines += _step_lines(step, "proposed")
    if task.live_run or task.state is State.QUEUED:
        lines += ["", f"wait for its steps with: office task wait {task.key}"]
    elif view.proposed and task.status != "cancelled":
        lines += ["", f"change it with: office plan edit {task.key}"]
        lines += [f"start it with:  office plan start {task.key}"]
    return Report({**as_json(task), "steps": values, "budget": standing.to_json()}, lines)


def _as_it_is_now(step: "PlanStep", task: "Task", ids: "dict[str | None, str]") -> "PlanStep":
    """Its task may have been edited since the start. `ids` has the steps' ids by their keys."""
    from msgspec.structs import replace

    now = [ids.get(blocker.key, blocker.key) for blocker in task.blockers]
    return replace(
        step,
        title=task.title,
        description=step.description if task.description_cut else task.description,
        blockers=tuple(dict.fromkeys([*(name for name in step.blockers if name in now), *now])),
        verify=task.verify or "",
        priority=task.priority,
    )


def _fields(step: "PlanStep", state: str | None) -> dict[str, object]:
    names = ("id", "title", "description", "blockers", "priority", "key")
    return {**{name: getattr(step, name) for name in names}, "verify": step.verify or None, "state": state}


def _step_lines(step: "PlanStep", state: str) -> list[str]:
    key = f"{step.key}, " if step.key and step.key != step.id else ""
    lines = ["", f"[{step.id}] {one_line(step.title)}  ({key}{state})"]
    lines += [f"    {line}" for line in step.description.splitlines() if state == "proposed"]
    if step.blockers:
        lines.append(f"    after:  {', '.join(step.blockers)}")
    return lines + [f"    verify: {line}" for line in step.verify.split("\n") if line]
