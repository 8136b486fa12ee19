"""Whole runs under the settings that people really have."""

import json
from pathlib import Path

import pytest

from office.agents.logs import RunLog
from office.agents.team import add_agent, set_agent, thinking_of
from office.base.errors import OfficeError
from office.config.project import set_value
from office.costs.ledger import task_cost
from office.harnesses.registry import harness
from office.launcher.protected_files import ALLOW, REFUSE
from office.tasks.answers import answer
from office.tasks.lookup import get_task
from office.tasks.state import State
from tests.support.model import UNPRICED_MODEL, ask, call, close, commit, finish, hang, say, shell
from tests.support.runs import marked_processes, record_of, rest, start, statuses, working_in
from tests.support.waiting import wait_for


def test_claude_obeys_what_the_user_forbids_and_the_person_is_asked_for_a_protected_file(
    only_claude, model, office, sandbox
):
    only_claude.use_key(permissions={"deny": ["Read(./.env)"]}, attribution={"commit": "", "pr": ""})
    forbidden = json.dumps({"permissions": {"deny": ["Read(/private/**)"]}})
    files = {".env": "TOKEN=hush\n", "private/a.txt": "hush\n", ".claude/settings.json": forbidden}
    sandbox.commit(office.folder, files)
    writes = [call("Write", file_path=name, content="a=1\n") for name in (".husky/pre-commit", ".npmrc")]
    reads = [call("Read", file_path=name) for name in (".env", "private/a.txt")]
    model.script(*reads, *writes, commit({"a.txt": "a\n"}), close(), say("Most of it is done."))
    model.script(*writes, *finish({"b.txt": "b\n"}), when=ALLOW)

    task = rest(office, start(office))

    told = json.dumps(model.requests[-1].body)
    assert "hush" not in told and "Co-Authored-By: Claude" not in told
    assert task.state is State.QUESTION
    asked = [question.prompt.rpartition(" ")[2] for question in task.questions[0].payload.questions]
    assert asked == [".husky/pre-commit", ".npmrc"]

    task = rest(office, answer(office, task, [REFUSE, ALLOW]))

    assert (task.state, statuses(task)) == (State.READY, ["succeeded"] * 2)
    assert (task.worktree / ".npmrc").read_text() == "a=1\n" and not (
        task.worktree / ".husky/pre-commit"
    ).exists()
    # A takeover is counted from the conversation's own file.
    stored = harness("claude").conversation_usage(Path(record_of(office, task).conversation))
    assert sum(each.input for each in stored) == task_cost(office, task.id, []).input_tokens > 0


def test_the_agents_own_question_stays_beside_that_for_a_protected_file(only_claude, model, office):
    model.script(
        call("Write", file_path=".npmrc", content="a=1\n"), ask("Which mirror?", "Ours"), say("Asked.")
    )
    [request] = rest(office, start(office)).questions
    own, ours = request.payload.questions
    assert (own.prompt, [each.label for each in own.choices]) == ("Which mirror?", ["Ours"])
    assert ours.prompt.endswith(".npmrc")


def test_a_run_has_its_level_of_thinking_and_ends_at_the_time_limit(harness_name, model, office, sandbox):
    def set_to(*words, **options):
        return sandbox.json("agent", "set", "Builder", "--thinking", *words, cwd=office.folder, **options)

    if harness_name == "pi":
        model.set_up_pi(sandbox.home, thinks=True)
    assert "low, " in set_to("lwo", "--max-runs", "2", status=1)["fix"]
    changed = set_to(" Low")
    assert (changed["thinking"], changed["runs_at_once"]) == ("low", 5)
    model.script(shell("tail -f README.md"), hang())  # Codex leaves a long command running, and asks again.
    task = start(office)
    wait_for(lambda: "tail" in working_in(office.worktrees_dir), "the command")
    if harness_name != "opencode":  # Codex tells of a command a moment after it has started it.
        log = RunLog(office, get_task(office, task.id).last_run.id)
        wait_for(lambda: any("tail -f" in entry.text for entry in log.read_new().entries), "its call")
    set_value(office.folder, "budget.run_minutes", "0.01")

    task = rest(office, task)

    assert {request.effort for request in model.requests} == {"low"}
    assert (task.state, task.status, statuses(task)) == (State.FAILED, "blocked", ["failed"])
    doing = "." if harness_name == "opencode" else ", in the call `tail -f README.md`"
    assert f"time limit of 0.01 min{doing}" in task.reason
    assert not marked_processes(record_of(office, task).tree)
    assert "tail" not in working_in(office.worktrees_dir)


def test_a_level_of_thinking_goes_along_to_a_model_that_has_it(claude, model, office):
    model.set_up_pi(Path.home(), thinks=True)
    with pytest.raises(OfficeError, match="free-form in Pi has no levels"):
        add_agent(office, "Deep", "builder", model=UNPRICED_MODEL, thinking="high")
    agent = add_agent(office, "Deep", "builder", thinking="high")
    assert thinking_of(agent := set_agent(office, agent, harness="claude")) == "high"
    assert thinking_of(agent := set_agent(office, agent, thinking="default")) == ""
    assert thinking_of(agent := set_agent(office, agent, thinking="max")) == "max"
    assert thinking_of(set_agent(office, agent, harness="pi")) == ""
