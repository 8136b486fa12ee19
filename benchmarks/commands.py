"""Commands that run to their end."""

import json
import os
import uuid

from benchmarks.bench import USUAL_TASKS
from benchmarks.figures import Goal, Line, interleaved
from benchmarks.opening import come_to_rest
from benchmarks.usage import run
from office.runtime import programs
from office.runtime.launch import NOTHING_PHONES_HOME
from tests.support.sandbox import OFFICE
from tests.support.tasks import change

_MERGE_IN_GIT = """set -e
git -C "$1" rebase -q main
git worktree add -q --detach "$1-check" "$2"
(cd "$1-check" && sh -c true)
git worktree remove "$1-check"
git merge -q --ff-only "$2"
git worktree remove "$1"
git branch -qd "$2"
"""


def listed(count, *argv, env=None):
    """Run a command that must print a JSON list of so many items."""
    ran = run(*argv, env=env)
    if (found := len(json.loads(ran.output))) != count:
        raise RuntimeError(f"{argv} listed {found} of {count}")
    return ran


def office_task_list(office, count):
    return listed(count, *OFFICE, "-C", office.folder, "task", "list", "--json")


def task_list(bench):
    office = bench.with_tasks()
    peer = [*programs.command("paperclip"), "issue", "list", "--json", "--project-id", office.project_id]
    env = {
        **os.environ,
        **NOTHING_PHONES_HOME,
        "PAPERCLIP_API_URL": office.api.url,
        "PAPERCLIP_API_KEY": office.api.token,
        "PAPERCLIP_COMPANY_ID": office.company_id,
    }
    sides = (
        lambda: office_task_list(office, USUAL_TASKS).milliseconds,
        lambda: listed(USUAL_TASKS, *peer, env=env).milliseconds,
    )
    work, beside = f"`office task list --json`, {USUAL_TASKS} tasks", "`paperclipai issue list`"
    with bench.open(office) as screen:
        come_to_rest(screen)
        ours, theirs = interleaved(bench.repeats, *sides)
    yield Line(work, ours, "ms", beside, theirs, Goal("10 times faster", 1 / 10))
    bench.clear()
    ours, theirs = interleaved(bench.repeats, *sides)
    yield Line(
        "The same with no office open, and no keeper",
        ours,
        "ms",
        beside,
        theirs,
        Goal("5 times faster", 1 / 5),
    )


def merge(bench):
    office, sandbox = bench.office("merges"), bench.sandbox
    folder = office.folder
    sandbox.run("-C", folder, "config", "set", "check", "true")

    def new_file():
        return {f"file_{uuid.uuid4().hex}.py": "VALUE = 1\n"}

    def by_office():
        task = change(office, "Add a file", new_file())
        sandbox.run("-C", folder, "review", task.key)
        sandbox.commit(folder, new_file())
        asked = len(bench.model.requests)
        ran = run(*OFFICE, "-C", folder, "merge", task.key, "--yes", "--json")
        if len(bench.model.requests) != asked:
            raise RuntimeError("the merge did not use the recorded review")
        return ran.milliseconds

    def by_git():
        worktree = sandbox.root / "plain"
        sandbox.git(folder, "worktree", "add", "-qb", "plain", worktree)
        sandbox.commit(worktree, new_file())
        sandbox.commit(folder, new_file())
        return run("sh", "-c", _MERGE_IN_GIT, "sh", worktree, "plain", cwd=folder).milliseconds

    ours, theirs = interleaved(bench.repeats, by_office, by_git)
    yield Line("`office merge`", ours, "ms", "the same in git", theirs, Goal("at most 1 s more", 1, 1000))
