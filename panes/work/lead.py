"""What stands above the diff: what was asked for, what the agent said of it, and how its check went."""

import re
from typing import TYPE_CHECKING, NamedTuple

from office.context import Office
from office.landing.plan import MergePreview, result_words
from office.tasks.model import Task
from office.tasks.state import State
from panes.shared.lines import TextRow, labelled
from panes.shared.theme import BAD, GOOD, MUTED
from panes.work.check_output import Output, gist

if TYPE_CHECKING:
    from panes.work.data import View

_TITLE_IN_HEADER = 36  # A longer one may be cut there.
_LINE = 62  # Characters that count as one line.


class Words(NamedTuple):
    """From the server, so they come after the diff."""

    description: str
    closing: str = ""
    problem: str = ""


def load_words(office: Office, task: Task) -> Words:
    from office.status.detail import load_detail

    detail = load_detail(office, task.id)
    said = [message.text for message in detail.thread if message.kind == "agent"]
    return Words(detail.task.description, said[-1] if said else "")


def lead_rows(task: Task, plan: MergePreview, output: Output, view: "View") -> list[TextRow]:
    words, most = view.words, view.lead_lines
    description = words.description if words else task.description
    asked = "\n".join(filter(None, [task.title * (len(task.title) > _TITLE_IN_HEADER), description.strip()]))
    rows = labelled("task", _shortened(asked, most)) if asked else []
    if task.runs and not (words and words.closing):
        unknown = "loading…" if not words else words.problem or "has said nothing about it"
        rows += labelled("agent", unknown, MUTED)
    elif words and words.closing:
        rows += labelled("agent", _shortened(words.closing, most))
    if plan.failed_check:
        printed = gist(output, most)
        rows += labelled("check", "\n".join(printed) or "failed, and printed nothing", BAD)
    elif plan.run and task.state not in (State.READY, State.WAITING):  # Their reason says it.
        rows += labelled("check", result_words(plan.run, plan.change), GOOD)
    return rows


def _shortened(text: str, most: int | None) -> str:
    if most is None:
        return text.strip()
    whole = re.sub(r"\n\s*\n", "\n", text.strip())
    kept: list[str] = []
    for each in whole.split("\n"):
        if most <= 0:
            break
        kept.append(each if len(each) <= most * _LINE else each[: most * _LINE].rsplit(" ", 1)[0])
        most -= max(1, -(-len(each) // _LINE))
    return whole if (shown := "\n".join(kept)) == whole else f"{shown} …"
