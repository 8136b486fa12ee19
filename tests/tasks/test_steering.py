"""Real Pi runs, steered by a person."""

from office.paperclip import runs
from office.tasks import actions
from office.tasks.detail import load_detail
from office.tasks.filing import Draft, file_task
from office.tasks.state import State
from office.tasks.waiting import wait
from tests.support.model import ask, finish, hang, say
from tests.support.waiting import DEADLINE


def test_a_question_is_answered_a_note_wakes_nobody_and_telling_does(model, office, sandbox):
    model.script(ask("Which colour?", "red", "blue"), say("Asked."))
    task = wait(office, file_task(office, Draft(title="Paint", description="In C:\\new")).key, DEADLINE)
    assert (task.state, task.reason, task.needs_you) == (State.QUESTION, "Which colour?", True)
    assert "In C:\\new" in model.requests[0].prompt

    model.script(*finish({"colour.txt": "blue\n"}))
    sandbox.run("task", "answer", task.key, "2", cwd=office.folder)
    task = wait(office, task.key, DEADLINE)
    assert (task.state, task.status) == (State.READY, "done")
    assert "blue" in model.requests[-1].prompt

    before = len(task.runs)
    assert actions.note(office, task, "For people only").status == "done"
    model.script(*finish({"more.txt": "more\n"}))
    sandbox.run("task", "tell", task.key, 'End it with printf("a\\n")', cwd=office.folder)
    task = wait(office, task.key, DEADLINE)
    assert (task.state, len(task.runs)) == (State.READY, before + 1)
    assert (task.worktree / "more.txt").exists()
    assert 'printf("a\\n")' in model.requests[-1].prompt
    assert 'End it with printf("a\\n")' in [message.text for message in load_detail(office, task.key).thread]


def test_a_stopped_run_is_retried_and_then_taken_by_hand(model, office):
    model.script(first := hang())
    task = file_task(office, Draft(title="Slow"))
    assert first.reached.wait(DEADLINE)
    assert actions.stop_run(office, task).state is State.STOPPED

    model.script(second := hang())
    actions.retry(office, task)
    assert second.reached.wait(DEADLINE)
    taken = actions.take(office, task)
    assert (taken.state, taken.assignee) == (State.BY_HAND, "me")
    assert taken.worktree == office.worktree_path(task.key)
    assert not any(run.live for run in runs.task_runs(office.api, task.id))
