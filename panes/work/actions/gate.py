"""Asking the keeper for a review or a landing. Each stores a request and returns."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from office.base.errors import OfficeError
from office.tasks.state import State
from panes.shared.dialogs import Choice
from panes.shared.theme import MUTED, text
from panes.work.actions import needs

if TYPE_CHECKING:
    from office.landing.plan import MergePreview
    from office.records.requests import Outcome, Request
    from office.tasks.model import Task
    from panes.work.app import WorkPane
    from panes.work.dialogs import Approval


def ask(
    app: "WorkPane",
    store: Callable[[], Sequence["Request | Outcome"]],
    said: str,
    approving: Sequence[str] = (),
) -> None:
    def work() -> Sequence["Request | Outcome"]:
        from office.keeper import life

        asked = store()
        life.start(app.office)
        return asked

    def refused(error: OfficeError) -> None:
        app.asked.approving.difference_update(approving)
        app.fail(error)

    def stored(asked: Sequence["Request | Outcome"]) -> None:
        app.asked.approving.difference_update(approving)
        app.say(said, MUTED)
        app.asked.add(asked)

    app.asked.approving.update(approving)
    app.perform(f"Approving {', '.join(approving)}" if approving else "Asking", work, stored, refused)


def review(app: "WorkPane") -> None:
    from office.keeper.asking import ask_review

    task = app.chosen
    app.tabs.show("review")
    ask(app, lambda: [ask_review(app.office, task)], f"Reviewing {task.key}…")


def why_not_merge(app: "WorkPane") -> str | None:
    """Not while it loads: a key that is pressed twice must not approve the next change unseen."""
    if reason := needs.allowed("merge")(app) or needs.change(app):
        return reason
    return f"{app.chosen.key} is in the queue already." if app.asked.just_approved(app.chosen) else None


def merge(app: "WorkPane") -> None:
    from office.landing.plan import plan_merge
    from panes.work.dialogs import MergeDialog
    from panes.work.render import with_keys

    task = app.chosen

    def approved(approvals: list["Approval"]) -> None:
        approve(app, approvals)
        _move_on(app, task)

    def offer(plan: "MergePreview") -> None:
        if plan.refusal:
            raise with_keys(plan.refusal, task, app.key_of)
        app.open_dialog(MergeDialog(plan, task.overlaps), approved)

    if not app.shown.plan.refusal:
        offer(app.shown.plan)  # At once, so that a `y` typed ahead finds the dialog.
    else:  # What was in the way may just have gone.
        app.perform("Looking", partial(plan_merge, app.office, task), offer)


def approve(app: "WorkPane", approvals: list["Approval"]) -> None:
    from office.keeper import asking

    keys = [key for key, _ in approvals]
    said = f"{', '.join(keys)} {'is' if len(keys) == 1 else 'are'} in the queue."
    ask(app, partial(asking.approve, app.office, approvals), said, keys)


def _move_on(app: "WorkPane", approved: "Task") -> None:
    """To the next change that is ready. With none, to where this one can be seen landing."""
    others = [task for task in _ready(app) if task.id != approved.id]
    if others:
        app.choose(next((task for task in others if task.number > approved.number), others[0]).id)
    else:
        app.tabs.show("merge")


def _ready(app: "WorkPane") -> list["Task"]:
    return [task for task in _mergeable(app) if task.state is State.READY]


def _mergeable(app: "WorkPane") -> list["Task"]:
    from office.status.actions import why_not

    tasks = app.snapshot.needs_you if app.snapshot else []
    found = (task for task in tasks if not why_not(task, "merge") and not app.asked.just_approved(task))
    return sorted(found, key=lambda task: task.number)


def why_not_merge_several(app: "WorkPane") -> str | None:
    return app.why_offline() or (None if _mergeable(app) else "No change is ready to merge.")


def merge_several(app: "WorkPane") -> None:
    from panes.shared.approval import ApprovalDialog, Offer, offer_of

    tasks = sorted(_mergeable(app), key=lambda task: task.state is not State.READY)

    def approved(offers: list[Offer]) -> None:
        approve(app, [offer.wish for offer in offers])
        app.tabs.show("merge")

    def show(offers: list[Offer]) -> None:
        ready = [offer for offer in offers if offer.task.state is State.READY and not offer.plan.refusal]
        app.open_dialog(ApprovalDialog(offers, ready), approved)

    app.perform("Looking", lambda: [offer_of(app.office, task) for task in tasks], show)


def why_not_withdraw(app: "WorkPane") -> str | None:
    if reason := app.why_no_task():
        return reason
    task = app.chosen
    asked = task.place or app.asked.waits_for(task) or (app.data and app.data.facts.requests)
    return None if asked else f"Nothing was asked for {task.key}, and it is not in the queue."


def withdraw(app: "WorkPane", attempt: "Task | None" = None) -> None:
    from office.keeper.asking import withdraw_all

    task = attempt or app.chosen

    def done(withdrawn: list["Request"]) -> None:
        app.asked.forget(withdrawn)
        if any(request.kind == "land" for request in withdrawn):
            app.say(f"{task.key} is taken out of the queue; nothing landed.")
        elif withdrawn:
            app.say(f"The {withdrawn[0].kind} of {task.key} is cancelled.")
        else:
            app.say(f"Too late: {task.key} is landing, or is done already.", MUTED)

    app.perform("Withdrawing", partial(withdraw_all, app.office, task.id), done)


def toggle_reviews_ahead(app: "WorkPane") -> None:
    from office.config.project import set_value
    from office.keeper import life

    def switch(ahead: str, said: str) -> None:
        def work() -> None:
            set_value(app.office.folder, "gate.ahead", ahead)
            life.start(app.office)

        app.perform("Saving", work, said)

    if app.office.config.gate.ahead == "review":
        switch("check", "Finished changes are checked ahead, and no longer reviewed.")
        return
    app.confirm(
        "Review every change ahead?",
        "Each finished change is then reviewed as soon as it has passed its check, those that wait now too. "
        "That costs tokens, also for a change that you never merge.",
        partial(switch, "review", "Finished changes are checked and reviewed ahead."),
    )


def why_not_undo(app: "WorkPane") -> str | None:
    if reason := needs.allowed("undo")(app) or needs.change(app):
        return reason
    if app.shown.change.receipt or app.chosen.state is State.BYPASSED:
        return None
    return f"{app.chosen.key} has new commits since it was merged."


def _decide_on_bypass(app: "WorkPane", task: "Task") -> None:
    from office.landing import undo

    def act(put_back: bool) -> None:
        if put_back:
            work = partial(undo.undo, app.office, task.key, app.progress)
            app.perform(f"Undoing {task.key}", work, lambda undone: app.say(undo.undone_words(undone)))
        else:
            app.perform("Saving", partial(undo.keep_bypass, app.office, task), lambda told: app.say(told[0]))

    choices = [
        Choice(True, "Put the base back", "the work stays on its branch"),
        Choice(False, "Keep it as it is", "it counts as merged, unchecked"),
    ]
    app.pick(f"{task.key} bypassed the gate", choices, act, message=text(task.reason))


def undo(app: "WorkPane") -> None:
    from office.landing import undo

    if app.chosen.state is State.BYPASSED:
        _decide_on_bypass(app, app.chosen)
        return
    receipt = app.shown.change.receipt
    assert receipt

    def take_back() -> None:
        work = partial(undo.undo, app.office, receipt.key, app.progress)
        app.perform(f"Undoing {receipt.key}", work, lambda undone: app.say(undo.undone_words(undone)))

    def offer(method: str) -> None:
        how = {
            "moved": f"{receipt.base} moves back from {receipt.commit[:12]} to {receipt.before[:12]}.",
            "reverted": f"A new commit on {receipt.base} reverts {receipt.commit[:12]}.",
        }[method]
        message = f"{how}\nThe task gets its branch and worktree again."
        app.confirm(f"Undo {receipt.key}?", message, take_back, danger=True)

    app.perform("Looking", partial(undo.undo_method, app.office, receipt), offer)
