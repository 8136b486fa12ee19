"""Real runs: Paperclip starts the launcher, which starts the real harness on the scripted model."""

import json
import os
import signal
from pathlib import Path

import pytest

from office.agents.failures import explain
from office.agents.logs import RunLog
from office.agents.pausing import pause, resume
from office.agents.shim import shim_path
from office.agents.team import default_agent, set_agent
from office.config.notes import set_notes
from office.config.project import set_value
from office.costs.money import price
from office.paperclip import agents, runs
from office.records.runs import RunRecord, log_path, run_dir
from office.tasks import actions
from office.tasks.answers import answer
from office.tasks.lookup import get_task
from office.tasks.state import State
from tests.support.model import KEY, ask, call, close, commit, fail, finish, hang, say, shell, write
from tests.support.runs import marked_processes, record_of, record_once, rest, start, statuses
from tests.support.waiting import DEADLINE, wait_for

TYPED = 'Print with printf("a\\n") into C:\\new. {{agent.name}} $HOME `id`'


def test_a_task_is_done_and_its_conversation_continues(harness_name, model, office, sandbox):
    set_notes(office.folder, "Spell colour with a u.")
    set_value(office.folder, "gate.setup", 'echo "$OFFICE_PORT" >> "$HOME/was-set-up"')
    model.script(
        shell("env"),
        write({"STATUS.md": "ok\n"}),
        call("mcp__office__set_status", status="done"),
        *finish({"STATUS.md": "ok\n"}),
    )
    task = rest(office, start(office, description=TYPED, verify="test -f STATUS.md"))

    assert (task.state, statuses(task)) == (State.READY, ["succeeded"]), task.reason
    assert sandbox.git(office.folder, "show", f"{task.branch}:STATUS.md") == "ok"
    assert not (office.folder / "STATUS.md").exists()
    first, last = model.requests[0], model.requests[-1]
    assert TYPED in first.prompt and "test -f STATUS.md" in first.prompt
    assert (run_dir(office.store, task.last_run.id) / "bundle/prompt.md").read_text() in first.system
    assert "Spell colour with a u." in first.system
    seen = dict(line.split("=", 1) for line in last.results[0].splitlines() if "=" in line)
    assert {name.removeprefix("PAPERCLIP_") for name in seen if name.startswith("PAPERCLIP_")} == {
        *("API_URL", "API_KEY", "RUN_ID", "TASK_ID", "AGENT_ID", "COMPANY_ID")
    }
    assert not {"BETTER_AUTH_SECRET", "DATABASE_URL", "AGENT_HOME"} & seen.keys()
    assert seen["HOME"] == str(sandbox.home) and str(sandbox.bin) in seen["PATH"]
    for_the_run, _for_its_check = (sandbox.home / "was-set-up").read_text().split()
    assert for_the_run == seen["OFFICE_PORT"]
    assert "Not committed: STATUS.md" in last.results[2]
    log = log_path(office.store, task.last_run.id).read_text()
    assert seen["PAPERCLIP_API_KEY"] not in log and KEY not in log
    record = record_of(office, task)
    assert (record.harness, record.agent_name, record.failure) == (harness_name, "Builder", None)
    assert (record.usage.input, record.usage.output) == (5000, 500)
    assert record.manifest.role == "builder" and len(record.manifest.files) == 3
    own = RunLog(office, task.last_run.id).read_all().entries
    assert [entry.kind for entry in own].count("tool-result") == 4
    assert sorted((entry.kind, entry.text) for entry in own[-2:]) == [
        ("text", "Finished."),
        ("tokens", "1,000 in, 100 out"),
    ]

    set_notes(office.folder, "Spell color without one.")
    model.script(close())
    task = rest(office, actions.tell(office, task, "Now \\n more."))

    again, resumed = model.requests[-1], record_of(office, task)
    assert TYPED in again.prompts[0] and TYPED not in again.prompt and "Now \\n more." in again.prompt
    assert "Spell color without one." in again.system and "with a u" not in again.system
    assert task.status == "done" and len(statuses(task)) == 2
    assert (resumed.usage.input, resumed.usage.output) == (2000, 200)
    assert price(resumed.usage).usd == pytest.approx(price(record.usage).usd * 2 / 5)
    assert price(resumed.usage).source == ("genai-prices" if harness_name == "codex" else "reported")

    log_path(office.store, task.last_run.id).unlink()
    from_paperclip = RunLog(office, task.last_run.id)
    assert "Done." in [entry.text for entry in from_paperclip.read_all().entries]
    assert from_paperclip.usage.input == 2000 and from_paperclip.read_new().lines == []


def test_a_failure_is_named_and_not_repeated_and_a_retry_continues(harness_name, model, office):
    model.script(write({"half.txt": "half\n"}), fail(401))
    task = rest(office, start(office, description="The long way round."))

    assert (task.state, task.status) == (State.FAILED, "blocked")
    assert "refused the login" in task.reason and "401" in task.reason
    assert statuses(task) == ["failed"]
    assert record_of(office, task).usage.input == 1000

    model.script(fail(502, times=1), *finish({"half.txt": "whole\n"}))
    task = rest(office, actions.retry(office, task))

    assert task.state is State.READY
    assert statuses(task) == ["succeeded", "failed"]
    assert "The long way round." in model.requests[-1].prompts[0] and "cut short" in model.requests[-1].prompt


