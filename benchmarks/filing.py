"""From filing a task until its model is asked."""

import subprocess
import time
from datetime import datetime
from itertools import pairwise

from benchmarks import usage
from benchmarks.bench import TITLE_WORD
from benchmarks.figures import Line, at_most, interleaved
from office.keeper import life
from office.paperclip import runs
from office.records.runs import RunRecord
from office.runtime import programs
from office.tasks.filing import Draft, file_task
from tests.support.model import MODEL, close, say
from tests.support.sandbox import OFFICE
from tests.support.waiting import wait_for

_PARTS = (
    "until Paperclip has the task, with its worktree",
    "in Paperclip, until it starts the launcher",
    "in the launcher and the harness",
)


def until_first_request(bench):
    office, asked = bench.office("filing"), []

    def first(step):
        return lambda _: asked.append(time.time()) or step

    def ours():
        bench.model.script(first(close()))
        started = time.time()
        task = file_task(office, Draft(title=f"{TITLE_WORD} run"))
        wait_for(lambda: asked, "the first request")
        usage.run(*OFFICE, "task", "wait", task.key, cwd=office.folder)
        run = runs.task_runs(office.api, task.id)[-1]
        moments = [started, run.created_at, office.store.get(RunRecord, run.id).started_at, asked.pop()]
        moments = [each.timestamp() if isinstance(each, datetime) else each for each in moments]
        parts = [(end - start) * 1000 for start, end in pairwise(moments)]
        return sum(parts), *parts

    def theirs():
        bench.model.script(first(say("Done.")))
        started = time.time()
        argv = [*programs.command("pi"), "--print", "--no-session", "--model", MODEL, "Do the task"]
        subprocess.run(argv, cwd=office.folder, input=b"", capture_output=True, check=True)
        return (asked.pop() - started) * 1000

    with life.wanted(office):
        life.start_and_wait(office)
        (whole, *parts), alone = interleaved(bench.repeats, ours, theirs)
    work = "Filing a task until the model gets its first request"
    yield Line(work, whole, "ms", "Pi alone, in a ready checkout", alone, at_most(2.5))
    for words, part in zip(_PARTS, parts, strict=True):
        yield Line(f"Of that, {words}", part, "ms")
