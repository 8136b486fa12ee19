"""Finding or creating the folder's project on the server."""

import os
import uuid
from collections.abc import Sequence

from office.adoption.request import Prompts, Request
from office.adoption.workspace import require_seen_by_server
from office.base.environment import machine_name
from office.base.errors import OfficeError, usage_error
from office.base.text import did_you_mean, one_line
from office.config import paperclip_cli
from office.paperclip import access, projects
from office.paperclip.client import Paperclip
from office.paperclip.models import Company, Project

MAX_NAME_CHARACTERS = 100
# Paperclip makes task keys from a company's first three letters: DEV-1, DEV-2.
_OWN_COMPANY = "Dev"


def checked_name(request: Request) -> str:
    name = (request.new or "").strip() or request.folder.name
    if one_line(name) != name or len(name) > MAX_NAME_CHARACTERS:
        cause = f"A project's name is one line of at most {MAX_NAME_CHARACTERS} characters."
        raise usage_error(cause, "Give another with --new NAME.")
    return name


def project_by_id(api: Paperclip, project_id: str) -> Project | None:
    """None when this server has no such project, or none that this user may see."""
    try:
        project = projects.get_project(api, str(uuid.UUID(project_id)))
    except ValueError:
        return None
    except OfficeError as error:
        if error.details.get("status") == 404 or (error.details.get("status") == 403 and access.me(api)):
            return None
        raise
    return None if project.archived_at else project


def named_project(api: Paperclip, request: Request, prompts: Prompts) -> Project:
    """The project that --project names, in whichever company has it."""
    typed, companies = (request.project or "").strip(), _companies(api, request)
    if project := project_by_id(api, typed):
        return project
    every = [(company, each) for company in companies for each in projects.list_projects(api, company.id)]
    found = [pair for pair in every if pair[1].name == typed]
    found = found or [pair for pair in every if pair[1].name.casefold() == typed.casefold()]
    if not found:
        fix = did_you_mean(typed, (each.name for _, each in every), "Create it with --new NAME.")
        raise OfficeError("no-such-project", f"{api.url} has no project {typed!r}.", fix)
    options = [f"{each.name} in {company.name} ({each.id})" for company, each in found]
    fix = "Add --company NAME, or give the project's id."
    return found[_pick(prompts, f"Several projects are called {typed!r}:", options, fix)][1]


def new_project(api: Paperclip, request: Request, prompts: Prompts, embedded: bool) -> tuple[Project, bool]:
    """A project for the folder, and whether it was created. An interrupted adoption may have left one."""
    company, folder = _company_for_new(api, request, prompts, embedded), str(request.folder)
    for project in projects.list_projects(api, company.id):
        here = project.folder == folder and project.machine in (None, machine_name())
        if here and project.name.startswith(checked_name(request)):  # Paperclip numbers a name that is taken.
            return project, False
    require_seen_by_server(api, company.id, request.folder, embedded)
    return projects.create_project(api, company.id, checked_name(request), folder, machine_name()), True


def _company_for_new(api: Paperclip, request: Request, prompts: Prompts, embedded: bool) -> Company:
    companies = _companies(api, request)
    if embedded and not _wanted_company(request):
        companies = [company for company in companies if company.name == _OWN_COMPANY][:1]
    elif not _wanted_company(request):
        saved = paperclip_cli.saved_company(api.url)
        companies = [company for company in companies if company.id == saved] or companies
    if not companies:
        return access.create_company(api, _wanted_company(request) or _OWN_COMPANY)
    options = [f"{company.name} ({company.id})" for company in companies]
    return companies[_pick(prompts, "The server has several companies:", options, "Add --company NAME.")]


def _companies(api: Paperclip, request: Request) -> list[Company]:
    """Those that the user named, else all."""
    companies, wanted = access.list_companies(api), _wanted_company(request)
    if not wanted or (not companies and request.company and request.new is not None):
        return companies
    found = [each for each in companies if wanted.casefold() in (each.id, each.name.casefold())]
    if not found:
        fix = did_you_mean(
            wanted, (each.name for each in companies), "Check --company and PAPERCLIP_COMPANY_ID."
        )
        raise OfficeError("no-such-company", f"{api.url} has no company {wanted!r} that you can see.", fix)
    return found


def _wanted_company(request: Request) -> str:
    return (request.company or os.environ.get("PAPERCLIP_COMPANY_ID", "")).strip()


def _pick(prompts: Prompts, question: str, options: Sequence[str], fix: str) -> int:
    return prompts.choose(question, options, fix) if len(options) > 1 else 0