def test_the_agent_asks_and_gets_the_answer(model, office):
    model.script(ask("Which colour?", "red", "blue"), say("Waiting."))
    model.script(*finish({"colour.txt": "teal\n"}), when="teal")
    task = rest(office, start(office))
    assert (task.state, task.reason) == (State.QUESTION, "Which colour?")

    task = rest(office, answer(office, task, ["teal, as in C:\\new"]))
    assert task.state is State.READY and "teal, as in C:\\new" in model.requests[-1].prompt


def test_a_budget_stops_a_run_halfway_and_nothing_retries_it(model, office):
    set_value(office.folder, "budget.task_usd", "0.008")
    model.script(shell("true"), shell("true"), hang())
    task = rest(office, start(office))

    assert (task.state, task.status, len(statuses(task))) == (State.OVER_BUDGET, "blocked", 1)
    assert record_of(office, task).usage.input == 2000

    asked = len(model.requests)
    agents.wake(office.api, task.agent_id, task.id)
    task = rest(office, actions.once_woken(office, task))
    assert (task.state, len(statuses(task)), len(model.requests)) == (State.OVER_BUDGET, 2, asked)


def test_a_pause_stops_the_run_with_its_tokens_and_resuming_continues_it(model, office):
    model.script(shell("true"), waiting := hang())
    task = start(office)
    assert waiting.reached.wait(DEADLINE)
    record_once(office, task, lambda record: record.usage.input, "the first reply to be counted")

    builder = pause(office, default_agent(office))
    record = record_once(office, task, lambda record: record.ended_at, "the launcher to end")
    assert (record.usage.input, record.failure.kind, marked_processes(record.tree)) == (1000, "stopped", [])
    assert rest(office, task).state is State.PAUSED

    model.script(*finish({"a.txt": "a\n"}))
    stopped = get_task(office, task.id)
    resume(office, builder)
    task = rest(office, actions.once_woken(office, stopped))
    assert task.state is State.READY and len(model.requests[-1].prompts) == 2


def test_killing_the_launcher_ends_the_harness_and_what_it_started(model, office):
    model.script(shell("setsid sleep 600 >/dev/null 2>&1 </dev/null &"), waiting := hang())
    task = start(office)
    assert waiting.reached.wait(DEADLINE)
    record_once(office, task, lambda record: record.usage.input, "the first reply to be counted")
    task = get_task(office, task.id)
    record = record_of(office, task)
    assert len(marked_processes(record.tree)) >= 2

    os.kill(record.process.pid, signal.SIGKILL)

    wait_for(lambda: not marked_processes(record.tree), "the harness to end")
    run = wait_for(
        lambda: (run := runs.get_run(office.api, task.last_run.id)).failed and run, "the run to fail"
    )
    assert "killed" in explain(office.store, run) and not record_of(office, task).live


def test_a_timed_out_run_keeps_its_tokens(claude, model, office):
    set_agent(office, default_agent(office), harness="claude")
    agents.update_agent(office.api, default_agent(office).id, {"adapterConfig": {"timeoutSec": 45}})
    model.script(shell("true"), hang())
    task = start(office)

    def timed_out_after_a_reply():
        """On a busy machine the time may pass before one, and Paperclip then tries again."""
        ended = [run for run in runs.task_runs(office.api, task.id) if run.status == "timed_out"]
        records = ((run, office.store.get(RunRecord, run.id)) for run in ended)
        return next(((run, record) for run, record in records if record and record.usage.tokens), None)

    run, record = wait_for(timed_out_after_a_reply, "a run to time out", timeout=400, every=1)

    assert (record.usage.input, record.usage.output) == (1000, 100)
    assert "time limit" in explain(office.store, run)
    wait_for(lambda: not marked_processes(record.tree), "the harness to end")


def test_a_key_that_is_only_a_variable_reaches_the_model_and_is_kept_private(model, company, sandbox):
    model.set_up_pi(Path.home(), key="$ROUTER_PASS")
    model.rules.keys = {"only-in-the-shell"}
    os.environ.update(ROUTER_PASS="only-in-the-shell", SHOP_API_KEY="not-for-agents")
    office = sandbox.adopt(sandbox.repo())
    del os.environ["ROUTER_PASS"]
    model.script(shell("env"), commit({"a.txt": "a\n"}))
    model.script(close(), when="still open")
    task = rest(office, start(office))

    assert {request.key for request in model.requests} == {"only-in-the-shell"}
    assert "not-for-agents" not in model.requests[1].results[0]
    assert (task.state, task.status, len(statuses(task))) == (State.READY, "done", 2)
    files = [
        path
        for path in sandbox.office_home.rglob("*")
        if path.is_file() and "conversations" not in path.parts
    ]
    holders = [path for path in files if b"only-in-the-shell" in path.read_bytes()]
    assert [(path.name, path.stat().st_mode & 0o777) for path in holders] == [
        ("agent-environment.json", 0o600)
    ]
    assert "only-in-the-shell" not in shim_path(office).read_text() + json.dumps(
        default_agent(office).adapter_config
    )
