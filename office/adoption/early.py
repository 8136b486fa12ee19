"""Opening the panes of a known office before adoption looks it over, so that the two run side by side."""

from contextlib import suppress

from office.adoption.request import Request
from office.base.errors import OfficeError
from office.config import project as project_config
from office.context import Office
from office.keeper import life
from office.records.offices import find_binding
from office.runtime.server import running_server
from office.session import build, listing, startup


def open_early(request: Request) -> build.Opened | None:
    """None unless nothing new is asked for, the embedded server runs, and only the session is missing."""
    folder = request.folder
    with suppress(OfficeError):  # Adoption meets the same fault, and mends or explains it.
        binding = find_binding(folder) if request == Request(folder=folder) else None
        if binding and binding.url is None and running_server() and not listing.find_session(folder):
            layout = project_config.load(folder).layout
            # Its keeper loads while tmux starts, when nothing else needs a second core.
            marker = build.head_start_marker(folder)
            life.start_quietly(Office(binding, start_server=False), {startup.VARIABLE: str(marker)})
            return build.open_session(folder, binding.session, layout)
    return None
