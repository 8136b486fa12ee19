"""Real Pi runs, steered by a person."""

from office.paperclip import issues, runs
from office.status.detail import load_detail
from office.status.waiting import wait
from office.tasks import actions
from office.tasks.answers import OwnWords, answer
from office.tasks.filing import Draft, file_task
from office.tasks.lookup import get_task, list_tasks
from office.tasks.state import State
from tests.support.model import ask, call, close, commit, finish, hang, say, shell
from tests.support.runs import statuses
from tests.support.tasks import change, merge, shown
from tests.support.waiting import DEADLINE, wait_for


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

    before = len(statuses(task))
    assert shown(office, actions.assign(office, task, "Builder").key).state is State.READY
    assert actions.note(office, task, "For people only").status == "done"
    model.script(*finish({"more.txt": "more\n"}))
    sandbox.run("task", "tell", task.key, 'End it with printf("a\\n")', cwd=office.folder)
    task = wait(office, task.key, DEADLINE)
    assert (task.state, len(statuses(task))) == (State.READY, before + 1)
    assert (task.worktree / "more.txt").exists()
    assert 'printf("a\\n")' in model.requests[-1].prompt
    assert 'End it with printf("a\\n")' in [message.text for message in load_detail(office, task.key).thread]


def test_a_stopped_run_is_retried_and_then_taken_by_hand(model, office, sandbox):
    model.script(first := hang())
    task = file_task(office, Draft(title="Slow"))
    assert first.reached.wait(DEADLINE)
    model.script(again := hang())
    sandbox.run("task", "tell", task.key, "Faster", "--interrupt", cwd=office.folder)
    assert again.reached.wait(DEADLINE)
    assert sandbox.json("task", "stop", task.key, cwd=office.folder)["state"] == "stopped"

    model.script(second := hang())
    actions.retry(office, task)
    assert second.reached.wait(DEADLINE)
    taken = actions.take(office, task)
    assert (taken.state, taken.assignee) == (State.BY_HAND, "me")
    assert taken.worktree == office.worktree_path(task.key)
    assert not any(run.live for run in runs.task_runs(office.api, task.id))


def subtask(title):
    return call("mcp__office__more_tools", name="file_subtask", arguments={"title": title})


def test_a_subtask_has_none_of_its_parents_commits(model, office):
    model.script(subtask("By the tool"), *finish({"parent.txt": "p\n"}))
    parent = wait(office, file_task(office, Draft(title="Parent")).key, DEADLINE)
    body = {"title": "On the web", "projectId": office.project_id, "parentId": parent.id, "status": "todo"}
    assert issues.create_issue(office.api, office.company_id, body).execution_workspace_id

    children = {task.title: task for task in list_tasks(office) if task.id != parent.id}

    assert {title: (task.state, task.branch) for title, task in children.items()} == dict.fromkeys(
        ("By the tool", "On the web"), (State.TODO, None)
    )
    assert not children["By the tool"].borrows_workspace
    model.script(*finish({"child.txt": "c\n"}))
    child = children["On the web"]
    issues.update_issue(office.api, child.id, {"assigneeAgentId": parent.agent_id})
    assert "worktree of its parent" in wait(office, child.key, DEADLINE).reason
    child = wait(office, actions.retry(office, child).key, DEADLINE)
    assert (child.state, child.branch) == (State.READY, f"office/{child.key}")
    assert not (child.worktree / "parent.txt").exists()


def test_an_agent_that_is_blocked_says_why_and_is_not_ready(model, office):
    blocked = call("mcp__office__set_status", status="blocked", comment="I need the key")
    model.script(commit({"half.txt": "h\n"}), blocked, say("Waiting."))

    task = wait(office, file_task(office, Draft(title="Half")).key, DEADLINE)

    assert (task.state, task.reason) == (State.STOPPED, "the agent is blocked: I need the key")
    assert list_tasks(office)[0].reason == task.reason


def test_a_blocker_that_the_agent_names_holds_its_task_until_the_merge(model, office):
    first = change(office, "First", {"first.txt": "f\n"})
    blocker = call("mcp__office__more_tools", name="set_blockers", arguments={"blockers": [first.key]})
    blocked = call("mcp__office__set_status", status="blocked", comment="Needs the first")
    model.script(commit({"half.txt": "h\n"}), blocker, blocked, say("Waiting."))
    task = file_task(office, Draft(title="Second"))
    wait_for(lambda: get_task(office, task.id).state is State.WAITING, "the task to wait", every=0.5)
    asked = len(model.requests)

    issues.update_issue(office.api, first.id, {"status": "done"})

    wait_for(lambda: (now := get_task(office, task.id)).held and not now.live_run, "the hold", every=0.5)
    assert len(model.requests) == asked
    model.script(shell("git rebase -q main"), *finish({"rest.txt": "r\n"}))
    merge(office, first.key)
    task = wait(office, task.key, DEADLINE)
    assert f"The blocker {first.key} has landed." in model.requests[-1].prompt
    assert {path.name for path in task.worktree.glob("*.txt")} == {"first.txt", "half.txt", "rest.txt"}


def test_words_that_read_like_an_options_number_stay_words(model, office):
    model.script(ask("How many retries?", "three", "five"), say("Asked."))
    task = wait(office, file_task(office, Draft(title="Retry")).key, DEADLINE)
    model.script(close())

    wait(office, answer(office, task, [OwnWords("2")]).key, DEADLINE)

    assert "Answer: 2" in model.requests[-1].prompt
