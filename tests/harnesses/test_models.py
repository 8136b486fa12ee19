"""Logins, model lists and failed model calls, with the real programs."""

import json
import os
import threading
from pathlib import Path
from unittest.mock import patch

import pytest

from office.base.errors import OfficeError
from office.harnesses.endpoint import Endpoint, model_endpoint
from office.harnesses.logins import remember_environment, remembered_names, user_environment
from office.harnesses.registry import harness, preferred_harness, require_model
from office.runs.once import run_once
from tests.support.model import KEY, MODEL, UNPRICED_MODEL, USD_PER_REPLY, fail, hang, say, shell
from tests.support.ports import free_port

pytestmark = pytest.mark.usefixtures("runtime")


def once(name, model=None, **options):
    return run_once(name, model, "Be brief.", "Go.", Path.home(), "all", **options)


def edit_pi_providers(change):
    path = Path.home() / ".pi/agent/models.json"
    settings = json.loads(path.read_text())
    change(settings["providers"])
    path.write_text(json.dumps(settings))


def test_pi_lists_the_users_models_despite_a_warning_and_sees_a_new_one(model):
    pi, settings = harness("pi"), Path.home() / ".pi/agent/settings.json"
    settings.write_text(json.dumps({**json.loads(settings.read_text()), "enabledModels": ["no-such-model"]}))
    assert (pi.models(), require_model(pi, None).name) == ([MODEL, UNPRICED_MODEL], MODEL)
    assert model_endpoint("pi", "coder") == Endpoint(f"{model.url}/v1", KEY, "coder", anthropic=False)

    with pytest.raises(OfficeError, match=f"no model 'scripted/codr'. The nearest: {MODEL}"):
        require_model(pi, "scripted/codr")

    edit_pi_providers(lambda providers: providers["scripted"]["models"].append({"id": "vendor/new"}))
    model.rules.models.add("vendor/new")
    assert "scripted/vendor/new" in pi.models()
    assert once("pi", "vendor/new").failure is None and model.requests[-1].body["model"] == "vendor/new"


def test_with_no_login_nothing_runs(sandbox):
    os.environ["PI_OFFLINE"] = "1"
    assert not harness("pi").signed_in() and not harness("claude").installed()
    assert preferred_harness().name == "pi" and model_endpoint("pi", None) is None
    failure = once("pi").failure
    assert failure.kind == "model" and "office agent login" in failure.message
    assert "not on your PATH" in once("claude").failure.message


def test_a_claude_subscription_is_chosen_and_needs_no_key(only_claude, model):
    claude = preferred_harness()
    assert claude.name == "claude" and {"default", "opus", "sonnet"} <= set(claude.models())
    assert model_endpoint("claude", None) is None
    outcome = once("claude")
    assert outcome.failure is None and outcome.usage.subscription and outcome.usage.provider == "anthropic"

    only_claude.sign_out()
    assert not claude.signed_in()
    only_claude.use_key()
    assert model_endpoint("claude", "claude-older-1") == Endpoint(
        model.url, KEY, "claude-older-1", True, False
    )
    assert not require_model(claude, None).subscription


def test_a_price_is_reported_only_where_the_harness_has_one(model):
    model.tokens.cached = 400
    priced, unpriced = once("pi").usage, once("pi", UNPRICED_MODEL).usage
    assert (priced.input, priced.cache_read, priced.output) == (1000, 400, 100)
    assert priced.reported_usd == pytest.approx(USD_PER_REPLY + 400 * 0.3e-6)
    assert (unpriced.tokens, unpriced.reported_usd, unpriced.model) == (1500, None, "free-form")


@pytest.mark.parametrize(("status", "kind"), [(429, "limit"), (502, "provider")])
@pytest.mark.full
def test_a_failing_router_is_named_and_asked_only_a_few_times(harness_name, model, status, kind):
    model.script(fail(status))
    failure = once(harness_name).failure
    assert failure.kind == kind and str(status) in failure.message
    assert 1 <= len(model.requests) <= {"pi": 4, "claude": 4, "codex": 30, "opencode": 6}[harness_name]


# The last two take a minute to give up.
@pytest.mark.parametrize(
    "harness_name",
    ["pi", "claude", *(pytest.param(name, marks=pytest.mark.full) for name in ("codex", "opencode"))],
    indirect=True,
)
def test_a_lost_network_is_named(harness_name, model, request):
    closed = f"http://127.0.0.1:{free_port()}"
    if harness_name == "pi":
        edit_pi_providers(lambda providers: providers["scripted"].update(baseUrl=closed))
    else:
        own = request.getfixturevalue(harness_name)
        own.url = closed
        own.use_key()
    assert once(harness_name).failure.kind == "network"


def test_a_cancelled_run_keeps_the_tokens_of_its_replies(harness_name, model):
    model.script(shell("true"), hang(), say("Never."))
    cancel = threading.Event()
    outcome = once(harness_name, cancel=cancel, on_usage=lambda _usage: cancel.set())
    assert (outcome.failure.kind, outcome.usage.input, outcome.usage.output) == ("stopped", 1000, 100)


def test_only_what_a_model_needs_is_kept_from_the_shell(sandbox):
    shell_has = {
        "OPENAI_API_KEY": "a",
        "AWS_SECRET_ACCESS_KEY": "b",
        "PAPERCLIP_API_KEY": "c",
        "NPM_TOKEN": "d",
    }
    os.environ.update(shell_has)
    remember_environment()
    assert remembered_names() == ["OPENAI_API_KEY"]

    del os.environ["OPENAI_API_KEY"]
    os.environ["CLAUDE_CODE_USE_BEDROCK"] = "1"
    remember_environment()
    assert user_environment().keys() & shell_has.keys() == {"OPENAI_API_KEY", "AWS_SECRET_ACCESS_KEY"}

    remember_environment(forget=True)
    assert "OPENAI_API_KEY" not in user_environment()


def test_having_no_login_is_found_out_with_one_start_of_the_harness(runtime, sandbox):
    pi = harness("pi")
    with patch.object(pi, "_ask", wraps=pi._ask) as ask, pytest.raises(OfficeError, match="no login"):
        require_model(pi, None)
    assert ask.call_count == 1
