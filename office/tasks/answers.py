"""Answering what an agent asked. Each answer starts a run."""

from collections.abc import Sequence

from office.base.errors import OfficeError
from office.context import Office
from office.paperclip import requests
from office.paperclip.models import Question
from office.tasks import texts
from office.tasks.actions import count_rounds_anew, once_woken, require_agent_can_run
from office.tasks.lookup import get_task
from office.tasks.model import Task

_YES = ("yes", "y", "ok", "approve", "accept")
_NO = ("no", "n", "reject", "decline")


class OwnWords(str):
    """A reply that is no option, even if it reads like the number of one."""


def answer(office: Office, task: Task, replies: Sequence[str]) -> Task:
    """One reply per open question: an option's label or number, or free text. Else `yes` or `no`."""
    task = _still_asking(office, task)
    replies = [type(reply)(texts.checked_message(reply)) for reply in replies]
    asked = task.questions[0].payload.questions if task.questions else ()
    if not asked:
        word, _, note = " ".join(replies).strip().partition(" ")
        if word.casefold().rstrip(",.:") not in _YES + _NO and (task.questions or task.approvals):
            raise OfficeError(
                "bad-input", f"{task.key} asks for a yes or a no.", "Start the answer with one."
            )
        return approve(office, task, word.casefold().rstrip(",.:") in _YES, note.strip())
    if len(replies) != len(asked):
        listed = " ".join(f"({at}) {question.prompt}" for at, question in enumerate(asked, 1))
        raise OfficeError("bad-input", f"{task.key} asks: {listed}", "Give one answer for each question.")
    require_agent_can_run(office, task)
    for reply in replies:
        texts.remember_exact(office, task.id, str(reply))
    choices = [_choice(question, reply) for question, reply in zip(asked, replies, strict=True)]
    requests.answer_questions(office.api, task.id, task.questions[0].id, choices)
    count_rounds_anew(office, task.id)
    return once_woken(office, task)


def approve(office: Office, task: Task, agreed: bool, note: str = "") -> Task:
    """Decide the task's open confirmation or approval."""
    task = _still_asking(office, task)
    note = texts.checked_text(note, "message")
    confirmations = [question for question in task.questions if not question.payload.questions]
    if not confirmations and not task.approvals:
        fix = "Use `office task tell` to say something to its agent."
        raise OfficeError("nothing-to-answer", f"{task.key} has nothing to answer or approve.", fix)
    if agreed and task.agent_id:
        require_agent_can_run(office, task)
    if confirmations:
        texts.remember_exact(office, task.id, note)
        requests.decide_confirmation(office.api, task.id, confirmations[0].id, agreed, note)
    else:
        requests.decide_approval(office.api, task.approvals[0].id, agreed, note)
    count_rounds_anew(office, task.id)
    return once_woken(office, task) if agreed and task.agent_id else get_task(office, task.id)


def _still_asking(office: Office, shown: Task) -> Task:
    """The task as it is now. An answer must not go to a request that the person has not seen."""
    task = get_task(office, shown.id)
    if _first_request(task) not in (None, _first_request(shown)):
        raise OfficeError("changed", f"{task.key} now asks something else.", "Read it again, then answer.")
    return task


def _first_request(task: Task) -> str | None:
    if task.questions:
        return task.questions[0].id
    return task.approvals[0].id if task.approvals else None


def _choice(question: Question, reply: str) -> requests.Choice:
    by_word = {option.id.casefold(): option.id for option in question.choices}
    by_word |= {str(at): option.id for at, option in enumerate(question.choices, 1)}
    by_word |= {option.label.casefold(): option.id for option in question.choices}
    words = reply.split(",") if question.selection_mode == "multi" else [reply]
    picked = [by_word.get(word.strip().casefold()) for word in words]
    if None in picked or isinstance(reply, OwnWords):
        return requests.Choice(question.id, [], str(reply))
    return requests.Choice(question.id, list(filter(None, picked)))
