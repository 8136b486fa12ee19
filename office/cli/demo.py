"""`office demo`."""

import argparse
import shlex

from office.cli.report import Args, Report, command, confirm, on_terminal, progress, table, wake_keeper


def add_demo(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--reset", action="store_true", help="start again from the prepared changes")
    which.add_argument("--remove", action="store_true", help="delete the demo's project, session and folder")
    command(parser, _demo, "office demo", "office demo --remove")


def _demo(args: Args) -> Report:
    from office.adoption import demo, demo_race
    from office.adoption.demo_content import CHANGES, GOAL
    from office.session import build, navigate
    from office.status.actions import as_json
    from office.status.feed import current

    folder = demo.demo_folder()
    if args.reset or args.remove:
        if folder.exists():
            confirm(args, f"Delete the demo at {folder}, with all that was done in it?")
        removed = demo.remove_demo(progress)
        if args.remove:
            return Report({"removed": removed}, ["the demo is removed" if removed else "there is no demo"])
    office, created = demo.open_demo(progress)
    opened = build.open_session(folder, office.binding.session, office.config.layout)
    wake_keeper(office)
    tasks = {task.title: task for task in current(office).tasks if not task.race_id}
    race = tasks.get(demo_race.TITLE)
    prepared = [(tasks[change.title], change.outcome) for change in CHANGES if change.title in tasks]
    if on_terminal() and not args.json:
        navigate.attach(folder)
    value = {
        "project": {"id": office.project_id, "name": office.binding.project_name, "created": created},
        "folder": folder,
        "session": opened.session,
        "panes": opened.panes,
        "tasks": [{**as_json(task), "prepared": outcome} for task, outcome in prepared],
        "plan": as_json(tasks[GOAL]) if GOAL in tasks else None,
        "race": as_json(race) if race else None,
    }
    rows = [(f"  {task.key}", task.title, "merged" if task.merged else outcome) for task, outcome in prepared]
    rows += [(f"  {task.key}", task.title, task.state.value) for task in (race, tasks.get(GOAL)) if task]
    lines = [
        f"demo:    {'created' if created else 'as you left it (--reset starts again)'}",
        f"folder:  {folder}",
        *table(rows),
        f"show it with: office attach {shlex.quote(opened.session)}",
        "remove it with: office demo --remove",
    ]
    return Report(value, lines)
