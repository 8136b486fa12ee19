"""The launcher's look at git before and after a run, with a test in the agent's place."""

import subprocess
import uuid
from contextlib import contextmanager

from office.landing import run_watch


@contextmanager
def running(offline, task):
    """Yields the notices of the run, which are there once it has ended."""
    run_id, notices = str(uuid.uuid4()), []
    offline.add_run(task, "running")
    run_watch.begin(offline.office, run_id, task.id, task.key, task.worktree)
    yield notices
    notices += run_watch.end(offline.office, run_id)
    offline.add_run(task, "succeeded")


def sh(folder, script):
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True, capture_output=True)


def work(name):
    return f"echo {name} >{name}; git add {name}; git commit -qm 'Add {name}'"
