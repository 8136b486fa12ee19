"""The ways to a plan, and what can interrupt one, on real Paperclip."""

import json
import os
import signal
import subprocess
import sys

import pytest
from msgspec.structs import replace

from office.base.errors import OfficeError
from office.keeper import life
from office.paperclip import issues
from office.records.plans import PlanStep, TaskPlan
from office.status.accept import accept
from office.status.waiting import wait
from office.tasks import actions, answers
from office.tasks.filing import Draft
from office.tasks.lookup import get_task, list_tasks
from office.tasks.plans import proposal
from office.tasks.plans.starting import start_plan
from office.tasks.plans.steps import as_entries, without
from office.tasks.state import State
from tests.support.model import ask, call, close, commit, say
from tests.support.plans import GOAL, is_for, is_planning, propose, script_steps, step
from tests.support.runs import after_a_sweep, rest, start
from tests.support.tasks import merge
from tests.support.waiting import DEADLINE, wait_for


def written_plan(office, *steps):
    task = proposal.new_plan(office, Draft(title=GOAL), [PlanStep(**each) for each in steps])
    return proposal.load_plan(office, task.key)


def states(office):
    return {task.title.removeprefix("Add "): task.state for task in list_tasks(office)}


def refusal(act, *arguments):
    with pytest.raises(OfficeError) as refused:
        act(*arguments)
    return refused.value.code


def test_subtasks_of_an_agent_are_edited_and_started_as_a_plan(model, office):
    def subtask(title, after=None):
        def reply(request):
            blockers = [] if after is None else [json.loads(request.results[after])["key"]]
            return call(
                "mcp__office__more_tools",
                name="file_subtask",
                arguments={"title": title, "blockers": blockers},
            )

        return reply

    model.script(subtask("One"), subtask("Two", 0), subtask("Three", 1), close())
    parent = rest(office, start(office, "Split it"))
    assert (parent.state, parent.reason) == (State.PLAN_READY, "3 steps proposed")
    shown = proposal.load_plan(office, parent.key)
    one, three = without(shown.proposed, shown.proposed[1])
    first = PlanStep(id="first", title="First")

    proposal.edit_plan(
        office, shown, as_entries([first, replace(one, blockers=("first",), verify="true"), three])
    )

    assert refusal(start_plan, office, shown) == "changed"
    started = start_plan(office, proposal.load_plan(office, parent.key), "me")
    waiting = dict.fromkeys(("One", "Three"), State.WAITING)
    assert states(office) == {
        "Split it": State.UNDER_WAY,
        "First": State.BY_HAND,
        "Two": State.GONE,
        **waiting,
    }
    filed = [get_task(office, each.key) for each in started.approved]
    assert [task.waits_for for task in filed] == [[], [filed[0].key], [one.key]]
    assert (filed[1].verify, started.task.assignee) == ("true", "")
    assert refusal(actions.assign, office, parent, "yes") == "is-plan"


def test_the_commands_refuse_what_is_no_plan_and_keep_a_faulty_edit(office, sandbox, monkeypatch):
    def cli(*words, **options):
        return sandbox.json("plan", *words, cwd=office.folder, **options)

    (listed := sandbox.root / "steps.csv").write_text("id;title;blockers\na;A;b\nb;B;a\n")
    assert "line 2" in cli("new", "--file", listed, status=1)["message"]
    assert list_tasks(office) == []
    listed.write_text("id;title;blockers\na;A;\nb;B;a\nc;C;b\n")
    key = cli("new", "--file", listed)["key"]

    monkeypatch.setenv("VISUAL", """sh -c 'sed "s/\\"B\\"/\\"\\"/" "$0" >"$0.new" && mv "$0.new" "$0"'""")
    assert "Your edit is kept" in cli("edit", key, status=1)["fix"]
    monkeypatch.setenv("VISUAL", """sh -c 'sed "s/\\"C\\"/\\"D\\"/" "$0" >"$0.new" && mv "$0.new" "$0"'""")
    cli("edit", key)
    left = cli("edit", key, "--drop", "B")["steps"]
    assert [(each["title"], each["blockers"]) for each in left] == [("A", []), ("D", ["a"])]

    assert cli("edit", key, "--discard", "--yes")["state"] == "todo"
    assert cli("show", key, status=1)["error"] == "no-plan"


