"""Runs that Paperclip starts by itself, and that must never reach the model."""

import os

from office.agents.shim import write_shim
from office.agents.team import default_agent, set_agent
from office.launcher.guards import is_task_worktree
from office.paperclip import agents, issues, projects
from office.records.runs import log_path
from office.tasks import actions
from office.tasks.lookup import get_task
from office.tasks.state import State
from tests.support.model import MODEL, finish, hang, say, shell
from tests.support.runs import record_once, rest, start, statuses
from tests.support.tasks import change, merge
from tests.support.waiting import DEADLINE, wait_for


def assign_in_paperclip(office, task, **more):
    changes = {"assigneeAgentId": default_agent(office).id, "status": "todo", **more}
    issues.update_issue(office.api, task.id, changes)
    return record_once(office, task, lambda record: record.ended_at, "the launcher to end")


def test_the_launcher_refuses_a_skill_before_any_model_call(harness_name, model, office):
    task = start(office, assign="no")
    (office.folder / ".harness/roles").mkdir()
    (office.folder / ".harness/roles/builder.toml").write_text('contract = "x"\nskills = ["ours"]')

    record = assign_in_paperclip(office, task)

    task = rest(office, task)
    assert (record.failure.kind, task.state, len(statuses(task)), model.requests) == (
        "refused",
        State.FAILED,
        1,
        [],
    )
    assert "office skill enable ours" in task.reason
    assert "office skill enable ours" in log_path(office.store, task.last_run.id).read_text()


def test_a_model_that_pi_lacks_is_not_guessed_at(model, office):
    task = start(office, assign="no")
    agents.update_agent(office.api, default_agent(office).id, {"adapterConfig": {"model": "scripted/code"}})

    failure = assign_in_paperclip(office, task).failure

    assert (failure.kind, model.requests) == ("model", []) and f"The nearest: {MODEL}" in failure.message


def test_the_launcher_refuses_the_users_own_checkout(model, office):
    projects.set_policy(office.api, office.project_id, {"enabled": False})
    task = start(office, assign="no")

    failure = assign_in_paperclip(office, task).failure

    assert f"in {office.folder}, which is not a worktree" in failure.message and model.requests == []


def test_only_a_linked_worktree_off_the_base_is_a_tasks_own(office, sandbox):
    def linked(repo, name, *how):
        sandbox.git(repo, "worktree", "add", "-q", *how, sandbox.root / name)
        return sandbox.root / name

    assert is_task_worktree(office, linked(office.folder, "own"))
    assert not is_task_worktree(office, linked(sandbox.repo("other"), "foreign"))
    sandbox.git(office.folder, "switch", "-qc", "mine")
    assert not is_task_worktree(office, office.folder)
    sandbox.git(office.folder, "worktree", "add", "-q", sandbox.root / "base", "main")
    assert not is_task_worktree(office, sandbox.root / "base")


def test_a_task_started_before_its_blocker_is_merged_is_put_back(model, office):
    first = change(office, "First", {"first.txt": "first\n"})
    issues.update_issue(office.api, first.id, {"status": "done"})
    second = start(office, "Second", assign="no")

    assign_in_paperclip(office, second, blockedByIssueIds=[first.id])

    wait_for(lambda: get_task(office, second.id).state is State.WAITING, "the task to wait")
    assert model.requests == []
    model.script(shell("cat first.txt"), *finish({"second.txt": "second\n"}), when="Second")
    merge(office, first.key)
    assert rest(office, second).state is State.READY
    assert model.requests[-1].results[0].strip() == "first"


def test_the_cap_keeps_a_second_task_queued(model, office):
    set_agent(office, default_agent(office), max_runs=1)
    model.script(waiting := hang(), *finish({"a.txt": "a\n"}))
    first = start(office, "First")
    assert waiting.reached.wait(DEADLINE)
    second = start(office, "Second")

    queued = wait_for(lambda: get_task(office, second.id).live_run, "the second run")
    assert queued.status == "queued" and len(model.requests) == 1
    waiting.release()
    first, second = rest(office, first), rest(office, second)
    assert second.state is State.READY and second.last_run.started_at >= first.last_run.finished_at


def test_a_run_without_offices_tools_says_so_and_is_not_repeated(harness_name, model, office, sandbox):
    (sandbox.root / "sitecustomize.py").write_text(
        'import os, sys\nif "office.tools" in sys.orig_argv: os._exit(1)'
    )
    os.environ["PYTHONPATH"] = os.pathsep.join(
        filter(None, [os.environ.get("PYTHONPATH"), str(sandbox.root)])
    )
    write_shim(office)
    model.script(say("I have no way to close it."))

    task = rest(office, start(office))

    assert (task.state, len(statuses(task))) == (State.FAILED, 1)
    assert "tool server did not start" in task.reason


def test_a_run_that_never_started_does_not_hide_the_last_log(model, office, sandbox):
    set_agent(office, default_agent(office), max_runs=1)
    model.script(*finish({"a.txt": "a\n"}))
    task = rest(office, start(office, "First"))
    model.script(waiting := hang())
    start(office, "Second")
    assert waiting.reached.wait(DEADLINE)

    stopped = actions.stop_run(office, actions.tell(office, task, "More."))

    assert [run.withdrawn for run in stopped.runs][:1] == [True] and stopped.last_run.id == task.last_run.id
    assert "Finished." in sandbox.run("-C", office.folder, "task", "log", task.key, "--run", "last").stdout
