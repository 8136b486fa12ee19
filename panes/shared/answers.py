"""The dialogs for what a task asks of the person: questions, approvals, and a blocker that is gone."""

from functools import partial

from office.paperclip.models import Question
from office.tasks import actions, answers
from office.tasks.model import Task
from office.tasks.state import State
from panes.shared.app import PaneApp
from panes.shared.dialogs import Choice
from panes.shared.sending import named, send_text
from panes.shared.task_dialogs import cancel
from panes.shared.task_edits import edit
from panes.shared.theme import MUTED, lines, text


def decide(app: PaneApp, task: Task) -> None:
    if task.state is State.BLOCKER_GONE:
        _without_blocker(app, task)
    elif task.questions and (asked := task.questions[0].payload.questions):
        _answer(app, task, asked, [])
    else:
        _approve(app, task)


def _answer(app: PaneApp, task: Task, asked: tuple[Question, ...], replies: list[str]) -> None:
    question, last = asked[len(replies)], len(replies) + 1 == len(asked)
    title = f"{task.key} asks" + (f" ({len(replies) + 1} of {len(asked)})" if len(asked) > 1 else "")
    options = dict(enumerate((option.label for option in question.options if not option.free_text), 1))
    answered = f"Answered {task.key}."

    def send(reply: str) -> Task:
        app.jobs.on_screen(app.acted_on, [task])
        return answers.answer(app.office, task, [*replies, reply])

    def take(reply: str) -> None:
        if not reply:
            in_own_words()
        elif last:
            app.perform("Answering", partial(send, reply), answered)
        else:
            _answer(app, task, asked, [*replies, reply])

    def in_own_words() -> None:
        message, numbered = text(question.prompt), bool(options) and question.selection_mode == "multi"
        as_reply = str if numbered else answers.OwnWords
        if numbered:
            listed = "   ".join(f"{number} {label}" for number, label in options.items())
            message = lines([message, listed, text("Give numbers with commas between, or words.", MUTED)])
        if last:
            send_text(app, title, message, lambda typed: send(as_reply(typed)), answered)
        else:
            app.ask(title, lambda typed: take(as_reply(typed)), message=message, multiline=True)

    if not options or question.selection_mode == "multi":
        in_own_words()
    else:
        choices = [*(Choice(label, label) for label in options.values()), Choice("", "in my own words…")]
        app.pick(title, choices, take, message=question.prompt)


def _approve(app: PaneApp, task: Task) -> None:
    def approve() -> None:
        app.acted_on([task])
        app.perform("Approving", partial(answers.approve, app.office, task, True), f"Approved {task.key}.")

    def reject() -> None:
        send = partial(answers.approve, app.office, task, False)
        message = named(task, text("Say why, if you like.", MUTED))
        send_text(app, "Reject", message, send, f"Rejected {task.key}.", allow_empty=True, check=None)

    request = task.questions[0] if task.questions else task.approvals[0]
    choices = [Choice(approve, "approve", "the agent goes on"), Choice(reject, "reject", "with a reason")]
    app.pick(f"{task.key} asks", choices, lambda way: way(), message=request.prompt)


def _without_blocker(app: PaneApp, task: Task) -> None:
    def start() -> None:
        work = partial(actions.start_anyway, app.office, task)
        app.perform("Starting", work, f"{task.key} no longer waits for {gone}.")

    gone = ", ".join(blocker.key for blocker in task.blockers if blocker.dead)
    choices = [
        Choice(start, "start anyway", f"from a base without the work of {gone}"),
        Choice(lambda: edit(app, task), "edit it", "to wait for another task, say"),
        Choice(lambda: cancel(app, [task]), "cancel it too", "its thread is kept"),
    ]
    app.pick(f"{task.key} waits in vain", choices, lambda way: way(), message=named(task, task.reason))
