"""What the task asked for, and the reviewer's word on whether the change does that."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from office.base.errors import OfficeError
from office.base.text import plain_line, start_of
from office.context import Office
from office.paperclip.issues import get_issue, list_comments
from office.paperclip.requests import list_interactions
from office.records.landing import AsAsked, Fit
from office.records.verbatim import exact_copies, restore
from office.tasks.model import Task
from office.tasks.own_words import is_from_office

QUESTION = """\
Also judge whether the change as a whole does what this task asks. Where the person said more later, the later
words count. Write one line that starts with "As asked:", then yes, partly or no, then one sentence that says
why. The answer no stops the merge."""
_CUT = "\n[A part is left out here. Do not hold against the change what you could not read.]\n"
_ANSWER = re.compile(r"(?im)^[^\w\n]*as asked[*_ ]*:[*_` ]*(yes|partly|no)\b[^\w`\n]*(.*)")
_WORST_FIRST: tuple[Fit, ...] = ("no", "partly", "yes")


def brief_of(office: Office, task: Task) -> str:
    """The title, the description and what the person added. Without the server, what `task` has of them."""
    description, later = task.description + _CUT * task.description_cut, list[str]()
    with suppress(OfficeError):
        typed, issue = exact_copies(office.store, task.id), get_issue(office.api, task.id)
        description = restore(issue.description or "", typed)
        for comment in list_comments(office.api, task.id):
            text = restore(comment.body, typed)
            if not comment.author_agent_id and comment.author_type != "system" and not is_from_office(text):
                later.append(f"The person wrote later:\n{text}")
        later += _answers(office, task, typed)
    return "\n\n".join(filter(None, [f"The task: {task.title}", description, *later]))


def within(brief: str, most: int) -> str:
    """Its end stays, because the latest words count most."""
    half = (most - len(_CUT)) // 2
    return brief if len(brief) <= most else brief[:half] + _CUT + brief[-half:]


def answer_in(said: str) -> AsAsked | None:
    """The worst answer in one reply, so that a line which is quoted from the change hides nothing."""
    whys = {fit.lower(): start_of(plain_line(why), 600) for fit, why in _ANSWER.findall(said)}
    return next((AsAsked(fit, whys[fit]) for fit in _WORST_FIRST if fit in whys), None)


def agreed(answers: Iterable[AsAsked | None]) -> AsAsked | None:
    """A large change is read in parts. Where their answers differ, it does the task in part."""
    worst_first = sorted(filter(None, answers), key=lambda each: _WORST_FIRST.index(each.fit))
    if len({each.fit for each in worst_first}) > 1:
        return AsAsked("partly", worst_first[0].why)
    return next(iter(worst_first), None)


def _answers(office: Office, task: Task, typed: Sequence[str]) -> Iterator[str]:
    for request in list_interactions(office.api, task.id):
        for question, said in request.answered:
            answer = ", ".join(restore(each, typed) for each in said)
            yield f"The person was asked: {question}\nThey answered: {answer}"
