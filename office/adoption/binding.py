"""Remembering which project, server and session a folder has."""

from pathlib import Path

from office.adoption.request import Request
from office.base.clock import now
from office.config.project import HarnessConfig
from office.paperclip.models import Project
from office.records.offices import Binding, all_bindings, find_binding, forget_binding, save_binding
from office.session import build


def bind(
    request: Request,
    project: Project,
    config: HarnessConfig | None,
    url: str | None,
    elsewhere: str | None,
) -> tuple[Binding, bool]:
    """The binding, and whether panes that are open would still have another project, server or folder."""
    folder = request.folder
    before, moved = find_binding(folder), _follow_move(project, folder)
    earlier = before if before and before.project_id == project.id else moved
    if earlier and not request.session:
        session = earlier.session
    else:
        from_file = config.session if config and config.project_id == project.id else ""
        session = build.free_name(folder, request.session or from_file or project.name)
    binding = Binding(
        folder=str(folder),
        project_id=project.id,
        project_name=project.name,
        company_id=project.company_id,
        session=session,
        adopted_at=earlier.adopted_at if earlier else now(),
        url=url,
        elsewhere=elsewhere,
    )
    if binding != before:
        save_binding(binding)
    return binding, bool(moved) or (before is not None and _served_by(before) != _served_by(binding))


def _follow_move(project: Project, folder: Path) -> Binding | None:
    """Forget where the project's folder was before, and bring its session along. Returns what it forgot."""
    left = [each for each in all_bindings() if each.project_id == project.id and Path(each.folder) != folder]
    for old in left:
        build.follow_folder(Path(old.folder), folder)
        forget_binding(Path(old.folder))
    return next(iter(left), None)


def _served_by(binding: Binding) -> tuple[str | None, ...]:
    return binding.project_id, binding.project_name, binding.url, binding.elsewhere
