"""The tabs of Work, as widgets. They show what they are given, and load nothing."""

from typing import TYPE_CHECKING

from textual.containers import Container, Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from panes.shared.lines import TextRow, TextView
from panes.shared.look import BAD, GOOD, INFO, MUTED, WARN, Cell, line, lines, text
from panes.shared.table import Column, Table
from panes.work.diff_rows import Diff, DiffRow, Remark
from panes.work.diff_view import DiffView, counts

if TYPE_CHECKING:
    from office.git.changes import Commit, FileChange
    from panes.work.subject import Subject

_LETTERS = {
    "added": ("A", GOOD),
    "deleted": ("D", BAD),
    "modified": ("M", WARN),
    "renamed": ("R", INFO),
    "type-changed": ("T", INFO),
}


class ChangeTab(Vertical):
    def __init__(self, task_list: Widget) -> None:
        self.summary = Static(markup=False, id="summary")
        self.files = Table["FileChange"](
            [Column(width=1), Column(), Column(width=11, right=True)],
            key=lambda file: file.path,
            cells=self._file_cells,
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
        self._shown: Subject | None = None
        lists = Vertical(task_list, self.files, self.commits, id="lists")
        super().__init__(self.summary, Container(lists, self.view, id="reading"), id="change")

    def show_nothing(self, why: Cell) -> None:
        self._shown = None
        self.add_class("-nothing", "-no-files")
        self.files.show([])
        self.commits.show([])
        self.view.border_title = line("Diff")
        self.view.show_diff(Diff(), why)

    def show(self, subject: "Subject", summary: Content, title: str) -> None:
        before, self._shown = self._shown, subject
        self.remove_class("-nothing")
        self.summary.update(summary)
        self.view.border_title = line(title)
        self.commits.show(subject.change.commits)
        self.files.show(subject.diff.files)
        self.set_class(not subject.diff.files, "-no-files")
        if before is None or before.diff is not subject.diff:
            same = before is not None and (before.task.id, before.scope) == (subject.task.id, subject.scope)
            self.view.show_diff(subject.diff, _no_lines(subject), keep_place=same)

    def go_to_remark(self, remark: Remark) -> None:
        diff = self.view.diff
        exact = (index for index in diff.remark_rows if diff.rows[index].remark == remark)
        found = next(exact, None) or diff.find(remark.path, DiffRow("", "", 0, new=remark.line))
        if found is not None:
            self.view.go_to(found, above=4)

    def _file_cells(self, file: "FileChange") -> tuple[Cell, ...]:
        conflicts = self._shown.change.conflicts if self._shown else []
        room = self.files.scrollable_content_region.width - 18
        # The end of a path tells more than its start.
        path = file.path if len(file.path) <= room or room < 8 else f"…{file.path[1 - room :]}"
        folder, slash, name = path.rpartition("/")
        return (
            line(_LETTERS[file.status]),
            line((folder + slash, MUTED), (name, BAD if file.path in conflicts else "")),
            line(("binary", MUTED)) if file.binary else counts(file.added, file.removed),
        )

    def on_diff_view_in_file(self) -> None:
        if self.view.file:
            self.files.move_to(self.view.file.path)

    def on_table_moved(self, event: Table.Moved) -> None:
        diff = self.view.diff
        if event.table is self.files and event.by_user and event.item in diff.files:
            self.view.go_to(diff.file_rows[diff.files.index(event.item)], above=0)


def _no_lines(subject: "Subject") -> Cell:
    if problem := subject.diff_problem:
        return lines([text(problem.message, BAD), problem.fix])
    if subject.scope.kind != "whole":
        return "no line differs"
    if subject.change.commits:
        return f"its commits change nothing over {subject.change.base}"
    if subject.task.branch and not subject.task.tip:
        return f"this repository has no branch {subject.task.branch}"
    return "nothing committed yet"


class ReviewTab(TextView):
    def __init__(self) -> None:
        super().__init__(title="Review", id="review")
        self.remarks: dict[int, Remark] = {}  # By line.


class MergeTab(Vertical):
    def __init__(self) -> None:
        self.facts = TextView(title="Merge", id="facts")
        self.output = TextView(title="Output", id="output")
        self.output.display = False
        super().__init__(self.facts, self.output, id="merge")

    def show_output(self, title: str, rows: list[TextRow]) -> None:
        self.output.border_title = line(title)
        if not rows and self.output.has_focus:
            self.facts.focus()
        self.output.display = bool(rows)
        self.set_class(bool(rows), "-with-output")
        if rows is self.output.rows:
            self.output.grew()
        elif rows != self.output.rows:
            self.output.show(rows, follow=True)
