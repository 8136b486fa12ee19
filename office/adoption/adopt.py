"""From a folder to a project. Every step looks before it acts, so running it again changes nothing."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from office.adoption import lost_files
from office.adoption.binding import bind
from office.adoption.choices import Choices, choices_of
from office.adoption.confining import choose_sandbox, require_sandbox
from office.adoption.conversion import Foreign, foreign_config
from office.adoption.files import Written, write_missing
from office.adoption.folder import adoptable, pick_base
from office.adoption.project import checked_name, named_project, new_project, project_by_id
from office.adoption.request import Prompts, Request
from office.adoption.run_command import detect_run
from office.adoption.server import lacks_project, open_server
from office.adoption.workspace import claim, works_in
from office.agents.readiness import model_problem
from office.agents.signing_in import choice_in_words
from office.agents.team import ensure_builder
from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.paths import data_dir
from office.base.progress import Progress, quiet
from office.config import kept_copy
from office.config import project as project_config
from office.config.project import GateConfig, HarnessConfig
from office.context import Office, borrow_harness_of_base, moved_around
from office.git.repo import Repo
from office.paperclip import access
from office.paperclip.client import Paperclip
from office.paperclip.models import Agent, Project
from office.records.offices import find_binding
from office.tasks import isolation
from office.tasks.sharing import FROM_HERE
from office.workspace.obstacles import obstacles


@dataclass
class Adoption:
    office: Office
    created: bool  # Whether the project is new.
    files: Written
    notes: list[str] = field(default_factory=list)  # What the user should know.
    rebound: bool = False  # Open panes still have another project, server or folder.
    choices: Choices | None = None  # Only when the folder is adopted anew.
    sandbox: str | None = None  # A line about it, if it was chosen now.


def adopt(request: Request, prompts: Prompts | None = None, progress: Progress = quiet) -> Adoption:
    """Set up all but the tmux session."""
    prompts, folder = prompts or Prompts(), adoptable(request.folder)
    request, before = replace(request, folder=folder), find_binding(folder)
    if came := moved_around(folder):
        kept_copy.follow(Path(came[1].folder), folder)
        before = came[1]
    elif before is None:
        kept_copy.discard(folder)  # It is of a folder that was here earlier.
    first_time = before is None
    if not (folder / project_config.FOLDER / project_config.FILE).exists():
        borrow_harness_of_base(folder)
    restored = lost_files.restore(folder)
    foreign = foreign_config(folder) if first_time else None
    config = (
        project_config.load(folder) if project_config.config_path(folder).exists() and not foreign else None
    )
    if foreign:
        request = _converting(request, foreign, prompts)
    if request.new is None and request.project is None and first_time and not config:
        raise not_adopted(folder)
    checked_name(request)
    base = config.base if config and not request.base else pick_base(Repo(folder), request.base)
    if request.sandbox == "on":  # Before anything is made.
        require_sandbox(progress)
    url, api = open_server(request, config, prompts, progress)
    with locked(data_dir() / "adoption.lock", "adopting a folder", on_wait=progress):
        notes: list[str] = []
        project = _existing_project(api, request, config, url, prompts)
        _switch_isolation_on(api, url, prompts, notes, first_time)
        project, created = (project, False) if project else new_project(api, request, prompts, url is None)
        elsewhere = claim(api, project, folder, url is None, notes)
        binding, rebound = bind(request, project, config, url, elsewhere)
        office = Office(binding, progress=progress)
        sandbox = choose_sandbox(office, request.sandbox, first_time and prompts.attended, progress)
        if before and before.project_id == project.id and not config:
            base = (None if request.base else _base_of_policy(office, project)) or base
            notes.append(
                "harness.toml was missing. Its options, all but the base, are back at their defaults."
            )
        if restored:
            notes.append(f"Missing, and written again as last known: {', '.join(map(str, restored))}")
        if not created and not _is_called(project, request):
            notes.append(f"It is the project {project.name} already. To part them: office close --forget")
        if foreign:
            notes.append(f"The earlier harness.toml is now {foreign.path.rename(foreign.backup).name}.")
        files = write_missing(folder, lambda: _first_config(office, request, base, prompts, notes))
        project_config.keep_copy(folder)
        _save_choices(office, base, request.layout)
        if created and config:
            command = f"office config set project_id {project.id}"
            notes.append(f"harness.toml names another project. For clones to join this one: {command}")
        isolation.settle_branch_prefix(office, notes.append)
        if first_time:
            notes += (f"{each.cause} {each.fix}" for each in obstacles(office))
        if elsewhere:
            notes.append(f"Its agents work in {elsewhere}. {FROM_HERE}")
        builder = None if elsewhere else _equip(office, project, request, first_time, notes)
    anew = first_time or created or "wrote" in files.values()
    choices = choices_of(office, builder) if anew else None
    return Adoption(office, created, files, notes, rebound, choices, sandbox)


def not_adopted(folder: Path) -> OfficeError:
    fix = "Add --new [NAME] to create its project, or --project NAME for one that exists."
    return OfficeError("not-adopted", f"{folder} is not adopted.", fix)


def _converting(request: Request, foreign: Foreign, prompts: Prompts) -> Request:
    question = f"{foreign.path} is not office's. Convert it, and keep the old one as {foreign.backup.name}?"
    if not prompts.confirm(question):
        raise OfficeError("declined", "Nothing was changed.", "Move that file away, or agree to convert it.")
    unnamed = request.new is None and request.project is None
    return replace(
        request,
        project=foreign.project if unnamed else request.project,
        session=request.session or foreign.session,
        base=request.base or (foreign.base if foreign.base in Repo(request.folder).branch_tips() else None),
    )


def _save_choices(office: Office, base: str, layout: str | None) -> None:
    if base != office.base:
        project_config.set_value(office.folder, "base", base)
    if layout and layout != office.config.layout and not project_config.is_borrowed(office.folder):
        project_config.set_value(office.folder, "layout", layout)


def _equip(
    office: Office, project: Project, request: Request, first_time: bool, notes: list[str]
) -> Agent | None:
    """Give the project its worktrees and its Builder."""
    if isolation.policy_problem(office, project) or not _keeps_worktrees_here(project, office):
        isolation.restore_policy(office, project)
    try:
        builder = ensure_builder(office, request.harness, request.model)
    except OfficeError as error:
        if error.details.get("status") != 403:
            raise
        notes.append("You may not add agents on this server, so there is no Builder. Assign an existing one.")
        return None
    if (first_time or request.model or request.harness) and (problem := model_problem(office, builder)):
        notes.append(f"{problem.message} {problem.fix}")
    elif first_time and not request.harness and (choice := choice_in_words(builder)):
        notes.append(choice)
    return builder


def _existing_project(
    api: Paperclip, request: Request, config: HarnessConfig | None, url: str | None, prompts: Prompts
) -> Project | None:
    """The project to adopt, or None when one is to be created."""
    folder, came = request.folder, moved_around(request.folder)
    binding = find_binding(folder)
    # With --new and another name, a folder that has moved gets a project of its own.
    if came and came[1].project_name.startswith((request.new or "").strip()) and request.project is None:
        binding = came[1]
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
    if named_in_file and request.new is None:
        return named_in_file
    if named_in_file and works_in(named_in_file, folder, url is None) and _is_called(named_in_file, request):
        return named_in_file
    if request.new is None:
        if binding:
            name = binding.project_name
        elif config:
            name = config.project
        else:
            name = ""
        raise lacks_project(folder, name, f"{url or 'the embedded server'} does not have it")
    return None


def _is_called(project: Project, request: Request) -> bool:
    """Whether it can be the one that --new names. Paperclip numbers a name that is taken."""
    return project.name.startswith((request.new or "").strip())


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


def _base_of_policy(office: Office, project: Project) -> str | None:
    """The branch that the project has been working from, whichever is checked out now."""
    base = str(_strategy(project).get("baseRef") or "").removeprefix("refs/heads/")
    return base if base and office.repo.tip(base) else None


def _strategy(project: Project) -> dict[str, object]:
    return (project.execution_workspace_policy or {}).get("workspaceStrategy") or {}


def _keeps_worktrees_here(project: Project, office: Office) -> bool:
    return _strategy(project).get("worktreeParentDir") == str(office.worktrees_dir)


def _first_config(
    office: Office, request: Request, base: str, prompts: Prompts, notes: list[str]
) -> HarnessConfig:
    from office.git.remotes import has_github_remote
    from office.workspace.detect import detect_setup, ignored_to_offer

    ignored = tuple(ignored_to_offer(office.folder))
    if ignored and not prompts.offer(
        f"Copy {', '.join(ignored)} into each worktree? Agents can then read them."
    ):
        notes.append(f"If the check needs ignored files: office config set gate.copy {','.join(ignored)}")
        ignored = ()
    if base != office.repo.current_branch():
        notes.append(f"Work lands on {base}. To change that: office config set base BRANCH")
    question = "Land changes as GitHub pull requests, instead of moving the base here?"
    by_pull_request = (
        prompts.attended and not prompts.yes and has_github_remote(office.repo) and prompts.offer(question)
    )
    return HarnessConfig(
        version=1,
        project=office.binding.project_name,
        project_id=office.project_id,
        session=office.binding.session,
        base=base,
        landing="pr" if by_pull_request else "merge",
        layout="desk" if request.layout == "desk" else "windows",
        run=detect_run(office.folder),
        gate=GateConfig(
            setup=detect_setup(office.folder), copy=ignored, fix_rounds=project_config.FIX_ROUNDS
        ),
    )
