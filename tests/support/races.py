"""Three attempts at one task: one fails the check, one fails another's test, and one is right."""

from office.base.clock import now
from office.records.family import Parent
from office.records.races import Entrant, Race
from office.records.requests import AutoLand
from tests.support.model import close, finish, say

CHECK = 'set -e\nfor each in tests/*.sh; do [ ! -e "$each" ] || sh "$each"; done\n'


def expects(name, wanted):
    return f'[ "$(sh greet.sh {name})" = "{wanted}" ] || {{ echo "FAIL: not {wanted}"; exit 1; }}\n'


BROKEN = {"greet.sh": 'echo "Bye"\n', "tests/broken.sh": expects("you", "Hello, you")}
# The smaller of the two that pass, so only a cross-check can tell against it.
SLOPPY = {"greet.sh": 'echo "Hello, $1"\n', "tests/sloppy.sh": expects("you", "Hello, you")}
RIGHT = {
    "greet.sh": 'name=${1:-world}\necho "Hello, $name"\n',
    "tests/right.sh": expects("you", "Hello, you") + expects("", "Hello, world"),
}


def offline_race(offline, *attempts, land="ask", by_agent=False):
    """The race's own task and its attempts, with each dict of files committed. None commits nothing."""
    office, race = offline.office, offline.file("Greet")
    offline.edit(race, status="todo", assignee_user_id=None)
    tasks = [offline.task(*filter(None, [files]), title="Greet", by_agent=by_agent) for files in attempts]
    for task in tasks:
        offline.edit(task, parent_id=race.id)
        office.store.put(task.id, Parent(task_id=race.id, key=race.key))
    entrants = [Entrant(agent_id=None, name="me", task_id=task.id) for task in tasks]
    office.store.put(race.id, Race(entrants=entrants, started=True))
    if land == "auto":
        office.store.put(race.id, AutoLand(at=now()))
    return race, *tasks


def script_three_attempts(model, title="Greet"):
    """By the order of their keys, which follow the race's. Mending one that was sent back changes nothing."""

    def attempt(number):
        return lambda request: f"-{number}: {title}" in request.prompts[0] and len(request.prompts) == 1

    for number, files in enumerate((BROKEN, SLOPPY, RIGHT), 2):
        model.script(*finish(files), when=attempt(number))
    model.script(close(), say("No better."), when=lambda request: "sent back" in request.prompt)
