"""Board's keys, and when each can act. The dialogs are imported at the first key that needs one."""

from functools import partial

from office.tasks.model import Task
from office.tasks.state import State
from panes.shared.app import PaneApp
from panes.shared.keys import key


class BoardKeys(PaneApp):
    BINDINGS = [
        key("board.open", "enter", "Open", "Open the task: its whole description, thread and runs."),
        key("board.new", "n", "New", "File a new task.", action="go_to('new')"),
        key(
            "board.answer", "a", "Answer", "Answer a question, approve, or decide about a cancelled blocker."
        ),
        key("board.tell", "t", "Tell", "Tell the agent something. This costs a run."),
        key("board.cancel", "c", "Cancel", "Cancel the task. Its branch and thread are kept."),
        key("board.work", "w", "Work", "Read and merge the change, in Work.", action="go_to('work')"),
        key("board.note", "N", "Note", "Leave a note for people. It wakes nobody."),
        key("board.edit", "e", "Edit", "Edit the title, description, blockers or verify command."),
        key("board.assign", "A", "Assign", "Give the task to an agent, to you, or to nobody."),
        key("board.take", "h", "By hand", "Take the task by hand, in its own worktree."),
        key("board.priority", "p", "Priority", "Change the priority."),
        key("board.retry", "T", "Retry", "Have the agent continue where it failed or stopped.", footer=False),
        key("board.retry_all", "ctrl+r", "Retry all", "Retry every task whose run failed.", footer=False),
        key("board.search", "s", "Search", "Search titles, descriptions and threads."),
        key("board.sync", "u", "Sync", "Fetch, and bring the base up to its upstream.", footer=False),
    ]

    @property
    def marked(self) -> Task | None:
        """The task under the cursor."""
        raise NotImplementedError

    def show_found(self, found: tuple[str, set[str]] | None) -> None:
        raise NotImplementedError

    @property
    def _target(self) -> Task:
        assert self.marked, "a key acts only once its why_not has found a task"
        return self.marked

    def why_not_open(self) -> str | None:
        return None if self.marked else "There is no task here."

    def _why_not_any(self) -> str | None:
        return self.why_offline() or self.why_not_open()

    def _why_not_unmerged(self) -> str | None:
        if reason := self._why_not_any():
            return reason
        return f"{self._target.key} is merged already." if self._target.merged else None

    why_not_note = why_not_edit = why_not_priority = _why_not_any
    why_not_assign = _why_not_unmerged

    def why_not_answer(self) -> str | None:
        if reason := self._why_not_any():
            return reason
        task = self._target
        asks = task.questions or task.approvals or task.state is State.BLOCKER_GONE
        return None if asks else f"{task.key} asks nothing of you."

    def why_not_tell(self) -> str | None:
        if reason := self._why_not_unmerged():
            return reason
        return None if self._target.agent_id else f"{self._target.key} is not with an agent. Assign it first."

    def why_not_cancel(self) -> str | None:
        if reason := self._why_not_unmerged():
            return reason
        return f"{self._target.key} is cancelled already." if self._target.status == "cancelled" else None

    def why_not_take(self) -> str | None:
        if reason := self._why_not_unmerged():
            return reason
        task = self._target
        yours = task.assignee == "me" and task.worktree and not task.closed
        return f"{task.key} is yours already." if yours else None

    def why_not_retry(self) -> str | None:
        if reason := self._why_not_any():
            return reason
        task = self._target
        if task.state is State.BLOCKER_GONE:
            return f"{task.key} needs your decision about its blocker."
        can = task.stalled or (task.held and task.state is not State.WAITING)
        return None if can else f"{task.key} has not failed or stopped."

    def why_not_retry_all(self) -> str | None:
        return self.why_offline() or (None if self._stranded() else "No task has a failed run.")

    def why_not_search(self) -> str | None:
        return self.why_offline()

    why_not_sync = why_not_search

    def _stranded(self) -> list[Task]:
        from office.tasks.actions import stranded

        return stranded(self.snapshot.tasks if self.snapshot else [])

    def action_answer(self) -> None:
        from panes.board import deciding

        deciding.decide(self, self._target)

    def action_tell(self) -> None:
        from panes.board.steering import tell

        tell(self, self._target)

    def action_cancel(self) -> None:
        from panes.board.steering import cancel

        cancel(self, self._target)

    def action_note(self) -> None:
        from panes.board.steering import note

        note(self, self._target)

    def action_edit(self) -> None:
        from panes.board.steering import edit

        edit(self, self._target)

    def action_assign(self) -> None:
        from panes.board.steering import reassign

        reassign(self, self._target)

    def action_take(self) -> None:
        from panes.board.steering import take

        take(self, self._target)

    def action_priority(self) -> None:
        from panes.board.steering import prioritise

        prioritise(self, self._target)

    def action_retry(self) -> None:
        from panes.board.steering import retry

        retry(self, self._target)

    def action_retry_all(self) -> None:
        from panes.shared.sending import retry_all

        retry_all(self, self._stranded())

    def action_sync(self) -> None:
        from office.landing.sync import sync

        work = partial(sync, self.office, self.progress)
        self.perform("Syncing", work, lambda synced: self.say("\n".join([synced.text, *synced.notes])))

    def action_search(self) -> None:
        from office.tasks.lookup import search

        def find(words: str) -> None:
            self.perform(
                "Searching", partial(search, self.office, words), lambda ids: self.show_found((words, ids))
            )

        self.ask("Search", find, message="Words from a title, a description or a thread.")
