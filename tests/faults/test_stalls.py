"""No text makes Paperclip pause, and a Paperclip that does pause is never shown as live."""

import queue

import pytest

from office.agents.logs import RunLog
from office.base.clock import now
from office.paperclip import issues
from office.status.detail import load_detail
from office.status.feed import StatusFeed
from office.status.watcher import Watcher
from office.tasks import actions
from office.tasks.filing import edit
from tests.support.model import finish, shell
from tests.support.runs import rest, start
from tests.support.waiting import DEADLINE, wait_for

WORD = "a" * (256 * 1024)
HEX = "0f" * 16_384


def test_paperclip_gets_no_long_word_and_people_and_agents_get_all_of_it(model, office):
    model.script(shell("printf 'key. '; yes 0f | head -16384 | tr -d '\\n'"), *finish({"a": "a"}))
    task = rest(office, start(office, description=WORD))

    assert task.description == WORD and WORD in model.requests[0].prompt
    stored = issues.get_issue(office.api, task.id).description
    assert len(stored) < 200 and "office left out 262,080 characters" in stored
    assert any(HEX in entry.text for entry in RunLog(office, task.last_run.id).read_all().entries)
    theirs = office.api.get(f"/heartbeat-runs/{task.last_run.id}/log", {"limitBytes": 2**20})["content"]
    assert "office left out" in theirs and HEX[:200] not in theirs and WORD[:200] not in theirs

    brackets, closers = "[ " * 100_000 + ".", "/" + "]" * 200_000
    assert edit(office, task, description=closers).description == closers
    actions.tell(office, task, brackets)
    assert brackets in [message.text for message in load_detail(office, task.key).thread]
    assert max(len(comment.body) for comment in issues.list_comments(office.api, task.id)) < 10_000


@pytest.mark.parametrize("events", [True, pytest.param(False, marks=pytest.mark.full)])
def test_a_frozen_server_is_stale_since_its_last_answer(private_server, sandbox, monkeypatch, events):
    office, heard = sandbox.adopt(sandbox.repo()), queue.SimpleQueue()
    if not events:
        monkeypatch.setattr(Watcher, "_listen", lambda _: None)
    watcher = Watcher(office, StatusFeed(office), heard.put, heard.put)
    process = private_server.process("paperclip")

    def next_one(trouble):
        while isinstance(found := heard.get(timeout=DEADLINE), Exception) != trouble:
            pass
        return found

    watcher.start()
    try:
        next_one(trouble=False)
        wait_for(lambda: watcher.live == events, "live events")
        process.suspend()
        wait_for(lambda: process.status() == "stopped", "the server to freeze")
        frozen_at = now()
        status, trouble = sandbox.json("server", "status"), next_one(trouble=True)

        assert (status["running"], status["state"]) == (False, "not-answering")
        assert "has not answered since" in trouble.message
        assert (trouble.details["since"] - frozen_at).total_seconds() < 2
        process.resume()
        assert next_one(trouble=False).tasks == []
        assert sandbox.json("server", "status")["state"] == "running"
    finally:
        process.resume()
        watcher.stop()
