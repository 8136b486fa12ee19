"""A person's word on a change: comments, sending it back, and what counts in place of a review."""

from functools import partial
from typing import TYPE_CHECKING

from office.base.text import start_of
from panes.shared.dialogs import Choice
from panes.shared.theme import MUTED, WARN, line
from panes.work.actions import needs
from panes.work.diff_rows import CODE

if TYPE_CHECKING:
    from panes.work.app import WorkPane


def why_not_comment(app: "WorkPane") -> str | None:
    reason = needs.open_change(app) or needs.diff(app)
    return reason or (None if app.shown.scope.kind == "new" else needs.whole_change(app))


def select(app: "WorkPane") -> None:
    view = app.change_tab.view
    view.select_from(view.cursor if view.anchor_row is None else None)
    if view.anchor_row is not None:
        app.say(f"Move to the other end, then press {app.key_of('work.comment')}.", MUTED)


def comment(app: "WorkPane") -> None:
    from office.landing.remarks import set_comment

    data, view = app.shown, app.change_tab.view
    row, file = view.current, view.file
    code = [each for each in (view.rows[at] for at in view.selected) if each.kind in CODE]
    if row and row.remark and row.remark.line and not code:
        first, last, old_side = row.remark.first, row.remark.line, row.remark.old_side
    elif code and row and {each.file for each in code} == {row.file}:
        old_side = not any(each.new for each in code)
        numbers = [number for each in code if (number := each.old if old_side else each.new)]
        first, last = min(numbers) if len(set(numbers)) > 1 else 0, max(numbers)
    else:
        app.say("Select lines of one file." if code else "Put the cursor on a line of code first.", WARN)
        return
    if old_side and (reason := needs.whole_change(app)):
        app.say(reason, WARN)
        return
    assert file and row
    there = (
        it
        for it in data.facts.remarks.unsent
        if (it.path, it.line, it.old_side) == (file.path, last, old_side)
    )
    earlier = next(there, None)
    first = earlier.first if earlier and view.anchor_row is None else first

    def save(words: str) -> None:
        view.select_from(None)
        work = partial(set_comment, app.office, data.task, file.path, last, words, old_side, first)
        kept = f"Kept. {app.key_of('work.send_back')} sends your comments to the agent."
        app.perform("Saving", work, kept if words.strip() else "The comment is removed.")

    app.ask(
        f"Comment on {file.path}:{f'{first}-' if first else ''}{last}",
        save,
        message="An empty comment removes it."
        if earlier
        else line((start_of((code or [row])[0].text.strip(), 200), MUTED)),
        value=earlier.text if earlier else "",
        multiline=True,
        allow_empty=bool(earlier),
    )


def send_back(app: "WorkPane") -> None:
    from office.landing import send_back
    from panes.shared.sending import send_text
    from panes.work.render import to_be_sent

    task, data = app.chosen, app.shown

    def gather() -> tuple[str, list[str]]:
        """Comments by people without write access never ride along: they go when nothing else is left."""
        held = [each.id for each in data.facts.feedback if each.kind == "comment" and each.held]
        if (found := send_back.compose(app.office, task)) or not held:
            return found, []
        return send_back.compose(app.office, task, also=held), held

    def offer(gathered: tuple[str, list[str]]) -> None:
        found, also = gathered
        send_text(
            app,
            f"Send {task.key} back to {task.assignee}" + (": add your own words, if any" if found else ""),
            to_be_sent(data, also) if found else "Say what should change. This costs a run.",
            partial(send_back.send_back, app.office, task, also=also),
            f"{task.key} is sent back to {task.assignee}.",
            allow_empty=bool(found),
            check=None,
        )

    app.perform("Gathering", gather, offer)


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
    from office.gate.review_reading import summary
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
