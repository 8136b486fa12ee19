"""The figures that Board puts on tmux's status line."""

from office.context import Office
from office.costs.ledger import today_text
from office.session.status_line import publish
from office.tasks.model import Snapshot

Figures = tuple[int | None, int | None, str]


class StatusLine:
    def __init__(self, office: Office) -> None:
        self._office = office
        self._published: Figures | None = None

    def show(self, snapshot: Snapshot | None) -> None:
        """None: nothing is known. tmux is called only when a figure has changed."""
        office = self._office
        figures: Figures = (None, None, "")
        if snapshot:
            figures = (snapshot.running, len(snapshot.needs_you), today_text(office))
        if figures != self._published:
            publish(office.folder, *figures)
            self._published = figures
