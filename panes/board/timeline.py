"""The project's timeline, newest first."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from textual.widget import Widget

from office.base.clock import local_time
from office.records.timeline import Entry
from panes.board.rows import NEW_SIGN
from panes.shared.containers import Page
from panes.shared.dialogs import Dialog
from panes.shared.keys import key
from panes.shared.table import Column, Table
from panes.shared.theme import BAD, GOOD, MUTED, STRONG, WARN, Cell, line, text

_STYLES = {
    **dict.fromkeys(("landed", "pushed", "base-pushed", "closed", "race-won", "plan-ended"), GOOD),
    **dict.fromkeys(("check-failed", "base-broken", "dropped"), BAD),
    **dict.fromkeys(("sent-back", "question", "needs-you", "undone"), WARN),
}


class TimelineDialog(Dialog[str]):
    """Answers with the id of a task to go to."""

    CSS = """
    TimelineDialog.-tall .dialog { width: 140; }
    TimelineDialog.-tall .dialog > Table { height: 1fr; margin: 0; }
    TimelineDialog.-tall .dialog > Page.entry { height: 3; margin-top: 1; }
    """
    BINDINGS = [key("timeline.go", "enter", "Go to its task", "Put Board's cursor on this entry's task.")]

    def __init__(self, entries: Mapping[str, Entry], new_since: datetime | None) -> None:
        super().__init__("Timeline")
        self.add_class("-tall")
        self._entries, self._new_since = entries, new_since
        oldest = local_time(next(iter(entries.values())).at) if entries else ""
        keys = max((len(entry.key or "") for entry in entries.values()), default=0)
        self._list = Table[str](
            [Column(width=1), Column(width=len(oldest), right=True), Column(width=keys), Column()],
            key=str,
            cells=self._cells,
            empty="nothing has happened yet",
        )
        self._whole = Page()
        self._whole.add_class("entry")

    def body(self) -> Iterable[Widget]:
        yield self._list
        yield self._whole

    def on_mount(self) -> None:
        self._list.show(reversed(list(self._entries)))

    def _cells(self, name: str) -> tuple[Cell, ...]:
        entry = self._entries[name]
        return (
            line(NEW_SIGN) if self._new_since and entry.at >= self._new_since else "",
            line((local_time(entry.at), MUTED)),
            line((entry.key or "", STRONG)),
            line((entry.text, _STYLES.get(entry.kind, ""))),
        )

    @property
    def _entry(self) -> Entry | None:
        return self._entries.get(self._list.current or "")

    def on_table_moved(self, event: Table.Moved) -> None:
        event.stop()
        self._whole.show(text(self._entry.text if self._entry else "", MUTED), self._list.current)
        self.refresh_bindings()

    def why_not_go(self) -> str | None:
        return None if self._entry and self._entry.task_id else "This is about no task."

    def action_go(self) -> None:
        self.answer(self._entry.task_id if self._entry else None)
