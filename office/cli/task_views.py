"""`office task diff`, `log` and `open`: what Work and Agents show."""

import time
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from office.base.errors import OfficeError, usage_error
from office.cli.report import Args, Report, Subcommands, office_of, on_terminal, progress

if TYPE_CHECKING:
    from office.context import Office
    from office.git.changes import FileDiff
    from office.harnesses.transcript import Entry
    from office.paperclip.models import Run
    from office.tasks.model import Task

_FOLLOW_SECONDS = 1.0
_SIGNS = {"context": " ", "added": "+", "removed": "-", "note": "\\ "}


def add_views(verbs: Subcommands) -> None:
    diff = verbs.add(
        "diff", "show a task's change", _diff, "office task diff DEV-1", "office task diff DEV-1 --stat"
    )
    part = diff.add_mutually_exclusive_group()
    part.add_argument("--new", action="store_true", help="only what changed since you last looked")
    part.add_argument("--uncommitted", action="store_true", help="only what is in no commit")
    part.add_argument("--conflicts", action="store_true", help="only where it conflicts with the base")
    part.add_argument("--commit", metavar="SHA", help="only this commit")
    diff.add_argument("--stat", action="store_true", help="list the files, without their lines")
    diff.add_argument("--context", type=_count, default=3, metavar="N", help="lines around each change")
    diff.add_argument("--viewed", metavar="PATH", help="first mark this file as viewed, or no longer")
    log = verbs.add("log", "show the log of a task's runs", _log, "office task log DEV-1 --follow")
    log.add_argument("--run", metavar="ID", help="only the run whose id starts so; `last` for the newest")
    log.add_argument("--raw", action="store_true", help="as the harness wrote it")
    log.add_argument("-f", "--follow", action="store_true", help="go on until the live run ends")
    opening = verbs.add(
        "open", "open a shell in a task's worktree", _open, "office task open DEV-1 --with lazygit"
    )
    opening.add_argument(
        "--with", dest="program", choices=("shell", "editor", "lazygit"), help="instead of a shell"
    )
    opening.add_argument("--path", action="store_true", help="only print where it is, as without a terminal")
    for parser in (diff, log, opening):
        parser.add_argument("key", metavar="KEY")


def _count(text: str) -> int:
    if not 0 <= (value := int(text)) <= 10**6:
        raise ValueError(text)
    return value


def _find(args: Args) -> tuple["Office", "Task"]:
    from office.tasks.lookup import get_task

    office = office_of(args)
    return office, get_task(office, args.key)


def _diff(args: Args) -> Report:
    from office.gate.change import load_change
    from office.git.changes import listed
    from office.landing.viewed import mark_viewed, viewed_files
    from office.landing.views import Scope, diff_of
    from office.records.last_viewed import note_look

    office, task = _find(args)
    change = load_change(office, task)
    scope = Scope("uncommitted" if args.uncommitted else "whole")
    if args.new:
        scope = Scope("new")
    scope = scope if args.commit is None else Scope("commit", args.commit)
    diffs = diff_of(office, task, change, Scope("conflicts") if args.conflicts else scope, args.context)
    if args.viewed:
        mark_viewed(office, task, change, args.viewed, args.viewed not in viewed_files(office, task, change))
    viewed = viewed_files(office, task, change)
    if change.commits and scope.kind in ("whole", "new") and not (args.stat or args.conflicts):
        note_look(office.store, task.id, change.tip)
    if change.uncommitted and not args.uncommitted:
        progress(f"not committed, so not shown: {listed([file.path for file in change.uncommitted])}")
    if change.conflicts:
        progress(f"conflicts with {change.base} in: {listed(change.conflicts)}")
    if not diffs:
        progress(f"{task.key}: no difference")
    value = {
        "key": task.key,
        "branch": change.branch,
        "base": change.base,
        "commit": change.tip,
        "commits": change.commits,
        "files": [each.file for each in diffs],
        "hunks": None if args.stat else {each.file.path: each.hunks for each in diffs},
        "uncommitted": change.uncommitted,
        "conflicts": change.conflicts,
        "viewed": sorted(viewed),
        "touches_harness": change.touches_harness,
    }
    return Report(value, diff_lines(diffs, viewed, args.stat))


