"""Whole runs under the settings that people really have."""

import json
from pathlib import Path

from office.config.harness import set_value
from office.costs.ledger import task_cost
from office.harnesses.registry import harness
from office.launcher.protected_files import ALLOW, REFUSE
from office.tasks.answers import answer
from office.tasks.state import State
from tests.support.model import ask, call, close, commit, finish, say, shell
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


def test_a_command_that_never_ends_meets_the_time_limit(model, office):
    model.script(shell("tail -f README.md"))
    task = start(office)
    wait_for(lambda: "tail" in working_in(office.worktrees_dir), "the command")
    set_value(office.folder, "budget.run_minutes", "0.01")

    task = rest(office, task)

    assert (task.state, task.status, statuses(task)) == (State.FAILED, "blocked", ["failed"])
    assert "time limit of 0.01 min, in the call `tail -f README.md`" in task.reason
    assert not marked_processes(record_of(office, task).tree)


def test_the_thinking_level_is_set_and_reaches_the_model(only_claude, model, office, sandbox):
    def set_to(*words, **options):
        return sandbox.json("agent", "set", "Builder", "--thinking", *words, cwd=office.folder, **options)

    assert "low, medium, high" in set_to("off", "--max-runs", "2", status=1)["fix"]
    changed = set_to(" XHigh")
    assert (changed["thinking"], changed["runs_at_once"], changed["model"]) == ("xhigh", 5, "default")
    model.script(*finish({"a.txt": "a\n"}))
    assert rest(office, start(office)).state is State.READY
    assert model.requests[-1].body["output_config"]["effort"] == "xhigh"
    assert set_to("default")["thinking"] is None
