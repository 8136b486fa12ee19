"""Filing a race: one task that nobody works on, with an attempt under it for each entrant."""

import re
import uuid

from msgspec.structs import replace

from office.agents.team import find_agent
from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.progress import Progress, quiet
from office.base.text import start_of
from office.context import Office
from office.paperclip.models import Agent
from office.records.races import Entrant, Race
from office.tasks import texts
from office.tasks.assigning import Assignee, find_assignee, hand_over, require_can_start
from office.tasks.filing import Draft, about, file_task, filed_as
from office.tasks.lookup import get_task
from office.tasks.model import Task

MOST_ATTEMPTS = 8  # Each is checked with the tests of every other.
_HOW = f"Give a number from 2 to {MOST_ATTEMPTS}, or that many agents with commas between."


def entrant_names(typed: str, assign: str) -> list[str]:
    """A number stands for that many attempts by `assign`."""
    words = typed.strip()
    if re.fullmatch(r"[-+]?[0-9]{1,9}", words):
        count, names = int(words), None
    else:
        names = [name.strip() for name in words.split(",") if name.strip()]
        count = len(names)
    if not 2 <= count <= MOST_ATTEMPTS:
        raise texts.field_error("race", f"{start_of(words, 60)!r} does not make a race.", _HOW)
    if names and assign.strip().casefold() not in ("", "yes", "y"):
        raise texts.field_error("race", "The race names its agents, and so does assign.", "Leave assign out.")
    return names or [assign] * count


def file_race(office: Office, draft: Draft, typed: str, progress: Progress = quiet) -> Task:
    """File a race, or finish filing it. `typed` is a number, or agents' names."""
    names = entrant_names(typed, draft.assign)
    with about("race"):
        assignees = {name: find_assignee(office, name) for name in names}
        for assignee in assignees.values():
            if assignee == "no":
                raise OfficeError("bad-input", "A race starts at once, so somebody must run it.", _HOW)
            require_can_start(office, assignee)
    race = file_task(office, replace(draft, assign="no"), progress)
    with filed_as(race.key):
        if race.attempts is None:
            if race.assignee or race.held or race.closed:  # An earlier try filed the draft as a plain task.
                return race
            office.store.put(race.id, Race(entrants=[_entrant(assignees[name]) for name in names]))
        return start_attempts(office, race, progress)


def start_attempts(office: Office, race: Task, progress: Progress = quiet) -> Task:
    """File and hand over what is not yet. Repeatable."""
    with locked(office.store.lock_path(f"race-{race.id}"), f"starting the attempts of {race.key}"):
        race, record = get_task(office, race.id), office.store.get(Race, race.id)
        if record is None or record.started or race.closed:
            return race
        # All are on record before the first run, whose tools must not show it the others.
        for at, entrant in enumerate(record.entrants):
            if not entrant.task_id:
                attempt = file_task(office, _attempt_of(race, at), progress)
                record.entrants[at] = replace(entrant, task_id=attempt.id)
                office.store.put(race.id, record)
        for entrant in record.entrants:
            attempt = get_task(office, entrant.task_id)
            if not (attempt.assignee or attempt.held or attempt.closed):
                assignee: Assignee = find_agent(office, entrant.agent_id) if entrant.agent_id else "me"
                require_can_start(office, assignee, attempt.id)
                hand_over(office, attempt, assignee, progress)
        office.store.put(race.id, replace(record, started=True))
    return get_task(office, race.id)


def _entrant(assignee: Assignee) -> Entrant:
    if isinstance(assignee, Agent):
        return Entrant(agent_id=assignee.id, name=assignee.name)
    return Entrant(agent_id=None, name="me")


def _attempt_of(race: Task, at: int) -> Draft:
    """The very same task, with no word of the race."""
    return Draft(
        title=race.title,
        description=race.description,
        blockers=tuple(blocker.id for blocker in race.blockers),
        verify=race.verify or "",
        priority=race.priority,
        assign="no",
        parent=race.id,
        chosen=False,
        token=str(uuid.uuid5(uuid.UUID(race.id), f"attempt {at}")),
    )
