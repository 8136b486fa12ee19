"""From a folder to a project. Every step looks before it acts, so running it again changes nothing."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from office.adoption.files import Written, write_missing
from office.adoption.folder import adoptable, pick_base
from office.adoption.project import checked_name, named_project, new_project, project_by_id, works_in
from office.adoption.request import Prompts, Request
from office.agents.readiness import model_problem
from office.agents.team import ensure_builder
from office.base.clock import now
from office.base.environment import machine_name
from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.paths import data_dir
from office.base.progress import Progress, quiet
from office.base.urls import server_url
from office.config import credentials, harness
from office.config.harness import GateConfig, HarnessConfig
from office.context import Office, connect
from office.git.repo import Repo
from office.paperclip import access, projects
from office.paperclip.client import Paperclip
from office.paperclip.models import Project
from office.records.offices import Binding, all_bindings, find_binding, forget_binding, save_binding
from office.runtime.programs import ensure_programs
from office.session.build import free_name
from office.tasks import isolation


@dataclass
class Adoption:
    office: Office
    created: bool  # Whether the project is new.
    files: Written
    notes: list[str] = field(default_factory=list)  # What the user should know.


def adopt(request: Request, prompts: Prompts | None = None, progress: Progress = quiet) -> Adoption:
    """Set up all but the tmux session."""
    request = replace(request, folder=adoptable(request.folder))
    prompts, folder = prompts or Prompts(), request.folder
    config = harness.load(folder) if harness.config_path(folder).exists() else None
    if request.new is None and request.project is None and not (config or find_binding(folder)):
        raise not_adopted(folder)
    checked_name(request)
    base = config.base if config else pick_base(Repo(folder), request.base)
    url, api = _open_server(request, progress)
    with locked(data_dir() / "adoption.lock", "adopting a folder", on_wait=progress):
        notes: list[str] = []
        first_time = find_binding(folder) is None
        project = _existing_project(api, request, config, url, prompts)
        _switch_isolation_on(api, url, prompts, notes, first_time)
        project, created = (project, False) if project else new_project(api, request, prompts, url is None)
        at_home = _claim_workspace(api, project, folder, url, prompts, notes)
        office = Office(_bind(request, project, config, url), progress=progress)
        files = write_missing(folder, lambda: _first_config(office, request, base, prompts, notes))
        if at_home:
            if isolation.policy_problem(office, project) or not _keeps_worktrees_here(project, office):
                isolation.restore_policy(office, project)
            builder = ensure_builder(office, request.harness, request.model)
            if (first_time or request.model or request.harness) and (
                problem := model_problem(office, builder)
            ):
                notes.append(f"{problem.message} {problem.fix}")
    return Adoption(office, created, files, notes)


def not_adopted(folder: Path) -> OfficeError:
    fix = "Add --new [NAME] to create its project, or --project NAME for one that exists."
    return OfficeError("not-adopted", f"{folder} is not adopted.", fix)


def _open_server(request: Request, progress: Progress) -> tuple[str | None, Paperclip]:
    """The server's address, None for the embedded one, and a client that it accepts."""
    binding = find_binding(request.folder)
    given = server_url(request.url) if request.url else None
    url = given or (binding.url if binding else credentials.url_from_environment())
    if url is None:
        ensure_programs("paperclip", "pi", "ocr", "tmux", progress=progress)
        return None, connect(None, progress=progress)
    meant_for = credentials.url_from_environment() or given
    token = credentials.token_from_environment() if meant_for == url else None
    api = Paperclip(url, token or credentials.token_for(url))
    access.me(api)
    if token:  # Panes do not inherit it.
        credentials.save_token(url, token)
    ensure_programs("pi", "ocr", "tmux", progress=progress)
    return url, api


def _existing_project(
    api: Paperclip, request: Request, config: HarnessConfig | None, url: str | None, prompts: Prompts
) -> Project | None:
    """The project to adopt, or None when one is to be created."""
    folder, binding = request.folder, find_binding(request.folder)
    bound = project_by_id(api, binding.project_id) if binding else None
    if request.project is not None:
        named = named_project(api, request, prompts)
        if bound and bound.id != named.id:
            message = f"{folder} belongs to the project {bound.name} already."
            raise OfficeError("already-adopted", message, "Run `office` alone, or adopt another clone.")
        return named
    if bound:
        return bound
    named_in_file = project_by_id(api, config.project_id) if config else None
    # A clone brings the .harness/ of its original. With --new, it gets a project of its own.
    if named_in_file and (request.new is None or works_in(named_in_file, folder, url is None)):
        return named_in_file
    if request.new is None:
        name = binding.project_name if binding else config.project if config else ""
        raise OfficeError(
            "no-such-project",
            f"{folder} belongs to the project {name!r}, which {url or 'the embedded server'} does not have.",
            "Name its server with --url URL, or start a project here with --new.",
        )
    return None


