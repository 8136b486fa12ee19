"""What is particular to Codex: its two kinds of model, its logins, and its record of a conversation."""

import json
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from office.base.errors import OfficeError
from office.harnesses.codex_rollout import Replies
from office.harnesses.logins import remember_environment, remembered_names
from office.harnesses.registry import harness, require_model
from office.records.runs import Usage
from office.runs.once import run_once
from tests.support.harnesses import CODEX_MODELS
from tests.support.mcp import mcp_servers
from tests.support.model import KEY, call, say, shell


@pytest.mark.parametrize("name", CODEX_MODELS)
def test_each_kind_of_model_is_shown_the_declared_tools(codex, model, sandbox, name):
    model.script(shell("echo 42"), call("mcp__wanted__ping"), say("Both."))
    servers = mcp_servers("wanted")["mcpServers"]
    outcome = run_once("codex", name, "x", "Go.", sandbox.root, "all", servers, thinking="high")

    first, last = model.requests[0], model.requests[-1]
    assert "mcp__wanted__ping" in first.tools and not [tool for tool in first.tools if "agent" in tool]
    assert ("exec" in first.tools) == (name == CODEX_MODELS[0]) and first.body["reasoning"][
        "effort"
    ] == "high"
    assert [result.strip() for result in last.results] == ["42", "pong"]
    called = [(entry.tool, entry.text) for entry in outcome.entries if entry.kind == "tool-call"]
    assert called == [("exec_command", "echo 42"), ("mcp__wanted__ping", "")]
    assert sorted(path.name for path in codex.folder.iterdir() if path.is_file()) == [
        "auth.json",
        "config.toml",
    ]


def test_a_reply_is_counted_while_its_command_still_runs(codex, model, sandbox):
    model.script(shell("sleep 600"))
    cancel = threading.Event()
    outcome = run_once(
        "codex", None, "x", "Go.", sandbox.root, "all", cancel=cancel, on_usage=lambda _: cancel.set()
    )
    assert (outcome.failure.kind, outcome.usage.tokens, len(model.requests)) == ("stopped", 1100, 1)


def test_another_provider_is_reached_with_the_key_that_its_settings_name(codex, model, sandbox, monkeypatch):
    router = {"name": "Router", "base_url": f"{model.url}/v1", "env_key": "ROUTER_SECRET"}
    codex.use_key(model="coder", model_provider="router", model_providers={"router": router})
    codex.login.unlink()
    assert not harness("codex").signed_in()
    monkeypatch.setenv("ROUTER_SECRET", KEY)
    remember_environment()
    monkeypatch.delenv("ROUTER_SECRET")

    outcome = run_once("codex", "free-form", "x", "Go.", sandbox.root, "none")

    assert "ROUTER_SECRET" in remembered_names() and outcome.failure is None
    assert (outcome.usage.provider, outcome.usage.model) == ("router", "free-form")


def test_a_login_is_told_from_a_key_and_from_none(codex, monkeypatch):
    chosen = harness("codex")
    assert not require_model(chosen, None).subscription
    assert chosen.find_model("gpt-5.55", chosen.catalog()) is None
    codex.login.write_text(json.dumps({"auth_mode": "chatgpt", "tokens": {"access_token": KEY}}))
    assert require_model(chosen, None).subscription
    codex.login.unlink()
    monkeypatch.setenv("OPENAI_API_KEY", KEY)  # Codex does not take this one.
    assert not chosen.signed_in()
    monkeypatch.setenv("CODEX_API_KEY", KEY)
    assert chosen.catalog().by_variable and not require_model(chosen, None).subscription


def test_damaged_settings_are_named_and_stop_no_other_harness(codex):
    codex.config.write_bytes(b'\xef\xbb\xbfmodel = "gpt-5.5"\r\n')
    assert harness("codex").catalog().default == "gpt-5.5"
    codex.config.write_text('model_provider = "router')
    with pytest.raises(OfficeError, match=r"config\.toml is not valid TOML"):
        harness("codex").catalog()
    remember_environment()
    assert harness("pi").signed_in() and harness("codex").extras().mcp_servers == {}


def test_each_reply_is_counted_once_however_the_record_is_cut(tmp_path):
    rollout = tmp_path / "2030/01/01/rollout-1.jsonl"
    rollout.parent.mkdir(parents=True)

    @given(st.lists(st.integers(1, 10**6), max_size=5), st.binary(max_size=20), st.integers(1, 200))
    @settings(max_examples=40)
    def holds(counts, noise, size):
        def record(count):
            told = {"usage": {"input_tokens": count, "output_tokens": 1}}
            return json.dumps({"type": "token_usage_record", "payload": told}).encode() + b"\n"

        rollout.write_bytes(record(7))  # Of an earlier run.
        replies, transcript = Replies(tmp_path), harness("codex").transcript()
        whole = b"".join(record(count) + noise + b"\n" for count in counts)
        for start in range(0, len(whole), size):
            with rollout.open("ab") as file:
                file.write(whole[start : start + size])
            for line in replies.read_new():
                transcript.feed(line)
        assert (transcript.usage.input, transcript.usage.output) == (sum(counts), len(counts))

    holds()


def test_without_that_record_the_total_less_the_earlier_runs_counts():
    transcript = harness("codex").transcript(Usage(input=800, cache_read=200, output=100))
    total = {"input_tokens": 3000, "cached_input_tokens": 600, "output_tokens": 300}
    transcript.feed(json.dumps({"type": "turn.completed", "usage": total}))
    assert transcript.usage == Usage(input=1600, cache_read=400, output=200)
