"""Sending a failure back to its agent, once for each cause.

The record is written first, with the text. A keeper that finds the text still there looks whether
Paperclip has the comment, and posts it only if not.
"""

import uuid

from msgspec.structs import replace

from office.base.clock import now
from office.base.errors import OfficeError
from office.context import Office
from office.gate.change import load_change
from office.landing.send_back import compose_unasked
from office.paperclip import issues
from office.records import timeline
from office.records.gate import SendBack, SendBacks
from office.status.changes import Facts, failure
from office.tasks import actions
from office.tasks.lookup import get_task
from office.tasks.own_words import FROM_OFFICE, is_from_office
from office.tasks.state import State

_CAUSES = uuid.UUID("6f1c1f0e-6b0b-4d5e-9a57-0ff1ce5e9d00")
_FINISHED = (State.NOT_CHECKED, State.NOTHING_COMMITTED, State.PULL_REQUEST, State.PULL_REQUEST_DUE)


def send_back(office: Office, facts: Facts) -> str:
    task, seen, failed = get_task(office, facts.task.id), facts.seen, failure(facts)
    last_run = next((run.id for run in task.runs if not run.live), "")
    finished = task.state in _FINISHED
    if not failed or not finished or (task.tip, last_run) != (seen.tip, seen.last_run):
        return "it has moved on"
    made = facts.send_backs
    earlier = made[:-1] if made and made[-1].text and made[-1].after_run == last_run else made
    rounds = f"{1 + sum(each.counts and not each.problem for each in earlier)} of {facts.gate.fix_rounds}"
    if earlier is not made:
        entry = made[-1]
    elif failed.kind == "uncommitted" and not (seen.unsettled or load_change(office, task).uncommitted):
        return "its files are committed by now"
    elif text := compose_unasked(office, task, failed.feedback):
        given = tuple(each.id for each in failed.feedback)
        name = str(uuid.uuid5(_CAUSES, " ".join([task.id, failed.kind, seen.tree, *given])))
        text = f"{FROM_OFFICE} automatic send-back {rounds}.\n\n{text}"
        entry = SendBack(id=name, kind=failed.kind, tree=seen.tree, at=now(), after_run=last_run, text=text)
        entry = replace(entry, feedback=given, pushed_tip=seen.tip if given else "")
        _keep(office, task.id, earlier, entry)
    else:
        return "nothing stands in its way any more"
    try:
        if not _was_posted(office, task.id, entry):
            actions.require_agent_can_run(office, task)
            timeline.record(
                office.store,
                entry.id,
                "sent-back",
                f"sent back ({rounds}): {failed.words}",
                (task.id, task.key),
            )
            actions.post(office, task, entry.text, entry.id)
    except OfficeError as error:
        if error.code in ("unreachable", "busy"):
            raise
        _keep(office, task.id, earlier, replace(entry, text="", problem=error.message))
        return f"not sent: {error.message}"
    _keep(office, task.id, earlier, replace(entry, text="", at=now()))
    return f"sent back, {rounds}: {failed.words}"


def _was_posted(office: Office, task_id: str, entry: SendBack) -> bool:
    """Paperclip stores a repeated comment once, but would reopen the task and wake its agent again."""
    comments = issues.list_comments(office.api, task_id)
    return any(each.client_request_id == entry.id and is_from_office(each.body) for each in comments)


def _keep(office: Office, task_id: str, earlier: list[SendBack], entry: SendBack) -> None:
    office.store.put(task_id, SendBacks(made=[*earlier, entry]))
