"""The lines above the list that say what happened while the person was away."""

from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, cast

from textual.content import Content

from office.base.clock import local_time, now
from panes.shared.app import PaneApp
from panes.shared.bars import Bar
from panes.shared.hints import key_of
from panes.shared.theme import ACCENT, BAD, GOOD, MUTED, STRONG, line, lines

if TYPE_CHECKING:
    from office.status.absence import Absence

_SAVE_EVERY = timedelta(seconds=10)


class AwayBar(Bar):
    """A key or a click on Board is a look. The summary outlasts the first ones, until it is dismissed."""

    DEFAULT_CSS = "AwayBar { display: none; height: auto; max-height: 4; padding: 0 1; background: $panel; }"

    def __init__(self) -> None:
        super().__init__(markup=False)
        self.since: datetime | None = None
        self.unseen: frozenset[str] = frozenset()  # The tasks that have changed and were not visited since.
        self._visited: set[str] = set()
        self._looked_at: datetime | None = None
        self._saved_at: datetime | None = None

    @property
    def _pane(self) -> PaneApp:
        return cast(PaneApp, self.app)

    def note_look(self) -> None:
        from office.status.absence import note_look

        self._notice_absence()
        self._looked_at = moment = now()
        if not self._saved_at or moment - self._saved_at >= _SAVE_EVERY:
            self._saved_at = moment
            work = partial(note_look, self._pane.office, moment)
            self._pane.fetch("last look", work, lambda _: None, lambda _: None)

    def visit(self, task_id: str) -> None:
        self._visited.add(task_id)
        self.unseen -= {task_id}

    def dismiss(self) -> None:
        self.since, self.unseen, self.display = None, frozenset(), False

    def catch_up(self) -> None:
        """Call it when tasks or the timeline have changed, or time has passed."""
        from office.status.absence import absence, last_look

        pane = self._pane
        self._looked_at = self._looked_at or last_look(pane.office)
        if not self._looked_at:
            self.note_look()
        self._notice_absence()
        if self.since and pane.snapshot:
            pane.fetch("absence", partial(absence, pane.office, pane.snapshot, self.since), self._show)

    def _notice_absence(self) -> None:
        from office.status.absence import AWAY

        if self._looked_at and self._looked_at != self.since and now() - self._looked_at >= AWAY:
            self.since, self._visited = self._looked_at, set()

    def _show(self, found: "Absence") -> None:
        if found.since != self.since:
            return
        if not found and self._looked_at != self.since:  # They are back, and have missed nothing.
            self.dismiss()
            return
        self.unseen, self.display = found.changed - self._visited, bool(found)
        self.update(_summary(found, key_of(self._pane, "board.timeline")))
        self._pane.main_screen.query("#tasks").refresh()


def _summary(found: "Absence", timeline_key: str) -> Content:
    from office.git.changes import listed

    def part(keys: list[str], words: str, style: str) -> list[Content]:
        return [line((f"{len(keys)} {words}", style), (f" {listed(keys, 4)}", MUTED))] if keys else []

    spent = found.spent
    first = line(
        (f"Since {local_time(found.since)}", STRONG),
        f"  {spent.text}{' spent' if spent.runs or spent.reviews else ''}   ",
        (timeline_key, f"bold {ACCENT}"),
        (" timeline  ", MUTED),
        ("Esc", f"bold {ACCENT}"),
        (" seen", MUTED),
    )
    parts = [
        *(part(found.landed, "landed", GOOD) or [line(("nothing landed", MUTED))]),
        *part(found.failed, "failed", BAD),
        *part(found.mended, "mended", ""),
    ]
    return lines([first, Content(" · ").join(parts)])