def _switch_isolation_on(
    api: Paperclip, url: str | None, prompts: Prompts, notes: list[str], first_time: bool
) -> None:
    if access.isolation_switch(api):
        return
    question = f"Turn on isolated workspaces at {url}? It is a setting of the whole server."
    if url is None or (first_time and access.me(api).is_instance_admin and prompts.confirm(question)):
        access.turn_isolation_on(api)
    else:
        notes.append(f"{isolation.SWITCH_OFF} No agent gets a task until an admin turns them on.")


def _claim_workspace(
    api: Paperclip, project: Project, folder: Path, url: str | None, prompts: Prompts, notes: list[str]
) -> bool:
    """Make the folder the project's workspace where that is right. False: the workspace is someone else's."""
    there = Path(project.folder) if project.folder else None
    if there is None or works_in(project, folder, url is None):
        if (project.folder, project.machine) != (str(folder), machine_name()):
            projects.set_folder(api, project, str(folder), machine_name())
        return True
    earlier = [
        each for each in all_bindings() if each.project_id == project.id and Path(each.folder) != folder
    ]
    if still_there := next(
        (Path(each.folder) for each in earlier if Path(each.folder, ".git").exists()), None
    ):
        raise _works_elsewhere(project, still_there)
    if url is not None and there not in (Path(each.folder) for each in earlier):
        notes.append(f"{project.name} works in {there} on {project.machine or 'the machine of its server'}.")
        return False
    if (there / ".git").exists():
        raise _works_elsewhere(project, there)
    projects.set_folder(api, project, str(folder), machine_name())
    # Each task's worktree still points at the old place.
    Repo(folder).run("worktree", "repair", ok=(0, 1))
    notes.append(f"The folder has moved here from {there}.")
    return True


def _works_elsewhere(project: Project, there: Path) -> OfficeError:
    fix = "Open that one, or give this folder a project of its own with --new NAME."
    return OfficeError("already-adopted", f"The project {project.name} works in {there}.", fix)


def _bind(request: Request, project: Project, config: HarnessConfig | None, url: str | None) -> Binding:
    folder = request.folder
    known = [each for each in all_bindings() if each.project_id == project.id]
    for moved in known:
        if Path(moved.folder) != folder:
            forget_binding(Path(moved.folder))
    before = find_binding(folder)
    earlier = before if before in known else next(iter(known), None)
    if earlier and not request.session:
        session = earlier.session
    else:
        from_file = config.session if config and config.project_id == project.id else ""
        session = free_name(folder, request.session or from_file or project.name)
    binding = Binding(
        folder=str(folder),
        project_id=project.id,
        project_name=project.name,
        company_id=project.company_id,
        session=session,
        adopted_at=earlier.adopted_at if earlier else now(),
        url=url,
    )
    if binding != before:
        save_binding(binding)
    return binding


def _keeps_worktrees_here(project: Project, office: Office) -> bool:
    strategy = (project.execution_workspace_policy or {}).get("workspaceStrategy") or {}
    return strategy.get("worktreeParentDir") == str(office.worktrees_dir)


def _first_config(
    office: Office, request: Request, base: str, prompts: Prompts, notes: list[str]
) -> HarnessConfig:
    from office.tasks.provision import detect_setup, ignored_to_offer

    ignored = tuple(ignored_to_offer(office.folder))
    if ignored and not prompts.offer(
        f"Copy {', '.join(ignored)} into each worktree? Agents can then read them."
    ):
        notes.append(f"If the check needs ignored files: office config set gate.copy {','.join(ignored)}")
        ignored = ()
    if base != office.repo.current_branch():
        notes.append(f"Work lands on {base}. To change that: office config set base BRANCH")
    return HarnessConfig(
        version=1,
        project=office.binding.project_name,
        project_id=office.project_id,
        session=office.binding.session,
        base=base,
        layout="desk" if request.layout == "desk" else "windows",
        gate=GateConfig(setup=detect_setup(office.folder), copy=ignored),
    )
