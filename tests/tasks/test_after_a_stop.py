"""Paperclip says that a run has stopped before it has cleaned up, and starts no other meanwhile."""

import subprocess
from contextlib import contextmanager

import pytest

from office.agents import pausing
from office.agents.team import default_agent
from office.runtime import postgres, programs
from office.tasks import actions
from office.tasks.lookup import get_task
from tests.support.model import hang
from tests.support.runs import start, statuses
from tests.support.waiting import DEADLINE

_HOLD_LEASE = """
const database = new (require("pg").Client)(process.env.DATABASE);
(async () => {
  await database.connect();
  await database.query("begin");
  const lock = "select 1 from environment_leases where heartbeat_run_id = $1 for update";
  console.log((await database.query(lock, [process.argv[1]])).rowCount);
  await database.query("select pg_sleep(4)");
  await database.end();
})();
"""


@contextmanager
def slow_clean_up(server, run):
    url = postgres.connection_url(server.home.secrets(), server.home.state().database_port)
    env = {"DATABASE": url, "NODE_PATH": str(programs.modules("paperclip"))}
    command = [programs.node_path(), "-e", _HOLD_LEASE, run.id]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"1\n"
        yield


def interrupt(office, task):
    actions.interrupt(office, task, "Use tabs")


def stop_and_retry(office, task):
    actions.retry(office, actions.stop_run(office, task))


def take_and_give_back(office, task):
    actions.assign(office, actions.take(office, task), "Builder")


def pause_and_resume(office, task):
    pausing.resume(office, pausing.pause(office, default_agent(office)))


@pytest.mark.parametrize("act", [interrupt, stop_and_retry, take_and_give_back, pause_and_resume])
def test_the_next_run_starts_though_the_clean_up_is_slow(model, office, shared_server, act):
    model.script(first := hang())
    task = start(office)
    assert first.reached.wait(DEADLINE)
    task = get_task(office, task.id)
    model.script(second := hang())

    with slow_clean_up(shared_server, task.live_run):
        act(office, task)

    assert second.reached.wait(DEADLINE)
    assert statuses(get_task(office, task.id)) == ["running", "cancelled"]
    assert act is not interrupt or "Use tabs" in model.requests[-1].prompt
