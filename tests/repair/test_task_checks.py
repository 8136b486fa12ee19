import os
import subprocess
from datetime import timedelta

import psutil

from office.base.clock import now
from office.base.processes import ProcessId, new_tree
from office.config.check import set_check
from office.keeper import life
from office.records.landing import Receipt
from office.records.runs import RunRecord
from office.records.tasks import Hold
from office.repair.recover import recover
from office.session import build, liveness
from office.session.listing import find_session
from office.tasks.filing import Draft, file_task
from office.tasks.lookup import get_task
from office.tasks.state import State
from tests.support.model import fail, finish
from tests.support.repair import failing, fixed, look, named
from tests.support.sandbox import OFFICE
from tests.support.tasks import change, merge, shown
from tests.support.terminal import tmux
from tests.support.waiting import wait_for

NO_SUCH_RUN = "00000000-0000-4000-8000-00000000000{}"


def test_an_interrupted_merge_is_named_and_cleared(office, sandbox):
    task, started = change(office, "Land me", {"a.txt": "a\n"}), sandbox.root / "started"
    set_check(
        office.folder,
        f"test -e {started} && exit; echo $$ > {started}.new; mv {started}.new {started}; exec sleep 600",
    )
    with subprocess.Popen([*OFFICE, "merge", task.key, "--yes"], cwd=office.folder) as merging:
        wait_for(started.exists, "the check to start")
        assert look(office.folder)["merges"].state == "ok", "a merge that is under way is no fault"
        merging.kill()
    check = ProcessId.of(int(started.read_text()))
    assert look(office.folder)["merges"].state == "ok", "the keeper goes on without the command"
    psutil.Process(life.health(office).pid).kill()
    wait_for(lambda: not life.health(office).running, "the keeper to die")

    named(look(office.folder), "merges", "fail", "A merge was interrupted")
    fixed(office.folder, "merges")
    assert not (check and check.alive())
    wait_for(lambda: shown(office, task.key).merged, "the approval to be carried out")


def test_a_task_still_held_for_a_landed_blocker_is_started(office):
    first = change(office, "First", {"a.txt": "a\n"})
    second = file_task(office, Draft(title="Second", assign="me", blockers=(first.key,)))
    assert look(office.folder)["held tasks"].state == "ok"

    # As when office is killed between the landing and the release.
    hold = office.store.get(Hold, second.id)
    office.store.delete(Hold, second.id)
    merge(office, first.key)
    life.stop(office)
    office.store.put(second.id, hold)
    assert office.store.get(Receipt, first.id)

    named(look(office.folder), "held tasks", "warn", second.key)
    fixed(office.folder, "held tasks")
    assert (get_task(office, second.key).worktree / "a.txt").exists()


def test_a_stranded_task_says_why_and_is_retried_only_when_asked(model, office, sandbox):
    model.script(fail(401))
    task = file_task(office, Draft(title="Refused"))
    wait_for(lambda: get_task(office, task.key).state is State.FAILED, "the run to fail")

    assert not named(look(office.folder), "tasks", "warn", "401").fixable

    model.script(*finish({"a.txt": "a\n"}))
    sandbox.run("task", "retry", "--all", cwd=office.folder)
    wait_for(lambda: shown(office, task.key).state is State.READY, "the retry to finish")
    assert look(office.folder)["tasks"].state == "ok"


def test_orphans_are_ended_and_a_recycled_pid_is_not(office):
    def record(number, **known):
        began = now() - timedelta(hours=1)
        run = RunRecord(task_id="gone", agent_id="a", harness="pi", model="m", started_at=began, **known)
        office.store.put(NO_SUCH_RUN.format(number), run)

    tree = new_tree()
    launcher, stranger = (subprocess.Popen(["sleep", "600"]) for _ in range(2))
    left_behind = subprocess.Popen(["sleep", "600"], env={**os.environ, **tree})
    record(1, process=ProcessId.of(launcher.pid))
    record(2, process=ProcessId(stranger.pid, ProcessId.of(stranger.pid).started - 60), tree=tree)

    row = named(look(office.folder), "runs", "fail", "an agent still works")
    assert "was killed" in row.detail
    recover(office)

    assert launcher.poll() is not None and left_behind.poll() is not None
    assert stranger.poll() is None
    assert look(office.folder)["runs"].state == "ok"
    stranger.kill()
    stranger.wait()


def test_each_pane_is_judged_by_its_real_process(office, terminal):
    named(look(office.folder), "panes", "warn", "no tmux session")
    build.reopen(office.folder)
    before = {pane.name: pane.pid for pane in liveness.inspect(office.folder)}
    session = find_session(office.folder)
    tmux("respawn-pane", "-k", "-t", session.pane("board").id, "sh", "-i")
    psutil.Process(before["work"]).kill()
    wait_for(lambda: find_session(office.folder).pane("work").dead, "tmux to see the pane end")

    rows = look(office.folder)
    named(rows, "pane board", "fail", "runs `sh -i` instead")
    named(rows, "pane work", "fail", "has ended")
    assert failing(fixed(office.folder, "pane board")) == {}
    after = {pane.name: pane.pid for pane in liveness.inspect(office.folder)}
    assert {name for name in before if before[name] != after[name]} == {"board", "work"}
