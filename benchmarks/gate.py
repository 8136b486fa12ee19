"""The gate and the queue, beside the released commit, which gated each change when it was asked to."""

import json
import subprocess
import time
import uuid
from datetime import datetime

from benchmarks.figures import Line, at_most, interleaved
from benchmarks.usage import run
from office.context import open_office
from office.paperclip import runs
from tests.support.installs import build_released_wheel, unpack
from tests.support.model import finish
from tests.support.sandbox import OFFICE
from tests.support.waiting import wait_for

SLOW_CHECK_SECONDS = 10
BATCH, AT_ONCE = 8, 4
_UNIT = "the released `office merge`, with an empty check"


class Side:
    """One install of office with a project of its own, driven by its commands alone."""

    def __init__(self, bench, program, name):
        self._sandbox, self._program = bench.sandbox, program
        self.folder = bench.sandbox.repo(f"{name}-{uuid.uuid4().hex[:6]}")
        self.ask(self.folder, "--new")
        self.ask("close", "--yes")

    def timed(self, *args):
        return run(*self._program, "--json", *args, cwd=self.folder)

    def ask(self, *args):
        return json.loads(self.timed(*args).output)

    def changes(self, count):
        """Each is reviewed, and behind the base."""
        keys = []
        for _ in range(count):
            task = self.ask("task", "new", "Add a file", "--assign", "me")
            self._sandbox.commit(task["worktree"], _new_file())
            self.ask("review", task["key"])
            keys.append(task["key"])
        self._sandbox.commit(self.folder, _new_file())
        return keys


def _new_file():
    return {f"file_{uuid.uuid4().hex}.py": "VALUE = 1\n"}


def gate(bench):
    program = unpack(build_released_wheel(bench.sandbox.root / "released"), bench.sandbox.root / "install")
    subprocess.run([program[0], "-m", "compileall", "-q", bench.sandbox.root / "install"], check=True)
    released, ours = Side(bench, program, "released"), Side(bench, OFFICE, "ours")
    started = bench.sandbox.root / "check-started"
    released.ask("config", "set", "check", "true")
    ours.ask("config", "set", "check", f"touch {started}; sleep 2")
    office = open_office(ours.folder)

    def unit():
        return released.timed("merge", *released.changes(1)).milliseconds

    def merge_of_a_pass():
        [key] = ours.changes(1)
        ours.ask("check", key)
        time.sleep(1)  # For the keeper to come to rest, as it has by the time that a person approves.
        before = started.stat().st_mtime_ns
        ran = ours.timed("merge", key)
        if started.stat().st_mtime_ns != before:
            raise RuntimeError("the merge did not use the stored pass")
        return ran.milliseconds

    def until_the_check():
        started.unlink(missing_ok=True)
        bench.model.script(*finish(_new_file()))
        task = ours.ask("task", "new", "Add a file")
        wait_for(started.exists, "the check")
        ended = min(each.finished_at for each in runs.task_runs(office.api, task["id"]) if each.started_at)
        waited = datetime.fromtimestamp(started.stat().st_mtime).astimezone() - ended
        ours.ask("task", "wait", task["key"])
        ours.ask("task", "cancel", task["key"])
        return waited.total_seconds() * 1000

    theirs, merged, waited = interleaved(bench.repeats, unit, merge_of_a_pass, until_the_check)
    yield Line("From the end of a run until its check starts", waited, "ms", _UNIT, theirs, at_most(2))
    yield Line("`office merge` of a change that has passed", merged, "ms", _UNIT, theirs, at_most(0.7))

    ours.ask("config", "set", "gate.parallel", str(AT_ONCE))
    ours.ask("config", "set", "gate.ahead", "off")

    def batch(side):
        side.ask("config", "set", "check", f"sleep {SLOW_CHECK_SECONDS}")
        return side.timed("merge", *side.changes(BATCH)).milliseconds / 1000

    work = f"{BATCH} changes land, with a check that waits {SLOW_CHECK_SECONDS} s, {AT_ONCE} at a time"
    yield Line(work, batch(ours), "s", "the released commit", batch(released), at_most(0.35))
    ours.ask("keeper", "stop")
