"""A person's word on a change: comments, sending it back, and what counts in place of a review."""

from functools import partial
from typing import TYPE_CHECKING

from panes.shared.dialogs import Choice
from panes.shared.look import MUTED, WARN, line, text
from panes.work.actions import needs
from panes.work.diff_rows import CODE

if TYPE_CHECKING:
    from panes.work.app import WorkPane

_SENT_CHARACTERS = 4000


def why_not_comment(app: "WorkPane") -> str | None:
    if reason := needs.open_change(app):
        return reason
    return None if app.shown.scope.kind == "whole" else "Comments go on the whole change. Press Esc."


def comment(app: "WorkPane") -> None:
    from office.landing.send_back import set_comment

    data, view = app.shown, app.change_tab.view
    row, file = view.current, view.file
    if row and row.remark and row.remark.line:
        number, old_side = row.remark.line, row.remark.old_side
    elif row and row.kind in CODE:
        number, old_side = row.new or row.old or 0, row.new is None
    else:
        app.say("Put the cursor on a line of code first.", WARN)
        return
    assert file
    place = (file.path, number, old_side)
    earlier = next((it.text for it in data.comments if (it.path, it.line, it.old_side) == place), "")

    def save(words: str) -> None:
        work = partial(set_comment, app.office, data.task, file.path, number, words, old_side)
        kept = f"Kept. {app.key_of('work.send_back')} sends your comments to the agent."
        app.perform("Saving", work, kept if words.strip() else "The comment is removed.")

    app.ask(
        f"Comment on {file.path}:{number}",
        save,
        message="An empty comment removes it." if earlier else line((row.text.strip()[:200], MUTED)),
        value=earlier,
        multiline=True,
        allow_empty=bool(earlier),
    )


def send_back(app: "WorkPane") -> None:
    from office.landing import send_back
    from panes.shared.sending import send_text

    task = app.chosen

    def offer(found: str) -> None:
        send_text(
            app,
            f"Send {task.key} back to {task.assignee}" + ": add your own words, if any" * bool(found),
            text(found[:_SENT_CHARACTERS], MUTED) if found else "Say what should change.",
            partial(send_back.send_back, app.office, task),
            f"{task.key} is sent back to {task.assignee}.",
            allow_empty=bool(found),
            check=None,
        )

    app.perform("Gathering", partial(send_back.compose, app.office, task), offer)


def why_not_override(app: "WorkPane") -> str | None:
    reason = app.why_offline() or needs.open_change(app)
    return reason or (None if app.shown.plan.review.blocks else "No review blocks this change.")


def override(app: "WorkPane") -> None:
    from office.gate import review

    data = app.shown

    def record(reason: str) -> None:
        work = partial(review.override, app.office, data.task, reason, data.change)
        app.perform("Recording", work, f"Overridden. {app.key_of('work.merge')} merges {data.task.key}.")

    why = f"{data.plan.review.text}\nWhy may it land as it is? The reason goes on the receipt."
    app.ask(f"Override the review of {data.task.key}", record, message=why)


def why_not_accept(app: "WorkPane") -> str | None:
    task = app.chosen_task
    waiting = task and (task.unconfirmed_verify or task.unconfirmed_review)
    return app.why_no_task() or (None if waiting else "Nothing from another machine waits for your word.")


def accept(app: "WorkPane") -> None:
    from office.gate.review import summary
    from office.tasks.sharing import confirm

    task = app.chosen
    said, choices = [], [Choice(True, "accept", "let it count on this machine")]
    if task.unconfirmed_review:
        said.append(f"review: {summary(task.unconfirmed_review)}")
    if task.unconfirmed_verify:
        said.append(f"verify command, which the gate would run here:\n{task.unconfirmed_verify}")
        choices.append(Choice(False, "without verify", "leave the command out"))

    def record(with_verify: bool) -> None:
        app.perform("Recording", partial(confirm, app.office, task, with_verify), "Recorded.")

    app.pick(f"From another machine, for {task.key}", choices, record, message="\n".join(said))
