"""Noticing cheaply that the checks are worth running again."""

from pathlib import Path

from office.base.errors import OfficeError
from office.base.files import change_stamp
from office.config.check import check_path
from office.config.notes import notes_path
from office.config.project import config_path, harness_dir
from office.records.gate import BASE, BaseTrial, GateRuns
from office.records.offices import find_binding
from office.records.sandbox import Sandbox
from office.records.store import Store
from office.runtime import server
from office.session.listing import find_session


def stamp_of(folder: Path) -> object:
    """A value that differs once the server, a pane, an option or the base's check has changed. No request."""
    files = (config_path(folder), check_path(folder), notes_path(folder), harness_dir(folder) / "roles")
    try:
        records = []
        if binding := find_binding(folder):
            store = Store.of_project(binding.project_id)
            records = [
                store.path(GateRuns, BASE),
                store.path(BaseTrial, BASE),
                store.path(Sandbox, Sandbox.KEY),
            ]
        session = find_session(folder)
        panes = [(pane.name, pane.pid, pane.dead) for pane in session.panes if pane.name] if session else None
        return server.status(), panes, [change_stamp(file) for file in (*files, *records)]
    except OfficeError as error:
        return error.message
