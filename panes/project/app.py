"""The Project pane: tabs that each load when they are shown."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace
from textual.widget import Widget

from office.base.errors import OfficeError
from office.status.overview import Overview, other_projects
from panes.project.campaigns_tab import CampaignsTab
from panes.project.costs_tab import CostsTab
from panes.project.options_tab import ProjectTab
from panes.shared.app import PaneApp
from panes.shared.containers import Tabs
from panes.shared.places import Places

if TYPE_CHECKING:
    from office.tasks.model import Snapshot


class ProjectPane(PaneApp):
    HEADING = "Project"

    def body(self) -> Iterable[Widget]:
        self._project = ProjectTab()
        self._places = Places(self.folder, more=self._other_projects, id="projects")
        # A tab is a widget whose id is its name, with a `load` method.
        self._parts = (self._project, self._places, CostsTab(), CampaignsTab())
        self._tabs = Tabs(*self._parts)
        self._others: list[Overview] = []
        yield self._tabs

    def office_opened(self) -> None:
        self._project.watch_files()
        self.reload()

    def show_snapshot(self, snapshot: "Snapshot") -> None:
        self._project.show_facts()
        self._places.show_own(snapshot)
        if self._tabs.active == "costs":
            self.reload()

    def feed_failed(self, error: OfficeError) -> None:
        first = self.outage is None
        super().feed_failed(error)
        if first:
            self.reload()

    def on_tabs_changed(self) -> None:
        self.reload()

    def reload(self) -> None:
        for part in self._parts:
            opened = part is self._places or (self.local and self.local.office)
            if part.id == self._tabs.active and opened:
                part.load()

    def _other_projects(self, known: list[Overview]) -> list[Overview]:
        """On a worker. While the server is away, the pane says so and keeps the projects that it had."""
        try:
            self._others = other_projects(self.office, known)
        except OfficeError as error:
            return [replace(other, running=None, problem=error.message) for other in self._others]
        return self._others
