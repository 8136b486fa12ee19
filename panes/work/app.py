"""The Work pane: its keys, and the tab on which each applies."""

from panes.shared.keys import key
from panes.shared.table import Table
from panes.work.merging import Merging
from panes.work.reading import Reading

_ONLY_ON = {"comment": "change", "hunk": "change", "file": "change", "part": "change"}


class WorkPane(Reading, Merging):
    HEADING = "Work"
    CSS_PATH = "work.tcss"
    BINDINGS = [
        key("work.cancel", "x", "Cancel", "Cancel the merge or the review that is running."),
        key("work.review", "v", "Review", "Review the change."),
        key("work.merge", "m", "Merge", "Rebase, check, review and land the change."),
        key("work.send_back", "b", "Send back", "Send conflicts, findings and comments to the agent."),
        key("work.comment", "c", "Comment", "Comment on this line, or edit your comment."),
        key("work.open", "enter", "Show", "Show this finding, file, commit or task in the diff."),
        key("work.task", "t", "Task", "Choose another task."),
        key("work.queue", "M", "Queue", "Merge several changes, one after the other."),
        key("work.next_hunk", "right_square_bracket", "Hunk", "Go to the next hunk.", action="hunk(1)"),
        key(
            "work.previous_hunk",
            "left_square_bracket",
            "Previous hunk",
            "Go to the hunk before.",
            action="hunk(-1)",
            footer=False,
        ),
        key("work.next_file", "right_curly_bracket,J", "File", "Go to the next file.", action="file(1)"),
        key(
            "work.previous_file",
            "left_curly_bracket,K",
            "Previous file",
            "Go to the file before.",
            action="file(-1)",
            footer=False,
        ),
        key(
            "work.next_remark",
            "f",
            "Finding",
            "Go to the next finding or comment.",
            action="remark(1)",
            footer=False,
        ),
        key(
            "work.previous_remark",
            "F",
            "Previous finding",
            "Go to the one before.",
            action="remark(-1)",
            footer=False,
        ),
        key("work.part", "d", "Commits", "Show the diff of one commit, or of another part."),
        key("work.since", "l", "Since", "Show what changed since you last looked.", footer=False),
        key("work.uncommitted", "w", "Uncommitted", "Show what is in no commit.", footer=False),
        key("work.commit", "C", "Commit", "Commit the uncommitted files.", footer=False),
        key(
            "work.override",
            "O",
            "Override",
            "Let it land in spite of its review, with a reason.",
            footer=False,
        ),
        key("work.undo", "u", "Undo", "Take the landing back."),
        key(
            "work.accept",
            "A",
            "Accept",
            "Accept a verify command or a review from another machine.",
            footer=False,
        ),
        key("work.shell", "s", "Shell", "Open a shell in the worktree."),
        key("work.editor", "e", "Editor", "Open this line in your editor."),
        key("work.lazygit", "L", "lazygit", "Open lazygit in the worktree.", footer=False),
        key("work.discard", "D", "Discard", "Remove the worktree, after naming what is lost.", footer=False),
    ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in _ONLY_ON:
            return self.tabs.active == _ONLY_ON[action]
        if action == "open":
            return self.tabs.active == "review" or isinstance(self.main_screen.focused, Table)
        if action == "cancel":
            return self.merging or bool(self.reviewing)
        return super().check_action(action, parameters)
