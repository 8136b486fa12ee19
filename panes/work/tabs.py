"""The tabs of Work, as widgets. They show what they are given, and load nothing."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from textual.containers import Container, Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from office.base.clock import local_time
from panes.shared.lines import TextRow, TextView
from panes.shared.table import Column, Table
from panes.shared.theme import BAD, GOOD, INFO, MUTED, STRONG, WARN, Cell, line, line_counts, lines, text
from panes.work.diff_rows import Diff, DiffRow, Remark
from panes.work.diff_view import DiffView

if TYPE_CHECKING:
    from office.git.changes import Commit, FileChange
    from office.records.timeline import Entry
    from office.tasks.model import Task
    from panes.work.check_output import Output
    from panes.work.data import Data

_LETTERS = {
    "added": ("A", GOOD),
    "deleted": ("D", BAD),
    "modified": ("M", WARN),
    "renamed": ("R", INFO),
    "type-changed": ("T", INFO),
}


class ChangeTab(Vertical):
    def __init__(self) -> None:
        self.tasks = Table["Task"](
            [Column(width=8), Column(), Column(width=16)],
            key=lambda task: task.id,
            cells=_task_cells,
            empty="no changes yet",
            title="Changes",
            id="tasks",
        )
        self.summary = Static(markup=False, id="summary")
        self.files = Table["FileChange"](
            [Column(width=1), Column(), Column(width=11, right=True)],
            key=lambda file: file.path,
            cells=self.file_cells,
            empty="",
            title="Files",
            id="files",
        )
        self.commits: Table[Commit] = Table(
            [Column(width=7), Column()],
            key=lambda commit: commit.sha,
            cells=lambda commit: (line((commit.sha[:7], WARN)), commit.subject),
            empty="",
            title="Commits",
            id="commits",
        )
        self.view = DiffView()
        self._shown: Data | None = None
        self._wanted: Remark | None = None
        self.marked: dict[
            str, bool
        ] = {}  # Files just marked as viewed or not, which the diff has yet to show.
        lists = Vertical(self.tasks, self.files, self.commits, id="lists")
        super().__init__(self.summary, Container(lists, self.view, id="reading"), id="change")

    def show_tasks(self, tasks: Sequence["Task"], chosen: "Task | None") -> None:
        longest = max((len(task.key) for task in tasks), default=0)
        self.tasks.columns = [Column(width=longest), *self.tasks.columns[1:]]
        self.tasks.show(task for task in tasks if task.tip or task.merged or task.attempts or task is chosen)
        if chosen:
            self.tasks.move_to(chosen.id)

    def show_nothing(self, why: Cell) -> None:
        self._shown = self._wanted = None
        self.add_class("-nothing")
        self.files.show([])
        self.commits.show([])
        self.view.border_title = line("Diff")
        self.view.show_diff(Diff(), why)

    def show(self, data: "Data", summary: Content, title: str) -> None:
        before, self._shown = self._shown, data
        self.remove_class("-nothing")
        self.summary.update(summary)
        self.view.border_title = line(title)
        self.commits.show(data.change.commits)
        if before is None or before.diff is not data.diff:
            same = before is not None and (before.task.id, before.scope) == (data.task.id, data.scope)
            self.view.show_diff(data.diff, _no_lines(data), keep_place=same)
            shown = data.diff.viewed
            self.marked = {
                path: mark for path, mark in self.marked.items() if same and mark != (path in shown)
            }
        self.files.show(data.diff.files)
        if self._wanted:
            self.go_to_remark(self._wanted)

    def go_to_remark(self, remark: Remark) -> None:
        """Now, or as soon as the whole change is shown."""
        self._wanted = None if self._shown and self._shown.scope.kind == "whole" else remark
        if self._wanted:
            return
        diff = self.view.diff
        exact = (index for index in diff.remark_rows if diff.rows[index].remark == remark)
        found = next(exact, None) or diff.find(remark.path, DiffRow("", "", 0, new=remark.line))
        if found is not None:
            self.view.go_to(found, above=4)

    def file_cells(self, file: "FileChange", room: int = 0) -> tuple[Cell, ...]:
        conflicts = self._shown.change.conflicts if self._shown else []
        sensitive = self._shown and any(each.path == file.path for each in self._shown.plan.sensitive)
        flag = line(("! ", f"bold {WARN}")) if sensitive else line()
        room = (room or self.files.scrollable_content_region.width - 18) - flag.cell_length
        # The end of a path tells more than its start.
        path = file.path if len(file.path) <= room or room < 8 else f"…{file.path[1 - room :]}"
        folder, slash, name = path.rpartition("/")
        return (
            line(("✓", GOOD) if file.path in self.view.diff.viewed else _LETTERS[file.status]),
            line(flag, (folder + slash, MUTED), (name, BAD if file.path in conflicts else "")),
            line(("binary", MUTED)) if file.binary else line_counts(file.added, file.removed),
        )

    def on_diff_view_in_file(self) -> None:
        if self.view.file:
            self.files.move_to(self.view.file.path)

    def on_table_moved(self, event: Table.Moved) -> None:
        diff = self.view.diff
        if event.table is self.files and event.by_user and event.item in diff.files:
            self.view.go_to(diff.file_rows[diff.files.index(event.item)], above=0)


def _task_cells(task: "Task") -> tuple[Cell, ...]:
    from panes.shared.states import state_line

    return line((task.key, STRONG)), task.title, state_line(task.state)


def _no_lines(data: "Data") -> Cell:
    from panes.work.data import why_no_lines

    if problem := data.diff_problem:
        return lines([text(problem.message, BAD), problem.fix])
    return why_no_lines(data.task, data.change, data.scope)


class ReviewTab(TextView):
    def __init__(self) -> None:
        super().__init__(title="Review", id="review")
        self._remarks: dict[int, Remark] = {}  # By line.

    @property
    def remark(self) -> Remark | None:
        return self._remarks.get(self.cursor)

    def show_review(self, rows: list[TextRow], remarks: dict[int, Remark], empty: Cell = "") -> None:
        self._remarks = remarks
        self.show(rows, self.cursor, empty)


class MergeTab(Vertical):
    def __init__(self) -> None:
        self.facts = TextView(title="Merge", id="facts")
        self.output = TextView(title="Output", id="output")
        self.queue = Table["Task"](
            [Column(width=2, right=True), Column(width=8), Column(), Column()],
            key=lambda task: task.id,
            cells=_queue_cells,
            title="Queue",
            id="queue",
        )
        self._stored: Output | None = None
        self._batch = Static(markup=False, id="batch")
        self.output.display = self.queue.display = self._batch.display = False
        super().__init__(self.queue, self._batch, self.facts, self.output, id="merge")

    def show_queue(self, queue: Sequence["Task"]) -> None:
        self.queue.show(queue)
        self._show_part(self.queue, bool(queue))

    def show_batch(self, ended: "Entry | None") -> None:
        self._batch.display = ended is not None
        if ended:
            self._batch.update(line((f"The last batch, {local_time(ended.at)}: ", MUTED), ended.text))

    def show_live(self, rows: list[TextRow]) -> None:
        self._frame_output("At the gate", bool(rows))
        self._stored = None
        if rows is self.output.rows:
            self.output.grew()
        else:
            self.output.show(rows, follow=True)

    def show_stored(self, stored: "Output | None") -> None:
        self._frame_output("The check's output", bool(stored and stored.rows))
        if stored is not self._stored or stored is None:
            self._stored = stored
            self.output.show(stored.rows if stored else [], follow=True)
            self.call_after_refresh(self._show_failure)

    def go_to_output(self) -> None:
        if self.output.display:
            self.screen.set_focus(self.output)
            self.call_after_refresh(self._show_failure)

    def on_show(self) -> None:
        self.call_after_refresh(self._show_failure)

    def _show_failure(self) -> None:
        if self._stored and self._stored.failure is not None:
            self.output.go_to(self._stored.failure, above=1)

    def _frame_output(self, title: str, shown: bool) -> None:
        self.output.border_title = line(title)
        self._show_part(self.output, shown)
        self.set_class(shown, "-with-output")

    def _show_part(self, part: Widget, shown: bool) -> None:
        if not shown and part.has_focus:
            self.facts.focus()
        part.display = shown


def _queue_cells(task: "Task") -> tuple[Cell, ...]:
    doing = (task.activity.text, INFO) if task.activity else ("waits its turn", MUTED)
    return line((str(task.place), MUTED)), line((task.key, STRONG)), task.title, line(doing)
