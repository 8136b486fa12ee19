"""Checks of the folder, its three files, and its project on the server."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from office.adoption import lost_files
from office.adoption.adopt import adopt
from office.adoption.files import write_missing
from office.adoption.moving import follow_move
from office.adoption.request import Request
from office.adoption.workspace import works_in
from office.base.environment import machine_name
from office.base.text import RETYPE, counted, unseen_in_command
from office.config import check, kept_copy, notes
from office.config import project as project_config
from office.paperclip import access, projects
from office.repair.context import Context
from office.repair.rows import Health, Row
from office.tasks import isolation
from office.tasks.sharing import FROM_HERE


def check_folder(context: Context) -> Iterator[Row]:
    if context.moved_from:
        detail = f"The folder has moved here from {context.moved_from}."
        fix = "Point the project, its worktrees and its agents at the new place."
        yield Row("folder", "fail", detail, fix, partial(follow_move, context.folder, context.progress))
    elif not context.folder.is_dir():
        fix = "If it was moved or renamed, run `office` in its new place."
        yield Row("folder", "fail", f"The folder {context.folder} is gone.", fix)
    elif not os.access(context.folder, os.W_OK):
        yield Row("folder", "fail", f"{context.folder} cannot be written to.", "Give yourself write access.")
    else:
        yield Row("folder", "ok", str(context.folder))


def check_config(context: Context) -> Iterator[Row]:
    if lost := _lost(context, path := project_config.config_path(context.folder)):
        yield lost
    elif not os.path.lexists(path):
        fix = "Write it again, with the default options."
        yield Row(
            "harness.toml", "fail", f"{path} is missing.", fix, partial(adopt, Request(folder=context.folder))
        )
    elif unseen := unseen_in_command(context.office.config.gate.setup):
        yield Row("harness.toml", "warn", f"gate.setup holds {unseen}.", RETYPE)
    else:
        yield Row("harness.toml", "ok", f"version {context.office.config.version}")


def check_script(context: Context) -> Iterator[Row]:
    if lost := _lost(context, path := check.check_path(context.folder)):
        yield lost
    elif not os.path.lexists(path):
        yield _missing(context, path, "fail")
    elif (script := check.read_check(context.folder)) and (unseen := unseen_in_command(script)):
        yield Row("check.sh", "warn", f"The check holds {unseen}.", RETYPE)
    elif script:
        first, *rest = check.check_commands(script)
        yield Row("check.sh", "ok", first + (f" (and {counted(len(rest), 'more line')})" if rest else ""))
    else:
        detail = f"{check.NO_CHECK}: changes land without being tested."
        yield Row("check.sh", "warn", detail, "Give it one with `office config set check COMMAND`.")


def check_notes(context: Context) -> Iterator[Row]:
    if lost := _lost(context, path := notes.notes_path(context.folder)):
        yield lost
    elif not os.path.lexists(path):
        yield _missing(context, path, "warn")
    elif notes.leads_outside(context.folder):
        yield Row("NOTES.md", "warn", f"{path} {notes.LEADS_OUTSIDE}", "Replace it by a file.")
    else:
        yield Row("NOTES.md", "ok", counted(len(notes.read_notes(context.folder).splitlines()), "line"))


def check_project(context: Context) -> Iterator[Row]:
    project, name = context.found_project, context.office.binding.project_name
    if project is None:
        fix = "Bring it back in Paperclip or from a backup, or start a new one with `office --new`."
        yield Row("project", "fail", f"The server has no project {name}, or has archived it.", fix)
    elif project.pause_reason:
        detail = f"Paperclip has paused {project.name} ({project.pause_reason}), so no run starts."
        yield Row("project", "warn", detail, "Resume it on Paperclip's web page.")
    else:
        yield Row("project", "ok", f"{project.name} ({project.id})")


def check_workspace(context: Context) -> Iterator[Row]:
    project = context.project
    if elsewhere := context.office.binding.elsewhere:
        yield Row("workspace", "warn", f"Agents work in {elsewhere}.", FROM_HERE)
    elif works_in(project, context.folder, context.office.embedded):
        yield Row("workspace", "ok", "agents work from this folder")
    else:
        detail = (
            f"Paperclip would start agents from {project.folder or 'no folder'}, not from {context.folder}."
        )
        point = partial(projects.set_folder, context.office.api, project, str(context.folder), machine_name())
        yield Row("workspace", "fail", detail, "Make this folder the project's workspace.", point)


def check_policy(context: Context) -> Iterator[Row]:
    problem = isolation.policy_problem(context.office, context.project)
    if problem is None:
        yield Row("worktree policy", "ok", f"a worktree for each task, from {context.office.base}")
    elif context.office.binding.elsewhere:
        yield Row("worktree policy", "fail", problem, "Run `office repair --fix` where the project works.")
    else:
        restore = partial(isolation.restore_policy, context.office, context.project)
        yield Row(
            "worktree policy", "fail", problem, "Give each task a worktree from the local base.", restore
        )


def check_switch(context: Context) -> Iterator[Row]:
    api = context.office.api
    if access.isolation_switch(api):
        yield Row("isolation switch", "ok", "on")
    elif context.office.embedded:
        turn_on = partial(access.turn_isolation_on, api)
        yield Row("isolation switch", "fail", isolation.SWITCH_OFF, "Turn them on.", turn_on)
    else:
        fix = "It is a setting of the whole server: have an admin turn on isolated workspaces in Paperclip."
        yield Row("isolation switch", "fail", isolation.SWITCH_OFF, fix)


def _missing(context: Context, path: Path, state: Health) -> Row:
    write = partial(write_missing, context.folder, lambda: context.office.config)
    return Row(path.name, state, f"{path} is missing.", "Write it again, as adoption would.", write)


def _lost(context: Context, path: Path) -> Row | None:
    """For a file that is gone from the folder, while office's copy of it applies or a stash has it."""
    own = context.folder / project_config.FOLDER / path.name
    is_kept = path.parent == kept_copy.place(context.folder)
    if os.path.lexists(own) or (os.path.lexists(path) and not is_kept):
        return None
    detail = f"{own} is missing." + (" The last known one applies meanwhile." if is_kept else "")
    if stashed := lost_files.stash_with(context.folder, path.name):
        fix = f"`git stash pop {stashed}` brings it back. Commit .harness/, and stashes leave it alone."
        return Row(path.name, "warn", detail, fix)
    restore = partial(lost_files.restore, context.folder)
    return Row(path.name, "warn", detail, "Write it again, as it last was.", restore) if is_kept else None
