"""A run and a gate run in the sandbox, beside the same with the sandbox off."""

import time
import uuid

from benchmarks.figures import Line, at_most, interleaved
from office.config import project as project_config
from office.config.check import set_check
from office.gate.candidate import runs_of
from office.keeper import life
from office.records.runs import RunRecord
from office.status.waiting import wait
from office.tasks import actions
from office.tasks.filing import Draft, file_task
from tests.support.confined import MECHANISMS, confine
from tests.support.model import close, commit, say

SIZES = (50, 50_000)
_PATIENCE_SECONDS = 600


def confined(bench):
    for files in SIZES:
        offices = [_office(bench, files, mechanism) for mechanism in ("none", *MECHANISMS)]
        sides = [lambda office=office: _one_task(bench, office) for office in offices]
        outside, *inside = interleaved(bench.repeats, *sides)
        for mechanism, figures in zip(MECHANISMS, inside, strict=True):
            for work, ours, theirs in zip(("A short run", "A gate run"), figures, outside, strict=True):
                yield Line(
                    f"{work} in {mechanism}, {files:,} files", ours, "ms", "unconfined", theirs, at_most(1.1)
                )
        for office in offices:
            life.stop(office, by_person=False)


def _office(bench, files, mechanism):
    sandbox = bench.sandbox
    folder = sandbox.repo(f"{mechanism}-{files}-{uuid.uuid4().hex[:6]}")
    for number in range(files):
        (place := folder / f"part_{number // 100}").mkdir(exist_ok=True)
        (place / f"file_{number}.txt").write_text(f"{number}\n")
    sandbox.git(folder, "add", "-A")
    sandbox.git(folder, "-c", "gc.auto=0", "commit", "-qm", "Add the files")
    sandbox.git(folder, "gc", "-q")
    office = sandbox.adopt(folder)
    set_check(folder, "test -f README.md")
    project_config.set_value(folder, "gate.ahead", "off")
    confine(office, mechanism)
    return office


def _one_task(bench, office):
    """The milliseconds of its run, and of `office check`."""
    bench.model.script(commit({"new.txt": "1\n"}), close(), say("Finished."))
    task = wait(office, file_task(office, Draft(title="Add a file")).key, _PATIENCE_SECONDS)
    record = office.store.get(RunRecord, task.last_run.id)
    time.sleep(1)  # For the keeper to come to rest.
    started = time.monotonic()
    bench.sandbox.run("check", task.key, cwd=office.folder)
    checked = time.monotonic() - started
    if record.failure or record.sandbox != runs_of(office, task.id)[-1].check.sandbox:
        raise RuntimeError(f"the run is not as it should be: {record}")
    actions.cancel(office, task)
    return (record.ended_at - record.started_at).total_seconds() * 1000, checked * 1000
