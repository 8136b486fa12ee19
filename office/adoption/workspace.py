"""Whether this folder is where the project's agents work. A teammate's clone is not."""

import os
import tempfile
from pathlib import Path

from office.base.environment import machine_name
from office.base.errors import OfficeError
from office.base.urls import is_loopback
from office.git import worktrees
from office.git.repo import Repo
from office.paperclip import access, projects
from office.paperclip.client import Paperclip
from office.paperclip.models import Project
from office.records.offices import all_bindings


def works_in(project: Project, folder: Path, embedded: bool) -> bool:
    """Whether the project's workspace has this path, on this machine as far as anyone has noted."""
    return (embedded or project.machine in (None, machine_name())) and _has_path(project, folder)


def claim(api: Paperclip, project: Project, folder: Path, embedded: bool, notes: list[str]) -> str | None:
    """Make the folder the project's workspace where that is right. Else return where the workspace is."""
    there = Path(project.folder) if project.folder else None
    remote = project.primary_workspace and project.primary_workspace.source_type == "remote_managed"
    if there is None and not remote:
        require_seen_by_server(api, project.company_id, folder, embedded)
    elif not remote and _has_path(project, folder):
        if (project.folder, project.machine) == (str(folder), machine_name()):
            return None
        # Under another machine's name, only the server's own word shows that this one was renamed.
        may_guess = project.machine in (None, machine_name())
        if not embedded and not _seen_by_server(api, project.company_id, folder, may_guess):
            return _place(project)
    elif not _moved_here(project, folder, embedded):
        return _place(project)
    else:
        worktrees.follow_moved_repository(Repo(folder))
        notes.append(f"The folder has moved here from {there}.")
    projects.set_folder(api, project, str(folder), machine_name())
    return None


def require_seen_by_server(api: Paperclip, company_id: str, folder: Path, embedded: bool) -> None:
    if not embedded and not _seen_by_server(api, company_id, folder):
        raise OfficeError(
            "elsewhere",
            f"The Paperclip at {api.url} cannot see {folder}, so no agent could work in it.",
            "Adopt a clone on the server's machine, commit its .harness/, and run `office` in this clone.",
        )


def _has_path(project: Project, folder: Path) -> bool:
    return project.folder is not None and Path(os.path.realpath(project.folder)) == folder


def _moved_here(project: Project, folder: Path, embedded: bool) -> bool:
    """Refuses a second copy of a folder that this user has open already."""
    ours = {Path(each.folder) for each in all_bindings() if each.project_id == project.id} - {folder}
    was_ours = project.folder is not None and (embedded or Path(project.folder) in ours)
    for other in ours | ({Path(project.folder or "")} if was_ours else set()):
        if (other / ".git").exists():
            fix = "Open that one, or give this folder a project of its own with --new NAME."
            raise OfficeError("already-adopted", f"The project {project.name} works in {other}.", fix)
    return was_ours


def _place(project: Project) -> str:
    machine = project.machine or "the server's machine"
    return f"{project.folder} on {machine}" if project.folder else "a machine that Paperclip manages"


def _seen_by_server(api: Paperclip, company_id: str, folder: Path, may_guess: bool = True) -> bool:
    """Asks for a new folder: a loopback address may be a tunnel to a machine with the same paths."""
    with tempfile.TemporaryDirectory(prefix="office-probe-", dir=Repo(folder).common_dir) as probe:
        seen = access.sees_folder(api, company_id, probe)
    return may_guess and is_loopback(api.url) if seen is None else seen