@pytest.mark.full
def test_a_task_that_is_too_big_is_split_after_a_question_and_a_remark(model, office):
    model.script(commit({"half.txt": "half\n"}), close())
    task = rest(office, start(office, GOAL))
    waiting = start(office, "Later", blockers=(task.key,))
    model.script(ask("Tea or coffee?", "tea"), say("Asked."), when=is_planning)
    model.script(*propose(step("one"), step("two", "one")), when="Answer: tea")
    model.script(*propose(step("all")), when="One is enough")
    script_steps(model, "all")

    answers.answer(office, rest(office, proposal.split(office, task)), ["tea"])
    assert rest(office, task).reason == "2 steps proposed"
    shown = proposal.load_plan(office, task.key)
    proposal.edit_plan(office, shown, as_entries([replace(shown.proposed[0], title="Mine")]))
    proposal.send_back(office, proposal.load_plan(office, task.key), "One is enough")
    assert rest(office, task).reason == "1 step proposed"
    assert '"title": "Mine"' in model.requests[-1].prompt

    asked = len(model.requests)
    after_a_sweep(office)
    assert len(model.requests) == asked
    assert states(office) == {GOAL: State.PLAN_READY, "Later": State.WAITING}

    [filed] = start_plan(office, proposal.load_plan(office, task.key)).approved
    assert rest(office, task).state is State.UNDER_WAY
    assert f"`{task.branch}`, which will not be merged" in model.requests[asked].prompt
    merge(office, filed.key)
    wait_for(lambda: get_task(office, waiting.key).runs, "what waited for the plan", every=1)
    assert (office.folder / "all.txt").exists() and not (office.folder / "half.txt").exists()
    assert office.repo.tip(task.branch) == task.tip


@pytest.mark.full
def test_a_step_that_needs_a_person_holds_up_only_what_waits_for_it(model, office):
    shown = written_plan(office, step("stuck"), step("behind", "stuck"), step("free"), step("next", "free"))
    script_steps(model, "free", "next")
    model.script(ask("Which?"), say("Asked."), when=is_for("stuck"))

    start_plan(office, shown, land="auto")

    assert wait(office, shown.task.key, 3 * DEADLINE).reason == "2 of 4 steps landed"
    landed = dict.fromkeys(("free", "next"), State.MERGED)
    assert states(office) == {
        GOAL: State.UNDER_WAY,
        "stuck": State.QUESTION,
        "behind": State.WAITING,
        **landed,
    }
    issues.update_issue(office.api, shown.task.id, {"status": "cancelled"})  # As on Paperclip's own page.
    life.start(office)
    gone = dict.fromkeys((GOAL, "stuck", "behind"), State.GONE)
    wait_for(lambda: states(office) == gone | landed, "the rest to be cancelled", every=1)


@pytest.mark.full
def test_a_start_that_is_killed_is_finished_by_the_keeper_and_an_undo_opens_the_plan_again(office, sandbox):
    key = (task := written_plan(office, step("a"), step("b", "a"), step("c", "a")).task).key
    words = ["plan", "start", key, "--assign", "me", "--yes"]
    with subprocess.Popen([sys.executable, "-P", "-m", "office", *words], cwd=office.folder) as command:
        wait_for(lambda: issues.list_children(office.api, office.company_id, task.id), "a step", every=0.01)
        os.kill(command.pid, signal.SIGKILL)

    wait_for(lambda: not office.store.get(TaskPlan, task.id).filing, "the keeper to file the rest")

    assert len(list_tasks(office)) == 4
    assert states(office) == {
        GOAL: State.UNDER_WAY,
        "a": State.BY_HAND,
        "b": State.WAITING,
        "c": State.WAITING,
    }
    a, b, c = (get_task(office, each.key) for each in proposal.load_plan(office, key).approved)
    sandbox.commit(a.worktree, {"a.txt": "a\n"}, "Add a")
    actions.cancel(office, c)
    merge(office, a.key)
    accept(office, b)
    ended = rest(office, task)
    assert (ended.status, ended.reason) == ("done", "1 of 3 steps landed, 1 closed, 1 cancelled")
    sandbox.json("undo", a.key, "--yes", cwd=office.folder)
    assert rest(office, task).state is State.UNDER_WAY and get_task(office, key).status == "todo"
