"""Every key of Work, once: what it does, why it may not, and in which state the footer names it."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from textual.binding import Binding

from office.tasks.state import State
from panes.shared import task_actions
from panes.shared.app import PaneApp
from panes.shared.keys import action
from panes.work.actions import by_hand, display, feedback, gate, navigation, needs, worktree

if TYPE_CHECKING:
    from panes.work.app import WorkPane


def _while(*states: State) -> Callable[[PaneApp], bool]:
    return lambda app: app.chosen_task is not None and app.chosen_task.state in states


def _on_tab(app: "WorkPane", name: str) -> bool:
    return app.tabs.active == name


def _in_diff(app: "WorkPane") -> bool:
    return _on_tab(app, "change")


def _reading(app: "WorkPane") -> bool:
    return _in_diff(app) and _AWAITS_A_VERDICT(app)


def _wants_review(app: "WorkPane") -> bool:
    unread = app.data is not None and app.data.plan.review.wants_reading
    return app.tabs.active == "review" or (unread and _AWAITS_A_VERDICT(app))


def _wants_sending(app: "WorkPane") -> bool:
    facts = app.data.facts if app.data else None
    said = facts and (facts.remarks.unsent or facts.remarks.findings)
    from_github = facts and facts.feedback and _while(State.PULL_REQUEST_DUE)(app)
    return bool(said or from_github) or _FAILED_THE_GATE(app)


def _jump(name: str, keys: str, label: str, tooltip: str, to: navigation.Stop, step: int) -> Binding:
    does = partial(navigation.jump, to=to, step=step)
    return action(f"work.{name}", keys, label, tooltip, does, why_not=needs.diff, footer=False)


def _part(
    name: str, keys: str, label: str, tooltip: str, kind: navigation.Part, why_not: needs.WhyNot
) -> Binding:
    does = partial(navigation.toggle_part, kind=kind)
    return action(f"work.{name}", keys, label, tooltip, does, why_not=why_not, footer=False)


_AWAITS_A_VERDICT = _while(State.READY, State.NOT_CHECKED, State.CHECKING, State.UNDONE, State.WAITING)
_FAILED_THE_GATE = _while(State.CHECK_FAILED, State.CONFLICTS, State.REVIEW_BLOCKS, State.UNCOMMITTED)

DECIDING = [
    action(
        "work.merge",
        "m",
        "Merge",
        "Approve this commit, and go on to the next change that is ready.",
        gate.merge,
        why_not=gate.why_not_merge,
        footer=_AWAITS_A_VERDICT,
    ),
    action(
        "work.commit",
        "C",
        "Commit",
        "Commit the uncommitted files.",
        worktree.commit,
        why_not=worktree.why_not_commit,
    ),
    action(
        "work.send_back",
        "b",
        "Send back",
        "Send conflicts, a failed check, findings and comments to the agent.",
        feedback.send_back,
        why_not=lambda app: needs.allowed("send-back")(app) or needs.change(app),
        footer=_wants_sending,
    ),
    action(
        "work.resolve",
        "E",
        "Resolve",
        "Resolve its conflicts in your editor, or carry on with that.",
        by_hand.resolve,
        why_not=by_hand.why_not_resolve,
    ),
    action(
        "work.output",
        "o",
        "Output",
        "Show what its check printed, at the first failure.",
        display.show_output,
        why_not=display.why_not_show_output,
        footer=lambda app: _in_diff(app) and _while(State.CHECK_FAILED, State.CHECKING, State.LANDING)(app),
    ),
    task_actions.CHECK.key("work", "a", footer=_while(State.CHECK_FAILED, State.NOT_CHECKED)),
    action(
        "work.review",
        "v",
        "Review",
        "Have the change reviewed. This costs tokens.",
        gate.review,
        why_not=needs.allowed("review"),
        footer=_wants_review,
    ),
    action(
        "work.override",
        "O",
        "Override",
        "Let it land in spite of its review, with a reason.",
        feedback.override,
        why_not=feedback.why_not_override,
    ),
    action(
        "work.accept",
        "A",
        "Accept",
        "Accept a verify command or a review from another machine.",
        feedback.accept,
        why_not=feedback.why_not_accept,
    ),
    action(
        "work.cancel",
        "x",
        "Withdraw",
        "Take it out of the queue, or cancel the check or review that was asked for.",
        gate.withdraw,
        why_not=gate.why_not_withdraw,
    ),
    action(
        "work.undo",
        "u",
        "Undo",
        "Take the landing back, after saying how.",
        gate.undo,
        why_not=gate.why_not_undo,
    ),
    action(
        "work.queue",
        "M",
        "Merge several",
        "Approve several changes.",
        gate.merge_several,
        why_not=gate.why_not_merge_several,
        footer=partial(_on_tab, name="merge"),
    ),
    task_actions.RETRY.key("work", footer=lambda app: bool(app.chosen_task and app.chosen_task.stranded)),
    task_actions.CLOSE.key("work", "Z", footer=_while(State.NOTHING_COMMITTED)),
    task_actions.LAND.key("work", "I", footer=False),
    action(
        "work.ahead",
        "H",
        "Review ahead",
        "Review every finished change ahead, which costs tokens, or only check it.",
        gate.toggle_reviews_ahead,
        why_not=PaneApp.why_offline,
        footer=partial(_on_tab, name="review"),
    ),
]
READING = [
    action(
        "work.comment",
        "c",
        "Comment",
        "Comment on this line or the selected ones, or edit your comment.",
        feedback.comment,
        why_not=feedback.why_not_comment,
        offered=_in_diff,
        footer=_reading,
    ),
    action(
        "work.select",
        "V",
        "Select",
        "Begin a range of lines to comment on, or drop it.",
        feedback.select,
        why_not=feedback.why_not_comment,
        offered=_in_diff,
        footer=False,
    ),
    action(
        "work.viewed",
        "space",
        "Viewed",
        "Mark this file as viewed and go to the next, or open it again.",
        display.mark_viewed,
        why_not=display.why_not_mark_viewed,
        offered=_in_diff,
        footer=_reading,
    ),
    action(
        "work.open",
        "enter",
        "Show",
        "Show this finding, file, commit or task in the diff.",
        navigation.open_item,
        why_not=navigation.why_not_open,
        offered=navigation.can_open,
    ),
    action(
        "work.task",
        "t",
        "Task",
        "Choose another task.",
        navigation.choose_task,
        why_not=navigation.why_not_choose_task,
        footer=lambda app: not _reading(app),
    ),
    action(
        "work.files",
        "ctrl+f",
        "Files",
        "List the files, and go to one.",
        navigation.choose_file,
        why_not=needs.diff,
        footer=False,
    ),
    _jump("next_hunk", "right_square_bracket", "Hunk", "Go to the next hunk.", "hunk", 1),
    _jump("previous_hunk", "left_square_bracket", "Previous hunk", "Go to the hunk before.", "hunk", -1),
    _jump("next_file", "right_curly_bracket,J", "File", "Go to the next file.", "file", 1),
    _jump("previous_file", "left_curly_bracket,K", "Previous file", "Go to the file before.", "file", -1),
    _jump("next_remark", "f", "Finding", "Go to the next finding or comment.", "remark", 1),
    _jump("previous_remark", "F", "Previous finding", "Go to the one before.", "remark", -1),
    action(
        "work.lead",
        "i",
        "Whole text",
        "Show all of the description and the agent's words, or only their start.",
        display.toggle_lead,
        why_not=needs.change,
        footer=False,
    ),
    action(
        "work.more_context",
        "plus,equals_sign",
        "More context",
        "Show more lines around each change.",
        partial(display.change_context, step=1),
        why_not=needs.diff,
        offered=_in_diff,
        footer=False,
    ),
    action(
        "work.less_context",
        "minus",
        "Less context",
        "Show fewer.",
        partial(display.change_context, step=-1),
        why_not=needs.diff,
        offered=_in_diff,
        footer=False,
    ),
    action(
        "work.side_by_side",
        "vertical_line",
        "Side by side",
        "Show old and new side by side, or one above the other.",
        display.toggle_side_by_side,
        why_not=needs.diff,
        offered=_in_diff,
        footer=False,
    ),
    action(
        "work.part",
        "d",
        "Commits",
        "Show the diff of one commit, or of another part.",
        navigation.choose_part,
        why_not=needs.change,
        offered=_in_diff,
        footer=False,
    ),
    _part("since", "l", "Since", "Show what changed since you last looked.", "new", navigation.why_not_since),
    _part(
        "uncommitted",
        "w",
        "Uncommitted",
        "Show what is in no commit.",
        "uncommitted",
        needs.uncommitted_files,
    ),
    _part(
        "conflicts", "X", "Conflicts", "Show where it conflicts with the base.", "conflicts", needs.conflicts
    ),
]
IN_THE_WORKTREE = [
    action(
        "work.try",
        "p",
        "Try it",
        "Start the project's `run` command in the worktree, on its own port.",
        by_hand.start_preview,
        why_not=needs.worktree,
        footer=lambda app: _reading(app) and bool(app.office.config.run) and not needs.tried(app),
    ),
    action(
        "work.stop_trying",
        "P",
        "Stop it",
        "Stop that, or list what else runs.",
        by_hand.stop_preview,
        why_not=by_hand.why_not_stop_preview,
        footer=needs.tried,
    ),
    action(
        "work.shell",
        "s",
        "Shell",
        "Open a shell in the worktree.",
        worktree.shell,
        why_not=needs.worktree,
        footer=_while(State.BY_HAND, State.CHECK_FAILED, State.UNCOMMITTED),
    ),
    action(
        "work.editor",
        "e",
        "Editor",
        "Open this line in your editor.",
        worktree.editor,
        why_not=needs.worktree,
        footer=_while(State.BY_HAND),
    ),
    action(
        "work.lazygit",
        "L",
        "lazygit",
        "Open lazygit in the worktree.",
        worktree.lazygit,
        why_not=needs.worktree,
        footer=False,
    ),
    action(
        "work.discard",
        "D",
        "Discard",
        "Remove the worktree, after naming what is lost.",
        worktree.discard,
        why_not=worktree.why_not_discard,
        footer=_while(State.GONE),
    ),
]
