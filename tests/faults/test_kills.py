"""SIGKILL of each part with a task in flight. A bare `office` brings all back, and the work is done once."""

import subprocess
from dataclasses import dataclass

import psutil
import pytest

from office.base.processes import ProcessId
from office.context import open_office
from office.records.runs import RunRecord
from office.session import liveness
from office.session.listing import find_session
from office.tasks.lookup import list_tasks
from office.tasks.state import State
from tests.support.model import close, commit, hang, say
from tests.support.repair import failing, look
from tests.support.runs import statuses
from tests.support.sandbox import OFFICE
from tests.support.tasks import shown
from tests.support.waiting import wait_for

pytestmark = pytest.mark.full


@dataclass
class Flight:
    """An open office whose agent has committed, and now waits for the model."""

    sandbox: object
    model: object
    folder: object
    key: str
    waiting: object
    processes: list  # The launcher first, then all that it started.

    @classmethod
    def start(cls, sandbox, model):
        folder, waiting = sandbox.repo(), hang()
        model.script(commit({"STATUS.md": "ok\n"}), waiting, close(), say("Finished."))
        sandbox.run(folder, "--new")
        key = sandbox.json("task", "new", "Add a status", cwd=folder)["key"]
        wait_for(waiting.reached.is_set, "the agent to commit")
        [record] = open_office(folder).store.all(RunRecord).values()
        launcher = record.process.process()
        processes = [ProcessId.of(each.pid) for each in (launcher, *launcher.children(recursive=True))]
        # Whichever run comes next has only to close the task.
        model.script(close(), say("Finished."))
        return cls(sandbox, model, folder, key, waiting, list(filter(None, processes)))

    def task(self):
        return shown(open_office(self.folder), self.key)

    def land(self, agent_survives):
        self.sandbox.run(cwd=self.folder)
        assert all(pane.ok for pane in liveness.inspect(self.folder))
        if agent_survives:
            assert self.processes[0].alive()
        else:
            wait_for(lambda: not any(each.alive() for each in self.processes), "the orphans to end")
        self.waiting.release()

        task = wait_for(lambda: (task := self.task()).needs_you and task, "the task to come to rest")
        if task.status != "done":
            assert task.reason, "it says why it waits"
            self.sandbox.run("task", "retry", self.key, cwd=self.folder)
        wait_for(lambda: (task := self.task()).state is State.READY and task.status == "done", self.task)

        assert (len(statuses(self.task())) == 1) == agent_survives
        assert failing(look(self.folder)) == {}
        self.sandbox.run("merge", self.key, "--yes", cwd=self.folder)
        assert self.sandbox.git(self.folder, "log", "--format=%s").splitlines() == ["Do the task", "Start"]
        office = open_office(self.folder)
        assert [task.state for task in list_tasks(office)] == [State.MERGED]
        records = office.store.all(RunRecord).values()
        assert all(record.ended_at and record.usage.tokens for record in records), "every run is paid for"


@pytest.fixture
def flight(company, model, sandbox, terminal):
    return Flight.start(sandbox, model)


@pytest.fixture
def own_flight(private_server, model, sandbox, terminal):
    return Flight.start(sandbox, model)


def kill(process):
    known = ProcessId.of(process.pid)
    process.kill()
    wait_for(lambda: not known.alive(), "the process to die")


def test_the_server(own_flight, private_server):
    kill(private_server.process("paperclip"))
    own_flight.land(agent_survives=False)


def test_the_database(own_flight, private_server):
    kill(private_server.process("postgres"))
    wait_for(lambda: not private_server.home.alive("postgres"), "all of Postgres to end")
    own_flight.land(agent_survives=True)


def test_a_pane_then_tmux_then_office_itself(flight):
    board = next(pane for pane in liveness.inspect(flight.folder) if pane.name == "board")
    kill(psutil.Process(board.pid))
    panes = flight.sandbox.json(cwd=flight.folder)["panes"]
    assert [name for name, outcome in panes.items() if outcome != "adopted"] == ["board"]

    running = [ProcessId.of(pane.pid) for pane in liveness.inspect(flight.folder)]
    kill(psutil.Process(find_session(flight.folder).server_pid))
    wait_for(lambda: not any(pane.alive() for pane in running), "the panes to end with tmux")

    with subprocess.Popen(OFFICE, cwd=flight.folder, stdin=subprocess.DEVNULL) as opening:
        wait_for(lambda: find_session(flight.folder), "the session to be begun", every=0.01)
        opening.kill()
    flight.land(agent_survives=True)


@pytest.mark.parametrize("victim", ["launcher", "harness"])
def test_the_agent(flight, victim):
    launcher, *others = (each.process() for each in flight.processes)
    harness = next(each for each in others if each and "node" in each.exe())
    kill(launcher if victim == "launcher" else harness)
    flight.land(agent_survives=False)
