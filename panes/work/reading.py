"""Work's keys for reading a change: jumps, its parts, comments, and programs in its worktree."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from textual import events

from office.base.text import counted
from panes.shared.dialogs import Choice
from panes.shared.look import MUTED, WARN, line
from panes.shared.table import Heading, Table
from panes.work.diff_rows import CODE, Remark
from panes.work.showing import Showing

if TYPE_CHECKING:
    from panes.work.subject import Subject


class Reading(Showing):
    _noted: tuple[str, str] | None = None
    _wanted_remark: Remark | None = None

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.MouseDown | events.MouseScrollDown):
            self._note_look()
        await super().on_event(event)

    def _note_look(self) -> None:
        # The pane also follows the chosen task while nobody sees it. A key shows that somebody does.
        subject = self.subject
        if subject and subject.change.commits and self.tabs.active == "change":
            look = (subject.task.id, subject.change.tip)
            if look != self._noted:
                from office.records.looked import note_look

                self._noted = look
                self.fetch("looked", partial(note_look, self.office.store, *look), lambda _: None)

    # Jumps

    def _jump(self, stops: list[int], step: int, what: str, above: int = 0) -> None:
        self.tabs.show("change")
        if not self.change_tab.view.jump(stops, step, above):
            self.say(f"There is no {what} {'below' if step > 0 else 'above'}.", MUTED)

    def action_hunk(self, step: int) -> None:
        self._jump(self.change_tab.view.diff.hunk_rows, step, "hunk", above=1)

    def action_file(self, step: int) -> None:
        self._jump(self.change_tab.view.diff.file_rows, step, "file")

    def action_remark(self, step: int) -> None:
        self._jump(self.change_tab.view.diff.remark_rows, step, "finding or comment", above=4)

    def why_not_hunk(self) -> str | None:
        return self.why_no_change() or (None if self.change_tab.view.rows else "There is no diff.")

    why_not_file = why_not_remark = why_not_hunk

    def why_not_open(self) -> str | None:
        focused = self.main_screen.focused
        if isinstance(focused, Table):
            return None if focused.current else "This list is empty."
        return None if self.review_tab.cursor in self.review_tab.remarks else "This line is of no finding."

    def action_open(self) -> None:
        from office.landing.views import Scope

        focused, commit = self.main_screen.focused, self.change_tab.commits.current
        if focused is self.task_list and self.task_list.current:
            self.choose(self.task_list.current.id)
        elif focused is self.change_tab.commits and commit:
            self.set_scope(Scope("commit", commit.sha))
        elif focused is self.review_tab:
            self._wanted_remark = self.review_tab.remarks[self.review_tab.cursor]
            self.set_scope(Scope())
            self._show_wanted_remark()
        self.tabs.show("change")
        self.main_screen.set_focus(self.change_tab.view)

    def show_subject(self, subject: "Subject") -> None:
        super().show_subject(subject)
        self._show_wanted_remark()

    def _show_wanted_remark(self) -> None:
        if self._wanted_remark and self.shown.scope.kind == "whole":
            self.change_tab.go_to_remark(self._wanted_remark)
            self._wanted_remark = None

    def on_table_moved(self, event: Table.Moved) -> None:
        if event.table is self.task_list and event.by_user and event.item:
            self.choose(event.item.id)

    # Parts of the change

    def why_not_part(self) -> str | None:
        return self.why_no_change()

    def action_part(self) -> None:
        from office.landing.views import Scope

        subject = self.shown
        change = subject.change
        choices: list[Choice[Scope] | Heading] = [Choice(Scope(), "all", "the whole change")]
        if subject.looked_before:
            choices.append(Choice(Scope("new"), "new", "what changed since you last looked"))
        if change.uncommitted:
            choices.append(
                Choice(Scope("uncommitted"), "uncommitted", counted(len(change.uncommitted), "file"))
            )
        choices += (
            Choice(Scope("commit", it.sha), line((it.sha[:7], WARN)), it.subject) for it in change.commits
        )
        self.pick("Commits", choices, self.set_scope, current=subject.scope)

    def why_not_since(self) -> str | None:
        unseen = (
            None if self.subject and self.subject.looked_before else "You looked at no earlier state of it."
        )
        return self.why_no_open_change() or unseen

    def action_since(self) -> None:
        from office.landing.views import Scope

        self.set_scope(Scope() if self.shown.scope.kind == "new" else Scope("new"))

    def why_not_uncommitted(self) -> str | None:
        return self.why_no_change() or (None if self.shown.change.uncommitted else "Nothing is uncommitted.")

    def action_uncommitted(self) -> None:
        from office.landing.views import Scope

        self.set_scope(Scope() if self.shown.scope.kind == "uncommitted" else Scope("uncommitted"))

    def go_back(self) -> None:
        if self.subject and self.subject.scope.kind != "whole":
            from office.landing.views import Scope

            self.set_scope(Scope())
        else:
            self.tabs.show("change")

    # Comments

    def why_not_comment(self) -> str | None:
        if reason := self.why_no_open_change():
            return reason
        return None if self.shown.scope.kind == "whole" else "Comments go on the whole change. Press Esc."

    def action_comment(self) -> None:
        from office.landing.send_back import set_comment

        subject, view = self.shown, self.change_tab.view
        row, file = view.current, view.file
        if row and row.remark and row.remark.line:
            number, old_side = row.remark.line, row.remark.old_side
        elif row and row.kind in CODE:
            number, old_side = row.new or row.old or 0, row.new is None
        else:
            self.say("Put the cursor on a line of code first.", WARN)
            return
        assert file
        place = (file.path, number, old_side)
        earlier = next((it.text for it in subject.comments if (it.path, it.line, it.old_side) == place), "")

        def save(words: str) -> None:
            work = partial(set_comment, self.office, subject.task, file.path, number, words, old_side)
            kept = f"Kept. {self.key_of('work.send_back')} sends your comments to the agent."
            self.perform("Saving", work, kept if words.strip() else "The comment is removed.")

        quote = "An empty comment removes it." if earlier else line((row.text.strip()[:200], MUTED))
        self.ask(
            f"Comment on {file.path}:{number}",
            save,
            message=quote,
            value=earlier,
            multiline=True,
            allow_empty=bool(earlier),
        )

    # In the worktree

    def why_not_shell(self) -> str | None:
        if reason := self.why_no_change():
            return reason
        return (
            None if self.shown.change.worktree else f"{self.shown.task.key} has no worktree on this machine."
        )

    why_not_editor = why_not_lazygit = why_not_shell

    def action_shell(self) -> None:
        from office.landing.views import shell_command

        self._run(shell_command())

    def action_lazygit(self) -> None:
        from office.landing.views import lazygit_command

        self._run(lazygit_command())

    def action_editor(self) -> None:
        from office.base.editor import editor_command

        view, worktree = self.change_tab.view, self.shown.change.worktree
        if view.file and view.current and worktree and (worktree / view.file.path).is_file():
            self._run(editor_command(f"./{view.file.path}", view.current.new or view.current.old))
        else:
            self._run(editor_command("."))

    def _run(self, argv: Sequence[str]) -> None:
        from office.landing.views import require_worktree, visitor_environment
        from panes.shared.outside import run_program

        worktree = require_worktree(self.office, self.shown.task)
        status = run_program(self, argv, worktree, visitor_environment(worktree))
        if status:
            self.say(f"It ended with exit status {status}.", WARN)
        self.performed()
