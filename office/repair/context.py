"""What the checks look at. Each part is fetched once, and looking never starts the server."""

from functools import cached_property
from pathlib import Path

import msgspec

from office.adoption.project import project_by_id
from office.base.errors import OfficeError
from office.base.progress import Progress
from office.context import Office, moved_around, open_office
from office.paperclip.models import Project
from office.records.offices import Binding, find_binding
from office.status.feed import StatusFeed
from office.tasks.model import Snapshot


class Context:
    def __init__(self, start: Path, progress: Progress) -> None:
        self.progress = progress
        self.moved_from: Path | None = None
        try:
            self.office = open_office(start, start_server=False)
        except OfficeError:
            self.office = Office(self._binding_after_move(start.resolve()), start_server=False)
        self.folder = self.office.folder

    @cached_property
    def found_project(self) -> Project | None:
        return project_by_id(self.office.api, self.office.project_id)

    @property
    def project(self) -> Project:
        """For the checks that come after `project` has passed."""
        assert self.found_project
        return self.found_project

    @cached_property
    def snapshot(self) -> Snapshot:
        return StatusFeed(self.office).refresh()

    def _binding_after_move(self, start: Path) -> Binding:
        """The binding of a folder that has gone from `start`, or that has come there from elsewhere."""
        if binding := find_binding(start):
            return binding
        if moved := moved_around(start):
            self.moved_from = Path(moved[1].folder)
            return msgspec.structs.replace(moved[1], folder=str(moved[0]))
        return open_office(start, start_server=False).binding  # Raises `not-adopted` in its usual words.
