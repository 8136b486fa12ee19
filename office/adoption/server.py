"""Which Paperclip a folder belongs on, and signing in to one that is shared."""

import os
from contextlib import closing
from pathlib import Path

from office.adoption.project import project_by_id
from office.adoption.request import Prompts, Request
from office.base.errors import OfficeError
from office.base.progress import Progress
from office.base.urls import server_url
from office.config import credentials, paperclip_cli
from office.config.project import HarnessConfig
from office.context import connect
from office.paperclip import access
from office.paperclip.client import Paperclip
from office.paperclip.models import Me
from office.records.offices import all_bindings, find_binding
from office.runtime.home import ServerHome
from office.runtime.missing import ensure_programs
from office.runtime.programs import FOR_EVERY_OFFICE

EMBEDDED = "embedded"


def open_server(
    request: Request, config: HarnessConfig | None, prompts: Prompts, progress: Progress
) -> tuple[str | None, Paperclip]:
    """The server's address, None for the embedded one, and a client that it accepts."""
    url = _choose(request, config, prompts)
    if url is None:
        ensure_programs("paperclip", *FOR_EVERY_OFFICE, progress=progress)
        return None, connect(None, progress=progress)
    given = (
        credentials.token_from_environment()
        if request.url and not credentials.url_from_environment()
        else None
    )
    token = given or credentials.token_for(url)
    api = Paperclip(url, token)
    access.me(api)
    if token and (token == given or token in os.environ.values()):  # Panes inherit no token.
        credentials.save_token(url, token)
    ensure_programs(*FOR_EVERY_OFFICE, progress=progress)
    return url, api


def login(typed_url: str, token: str | None, progress: Progress) -> tuple[str, Me]:
    """Store a token for the server: the one given, else one that the user approves in a browser."""
    from office.paperclip.login import approved_token

    url = server_url(typed_url)
    token = credentials.checked_token(token) if token is not None else approved_token(url, progress)
    with closing(Paperclip(url, token)) as api:
        me = access.me(api)
    credentials.save_token(url, token)
    return url, me


def _choose(request: Request, config: HarnessConfig | None, prompts: Prompts) -> str | None:
    if request.url:
        return None if request.url.strip().casefold() == EMBEDDED else server_url(request.url)
    bindings = all_bindings()
    moved = (each for each in bindings if config and each.project_id == config.project_id)
    if binding := find_binding(request.folder) or next(moved, None):
        return binding.url
    if url := credentials.url_from_environment():
        return url
    saved = [
        *credentials.signed_in_servers(),
        *(each.url for each in bindings),
        *paperclip_cli.named_servers(),
    ]
    known = list(dict.fromkeys(filter(None, saved)))
    has_embedded = ServerHome.current().secrets_file.exists()
    if config and request.new is None and request.project is None:  # A teammate's clone.
        url = next((url for url in known if _has_project(url, config.project_id)), None)
        if url is None and not has_embedded:
            raise lacks_project(request.folder, config.project, "no server that you are signed in to has it")
        return url
    if has_embedded or not known:
        return None
    if prompts.yes:
        return known[0]
    options = [*known, "the embedded one, which office installs"]
    fix = f"Add --url {known[0]} (or --yes), or --url {EMBEDDED}."
    return [*known, None][
        prompts.choose("You have a Paperclip already. Which shall office use?", options, fix)
    ]


def lacks_project(folder: Path, name: str, where: str) -> OfficeError:
    return OfficeError(
        "no-such-project",
        f"{folder} belongs to the project {name!r}, but {where}.",
        "Name its server with --url URL (after `office login URL`), or start a project here with --new.",
    )


def _has_project(url: str, project_id: str) -> bool:
    try:
        with closing(Paperclip(url, credentials.token_for(url), timeout=15)) as api:
            return project_by_id(api, project_id) is not None
    except OfficeError:  # One that is down, or no longer knows the user, is not where they work now.
        return False
