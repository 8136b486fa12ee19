"""`office task try` and `resolve`: what a person does by hand with a task's change."""

from office.base.errors import OfficeError, usage_error
from office.cli.report import Args, Report, Subcommands, office_of, on_terminal, table, wake_keeper


def add_by_hand(verbs: Subcommands) -> None:
    trying = verbs.add(
        "try",
        "start the project's `run` command in a task's worktree; without a key, list what runs",
        _try,
        "office task try DEV-1",
        "office task try DEV-1 --stop",
    )
    trying.add_argument("key", metavar="KEY", nargs="?")
    trying.add_argument("--stop", action="store_true", help="end it; without a key, all")
    resolve = verbs.add(
        "resolve",
        "resolve a change's conflicts in your editor, or carry on with that",
        _resolve,
        "office task resolve DEV-1",
        "office task resolve DEV-1 --keep-task logo.png",
    )
    resolve.add_argument("key", metavar="KEY")
    instead = resolve.add_mutually_exclusive_group().add_argument
    instead("--keep-task", metavar="PATH", help="take this file as the task has it")
    instead("--keep-base", metavar="PATH", help="take this file as the base has it")
    instead("--abort", action="store_true", help="throw away what was resolved so far")


def _try(args: Args) -> Report:
    from office.landing.views import worktree_to_try
    from office.records.previews import Preview
    from office.tasks.lookup import get_task
    from office.workspace import previews

    office = office_of(args)
    task = get_task(office, args.key) if args.key else None
    if args.stop:
        found = {name: it for name, it in office.store.all(Preview).items() if not task or name == task.id}
        keys = [preview.key for name, preview in found.items() if previews.stop(office, name)]
        return Report({"stopped": keys}, [f"{key} is stopped" for key in keys] or ["nothing was running"])
    if task is None:
        every = sorted(office.store.all(Preview).values(), key=lambda preview: preview.started_at)
        rows = table((preview.key, preview.text, preview.command) for preview in every)
        return Report([preview.to_json() for preview in every], rows if every else ["nothing is running"])
    preview = previews.start(office, task.id, task.key, worktree_to_try(office, task))
    wake_keeper(office)  # It ends the preview with the task.
    preview = previews.once_listening(office, task.id) or preview
    where = f"Its output is in {preview.log or 'a split of the tmux session'}."
    if not preview.running and preview.status != 0:
        raise OfficeError("run-failed", f"The `run` command of {task.key} {preview.text}.", where)
    return Report(preview.to_json(), [f"{task.key} {preview.text}", where])


def _resolve(args: Args) -> Report:
    import subprocess

    from office.base.editor import editor_command
    from office.base.environment import without_paperclip
    from office.git.rebasing import Side
    from office.landing import resolving
    from office.tasks.lookup import get_task

    office = office_of(args)
    task = get_task(office, args.key)
    if args.abort:
        if not resolving.give_up(office, task.id):
            raise usage_error(f"No conflict of {task.key} is being resolved.", "There is nothing to abort.")
        return Report({"key": task.key, "commit": None, "left": []}, [f"{task.key} is as it was"])
    kept: list[tuple[str, Side]] = [(args.keep_task, "task"), (args.keep_base, "base")]
    found = resolving.carry_on(office, task, next((pair for pair in kept if pair[0]), None))
    edited = None
    while found.left and found.left[0].line and found.left != edited and on_terminal() and not args.json:
        edited, (path, line) = found.left, found.left[0]
        if subprocess.call(editor_command(f"./{path}", line), cwd=found.folder, env=without_paperclip()):
            break
        found = resolving.carry_on(office, task)
    value = {"key": task.key, "commit": found.commit or None, "left": [each.path for each in found.left]}
    if not found.left:
        wake_keeper(office)
        return Report(value, [f"{task.key} is resolved at {found.commit[:12]}"])
    how = "choose with --keep-task or --keep-base"
    rows = table((f"{path}:{line}", "edit it") if line else (path, how) for path, line in found.left)
    again = f"Then run this again: office task resolve {task.key}"
    return Report({**value, "folder": found.folder}, [f"Left to resolve in {found.folder}:", *rows, again], 1)
