"""What Board does for the whole office after each update: reconcile, find conflicts, report, alert."""

import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from office.base.errors import OfficeError
from office.tasks.model import Snapshot, Task
from panes.board.needs import Needs, announcement
from panes.shared.app import PaneApp
from panes.shared.look import WARN

if TYPE_CHECKING:
    from office.context import Office
    from office.landing.upstream import Standing

T = TypeVar("T")
Figures = tuple[int | None, int | None, str]


class Duties:
    """Each is a job of its own, so that a merge which holds the lock delays nothing else."""

    def __init__(
        self,
        app: PaneApp,
        on_conflicts: Callable[[dict[str, list[str]]], None],
        on_standing: Callable[["Standing | None"], None],
    ) -> None:
        self._app, self._on_conflicts, self._on_standing = app, on_conflicts, on_standing
        self._standing: tuple[object, Standing | None] | None = None
        self._needs = Needs()
        self._published: Figures | None = None
        self._complaints: dict[str, str] = {}

    def after(self, snapshot: Snapshot) -> None:
        office = self._app.office
        self.publish()
        (self._compare_with_upstream if self._standing else self.fetch_upstream)()
        self._run("conflicts", partial(_conflicts, office, snapshot.tasks), self._on_conflicts)
        reconciled, unreconciled = partial(self._reconciled, snapshot), partial(self._announce, snapshot)
        self._run("reconcile", partial(_reconcile, office, snapshot.tasks), reconciled, unreconciled)

    def _announce(self, snapshot: Snapshot) -> None:
        app = self._app
        if started := self._needs.started(snapshot.tasks, time.monotonic()):
            if app.alone:
                self._ring()
            else:
                self._run("alert", partial(_alert, app.office, announcement(started)), lambda _: None)

    def fetch_upstream(self) -> None:
        """Fetches when that is due. What git already knows is shown first, since a fetch may take long."""
        self._compare_with_upstream()
        self._run("fetch", partial(_keep_up, self._app.office), lambda _: self._compare_with_upstream())

    def _compare_with_upstream(self) -> None:
        self._run("upstream", partial(self._read_standing, self._app.office), self._on_standing)

    def _read_standing(self, office: "Office") -> "Standing | None":
        from office.landing.upstream import standing
        from office.records.remotes import Fetched

        stamp = (office.base, office.repo.refs_stamp(), office.store.stamp(Fetched))
        if not self._standing or self._standing[0] != stamp:
            self._standing = (stamp, standing(office))
        return self._standing[1]

    def publish(self) -> None:
        """Put the figures on tmux's status line, if they have changed."""
        app = self._app
        if not app.alone and app.local and app.local.office:
            snapshot = None if app.problem else app.snapshot
            self._run("status line", partial(self._publish, app.office, snapshot), lambda _: None)

    def _publish(self, office: "Office", snapshot: Snapshot | None) -> None:
        from office.costs.ledger import today_text
        from office.session.status_line import publish

        figures: Figures = (None, None, "")
        if snapshot:
            figures = (snapshot.running, len(snapshot.needs_you), today_text(office))
        if figures != self._published:
            publish(office.folder, *figures)
            self._published = figures

    def _ring(self) -> None:
        if self._app.settings.notify != "off":
            self._app.bell()

    def _reconciled(self, snapshot: Snapshot, outcome: tuple[list[str], bool]) -> None:
        """No alert comes before this: a task merged with plain git reads `nothing committed` for a moment."""
        told, outdated = outcome
        if not outdated:
            self._announce(snapshot)
        if told:
            self._app.say("\n".join(told))
            self._app.performed()

    def _run(
        self,
        duty: str,
        work: Callable[[], T],
        done: Callable[[T], None],
        otherwise: Callable[[], None] = lambda: None,
    ) -> None:
        def succeeded(result: T) -> None:
            self._complaints.pop(duty, None)
            done(result)

        def failed(error: OfficeError) -> None:
            otherwise()
            # Said once, not at every update. An outage is in the header already.
            if error.code != "unreachable" and self._complaints.get(duty) != error.message:
                self._complaints[duty] = error.message
                self._app.say(f"{duty}: {error.message} {error.fix}", WARN)

        self._app.fetch(duty, work, succeeded, failed)


def _conflicts(office: "Office", tasks: list[Task]) -> dict[str, list[str]]:
    from office.landing.conflicts import open_conflicts

    changes = [task for task in tasks if task.has_commits]
    return open_conflicts(office, changes) if changes else {}


def _reconcile(office: "Office", tasks: list[Task]) -> tuple[list[str], bool]:
    """What was done, and whether the tasks may read differently now."""
    from office.landing.reconcile import reconcile
    from office.records.landing import Seen

    before = office.store.stamp(Seen)
    told = reconcile(office, tasks)
    return told, bool(told) or office.store.stamp(Seen) != before


def _keep_up(office: "Office") -> bool:
    from office.landing.sync import keep_up

    return keep_up(office)


def _alert(office: "Office", text: str) -> None:
    from office.session.notify import alert

    alert(office.folder, text)
