"""Every key of Work, once: its name, what it does, why it may not, and where it applies."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from textual.binding import Binding

from panes.shared.keys import key
from panes.work.actions import feedback, gate, navigation, needs, worktree

if TYPE_CHECKING:
    from panes.work.app import WorkPane


@dataclass(frozen=True)
class Action:
    binding: Binding
    run: Callable[["WorkPane"], object]
    why_not: needs.WhyNot
    applies: Callable[["WorkPane"], bool] = lambda _: True


def _in_diff(app: "WorkPane") -> bool:
    return app.tabs.active == "change"


def _jump(name: str, keys: str, label: str, tooltip: str, to: navigation.Stop, step: int) -> Action:
    run = partial(navigation.jump, to=to, step=step)
    return Action(key(name, keys, label, tooltip, footer=False), run, needs.diff)


ACTIONS = [
    Action(
        key("work.merge", "m", "Merge", "Approve this commit, and go on to the next change that is ready."),
        gate.merge,
        needs.allowed("merge"),
    ),
    Action(
        key("work.review", "v", "Review", "Have the change reviewed."), gate.review, needs.allowed("review")
    ),
    Action(
        key("work.send_back", "b", "Send back", "Send conflicts, findings and comments to the agent."),
        feedback.send_back,
        needs.allowed("send-back"),
    ),
    Action(
        key(
            "work.cancel",
            "x",
            "Withdraw",
            "Take it out of the queue, or cancel the check or review that was asked for.",
        ),
        gate.withdraw,
        gate.why_not_withdraw,
    ),
    Action(
        key("work.comment", "c", "Comment", "Comment on this line, or edit your comment."),
        feedback.comment,
        feedback.why_not_comment,
        _in_diff,
    ),
    Action(
        key("work.open", "enter", "Show", "Show this finding, file, commit or task in the diff."),
        navigation.open_item,
        navigation.why_not_open,
        navigation.can_open,
    ),
    Action(
        key("work.task", "t", "Task", "Choose another task."),
        navigation.choose_task,
        navigation.why_not_choose_task,
    ),
    Action(
        key("work.queue", "M", "Merge several", "Approve several changes."),
        gate.merge_several,
        gate.why_not_merge_several,
    ),
    Action(
        key("work.check", "a", "Check again", "Run the check again, on the base as it is now."),
        gate.check,
        needs.allowed("check"),
    ),
    Action(key("work.undo", "u", "Undo", "Take the landing back."), gate.undo, gate.why_not_undo),
    Action(
        key(
            "work.by_itself",
            "I",
            "Land by itself",
            "Let this task land by itself once it has passed, or no longer.",
            footer=False,
        ),
        gate.toggle_landing_by_itself,
        needs.open_change,
    ),
    Action(
        key(
            "work.ahead",
            "H",
            "Review ahead",
            "Review every finished change ahead, which costs tokens, or only check it.",
            footer=False,
        ),
        gate.toggle_reviews_ahead,
        lambda app: app.why_offline(),
    ),
    _jump("work.next_hunk", "right_square_bracket", "Hunk", "Go to the next hunk.", to="hunk", step=1),
    _jump(
        "work.previous_hunk",
        "left_square_bracket",
        "Previous hunk",
        "Go to the hunk before.",
        to="hunk",
        step=-1,
    ),
    _jump("work.next_file", "right_curly_bracket,J", "File", "Go to the next file.", to="file", step=1),
    _jump(
        "work.previous_file",
        "left_curly_bracket,K",
        "Previous file",
        "Go to the file before.",
        to="file",
        step=-1,
    ),
    _jump("work.next_remark", "f", "Finding", "Go to the next finding or comment.", to="remark", step=1),
    _jump("work.previous_remark", "F", "Previous finding", "Go to the one before.", to="remark", step=-1),
    Action(
        key("work.part", "d", "Commits", "Show the diff of one commit, or of another part."),
        navigation.choose_part,
        needs.change,
        _in_diff,
    ),
    Action(
        key("work.since", "l", "Since", "Show what changed since you last looked.", footer=False),
        partial(navigation.toggle_part, kind="new"),
        navigation.why_not_since,
    ),
    Action(
        key("work.uncommitted", "w", "Uncommitted", "Show what is in no commit.", footer=False),
        partial(navigation.toggle_part, kind="uncommitted"),
        needs.uncommitted_files,
    ),
    Action(
        key("work.commit", "C", "Commit", "Commit the uncommitted files.", footer=False),
        worktree.commit,
        worktree.why_not_commit,
    ),
    Action(
        key(
            "work.override",
            "O",
            "Override",
            "Let it land in spite of its review, with a reason.",
            footer=False,
        ),
        feedback.override,
        feedback.why_not_override,
    ),
    Action(
        key(
            "work.accept",
            "A",
            "Accept",
            "Accept a verify command or a review from another machine.",
            footer=False,
        ),
        feedback.accept,
        feedback.why_not_accept,
    ),
    Action(key("work.shell", "s", "Shell", "Open a shell in the worktree."), worktree.shell, needs.worktree),
    Action(
        key("work.editor", "e", "Editor", "Open this line in your editor."), worktree.editor, needs.worktree
    ),
    Action(
        key("work.lazygit", "L", "lazygit", "Open lazygit in the worktree.", footer=False),
        worktree.lazygit,
        needs.worktree,
    ),
    Action(
        key("work.discard", "D", "Discard", "Remove the worktree, after naming what is lost.", footer=False),
        worktree.discard,
        worktree.why_not_discard,
    ),
]
BY_NAME = {action.binding.action: action for action in ACTIONS}
