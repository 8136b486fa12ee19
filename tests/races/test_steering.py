"""Filing and steering a race, on real Paperclip."""

import json

import pytest

from office.base.errors import OfficeError
from office.tasks import actions, races
from office.tasks.filing import Draft, edit
from office.tasks.lookup import attempts_of, list_tasks
from office.tasks.state import State
from office.tools.link import Identity
from office.tools.toolbox import Toolbox
from tests.support.tasks import shown, unassigned


def test_a_filing_that_broke_off_is_finished_and_edits_and_a_cancel_reach_every_attempt(office, monkeypatch):
    def hung_up(*_):
        raise OfficeError("unreachable", "Gone.", "Try again.")

    blocker = unassigned(office, "First")
    draft = Draft(title="Greet", assign="me", blockers=(blocker.key,), verify="true")
    with pytest.raises(OfficeError, match="no agent 'Nobody'"):
        races.file_race(office, Draft(title="Greet"), "me, Nobody")
    with monkeypatch.context() as patched, pytest.raises(OfficeError) as raised:
        patched.setattr(races, "hand_over", hung_up)
        races.file_race(office, draft, "2")

    race = actions.retry(office, shown(office, raised.value.details["filed"]))
    assert races.file_race(office, draft, "2").id == race.id and len(list_tasks(office)) == 4
    waiting = shown(office, race.key)
    assert (waiting.state, waiting.reason) == (State.WAITING, f"starts when {blocker.key} is merged")
    with pytest.raises(OfficeError, match="is a race"):
        actions.assign(office, race, "me")

    edit(office, race, title="Wave", verify="false", blockers=[])
    one, two = attempts_of(office, race)
    assert {(each.title, each.verify, each.state) for each in (one, two)} == {
        ("Wave", "false", State.BY_HAND)
    }
    assert one.worktree != two.worktree
    with pytest.raises(OfficeError, match="only the winner"):
        edit(office, one, land="auto")

    me = Identity(office.api.url, office.api.token, office.company_id, "agent", one.id, one.id)
    tools = Toolbox(me, office.project_id, records=office.store.root)
    listed = json.loads(tools.call("list_tasks", {}).text)["tasks"]
    assert {each["key"] for each in listed} == {blocker.key, one.key}
    assert "parent" not in json.loads(tools.call("read_task", {}).text)
    assert not tools.call("read_task", {"key": blocker.key}).failed
    assert [tools.call("read_task", {"key": each.key}).call.cause for each in (race, two)] == [
        "not-found"
    ] * 2
    tools.close()

    actions.cancel(office, race)
    assert {each.state for each in attempts_of(office, race)} == {State.GONE}