def diff_lines(diffs: "list[FileDiff]", viewed: Collection[str] = (), only_files: bool = False) -> list[str]:
    from office.landing.views import describe

    lines = []
    for each in diffs:
        file, note = each.file, describe(each.file)
        note = ", ".join(filter(None, [note, ("viewed" if file.path in viewed else "")]))
        lines.append(f"{file.path}  +{file.added} -{file.removed}{f'  ({note})' if note else ''}")
        lines += [] if only_files else _hunk_lines(each)
    return lines


def _hunk_lines(diff: "FileDiff") -> Iterator[str]:
    file = diff.file
    if diff.hunks:
        yield "--- /dev/null" if file.status == "added" else f"--- a/{file.old_path}"
        yield "+++ /dev/null" if file.status == "deleted" else f"+++ b/{file.path}"
    for hunk in diff.hunks:
        yield hunk.header
        yield from (_SIGNS[line.kind] + line.text for line in hunk.lines)


def _log(args: Args) -> Report:
    from office.agents.failures import explain
    from office.agents.logs import RunLog

    if args.follow and args.json:
        raise usage_error(
            "--follow has no JSON form.", "Use `office task wait`, then `office task log --json`."
        )
    office, task = _find(args)
    runs = _chosen_runs(task, args.run)
    if not args.json:
        lines = (line for run in runs for line in _run_lines(office, run, args.raw, args.follow))
        return Report(None, lines if runs else [f"{task.key} has no runs"])
    value = []
    for run in runs:
        log = RunLog(office, run.id).read_all()
        content = {"lines": log.lines} if args.raw else {"entries": log.entries}
        value.append(
            {"id": run.id, "status": run.status, "cause": explain(office.store, run) or None, **content}
        )
    return Report(value)


def _chosen_runs(task: "Task", wanted: str | None) -> list["Run"]:
    """Oldest first."""
    if wanted is None:
        return list(reversed(task.runs))
    if wanted == "last" and task.last_run:
        return [task.last_run]
    found = [run for run in task.runs if run.id.startswith(wanted)]
    if len(found) != 1:
        known = ", ".join(run.id[:8] for run in task.runs) or "none"
        raise OfficeError("no-such-run", f"{wanted!r} is not one run of {task.key}.", f"Its runs: {known}.")
    return list(found)


def _run_lines(office: "Office", run: "Run", raw: bool, follow: bool) -> Iterator[str]:
    from office.agents.failures import explain
    from office.agents.logs import RunLog
    from office.base.clock import local_time
    from office.costs.ledger import run_cost
    from office.paperclip.runs import get_run

    log = RunLog(office, run.id)
    if not raw:
        yield f"== run {run.id[:8]}, {local_time(run.started_at or run.created_at)}"
    while True:
        piece = log.read_new()
        yield from piece.lines if raw else map(_entry_text, piece.entries)
        if piece.more:
            continue
        if not (follow and run.live):
            break
        time.sleep(_FOLLOW_SECONDS)
        run = get_run(office.api, run.id)
    if not raw:
        cost = run_cost(office, run)
        yield f"== {run.status}; {cost.tokens_text}; {cost.text}. {explain(office.store, run)}".rstrip()


def _entry_text(entry: "Entry") -> str:
    label = {"tool-call": entry.tool, "tool-result": "failed" if entry.failed else "result", "text": "agent"}
    return f"{label.get(entry.kind, entry.kind):<8} " + entry.text.strip("\n").replace("\n", "\n" + " " * 9)


def _open(args: Args) -> Report:
    import os
    import signal

    from office.base.editor import editor_command
    from office.landing.views import lazygit_command, require_worktree, shell_command, visitor_environment

    office, task = _find(args)
    worktree = require_worktree(office, task)
    if args.path or args.json or not (args.program or on_terminal()):
        return Report({"key": task.key, "worktree": worktree}, [str(worktree)])
    commands = {"shell": shell_command, "editor": lambda: editor_command("."), "lazygit": lazygit_command}
    argv, environment = commands[args.program or "shell"](), visitor_environment(office, worktree)
    os.chdir(worktree)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that.
    return os.execvpe(argv[0], argv, environment)
