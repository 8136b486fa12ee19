"""The harnesses as people really have them set up."""

import json
import os
from pathlib import Path

import pytest

from office.base.errors import OfficeError
from office.harnesses.endpoint import model_endpoint
from office.harnesses.environment import direct_to_loopback
from office.harnesses.logins import remember_environment
from office.harnesses.registry import harness, preferred_harness, require_model
from office.runs.once import run_once
from tests.support.claude import install_claude
from tests.support.model import KEY, call, fail, say, shell
from tests.support.model_wire import Tokens
from tests.support.ports import free_port

pytestmark = pytest.mark.usefixtures("runtime")


def once(name, model=None, **options):
    return run_once(name, model, "Be brief.", "Go.", Path.home(), "all", **{"timeout": 120, **options})


def test_claudes_long_context_is_no_part_of_a_models_id(claude, model):
    claude.use_key(model="opus[1m]")
    assert model_endpoint("claude", None).model == "claude-opus-5-6"
    assert model_endpoint("claude", "sonnet[1m]").model == "claude-sonnet-5-6"
    assert once("claude", "sonnet[1m]").failure is None

    os.environ["ANTHROPIC_CUSTOM_HEADERS"] = "X-Team: shop"
    model.rules.headers = {"x-team": "shop"}
    assert model_endpoint("claude", None) is None and once("claude").failure is None


def test_claude_ends_with_its_result_though_a_command_was_meant_for_the_background(claude, model):
    model.script(call("Bash", command="sleep 1", run_in_background=True), say("Started."))
    outcome = once("claude")
    [bash] = (tool for tool in model.requests[0].body["tools"] if tool["name"] == "Bash")
    assert "run_in_background" not in bash["input_schema"]["properties"]
    assert (outcome.failure, outcome.text, len(model.requests)) == (None, "Started.", 2)


def test_the_agents_thinking_level_outranks_claudes_settings(claude, model):
    claude.use_key(effortLevel="low")
    once("claude")
    os.environ["CLAUDE_CODE_EFFORT_LEVEL"] = "high"
    once("claude")
    once("claude", thinking="max")
    assert [each.effort for each in model.requests] == ["low", "high", "max"]


@pytest.mark.full
def test_an_old_claude_is_named_before_any_run(only_claude, sandbox, model):
    (sandbox.bin / "claude").unlink()
    (sandbox.bin / "claude").symlink_to(install_claude("2.1.252"))
    with pytest.raises(OfficeError, match="is too old: it lacks --system-prompt-snapshot") as raised:
        require_model(preferred_harness(), None)
    assert "`claude update`" in raised.value.fix and not model.requests


@pytest.mark.parametrize(
    ("name", "switch", "needed"),
    [
        ("claude", "CLAUDE_CODE_USE_BEDROCK", "AWS_PROFILE AWS_REGION AWS_CONFIG_FILE"),
        ("claude", "CLAUDE_CODE_USE_ANTHROPIC_AWS", "AWS_PROFILE"),
        ("claude", "CLAUDE_CODE_USE_VERTEX", "CLOUD_ML_REGION VERTEX_REGION_CLAUDE_4_0_OPUS CLOUDSDK_CONFIG"),
        ("claude", "CLAUDE_CODE_USE_FOUNDRY", "ANTHROPIC_FOUNDRY_RESOURCE AZURE_CLIENT_ID AZURE_TENANT_ID"),
        ("claude", "ALL_PROXY", "API_TIMEOUT_MS BASH_MAX_TIMEOUT_MS CLAUDE_CODE_CERT_STORE"),
        ("pi", "AWS_BEARER_TOKEN_BEDROCK", "AWS_REGION AWS_ENDPOINT_URL_BEDROCK_RUNTIME"),
        ("pi", "all_proxy", "NODE_USE_SYSTEM_CA"),
    ],
)
def test_a_run_gets_the_variables_of_its_cloud_and_network(sandbox, name, switch, needed):
    """No harness is started, so none looks for a cloud's credentials."""
    shell_has = dict.fromkeys((switch, *needed.split(), "AZURE_DEVOPS_EXT_PAT"), "1")
    os.environ.update(shell_has)
    remember_environment()
    for each in shell_has:
        del os.environ[each]
    assert shell_has.keys() - harness(name).environment().keys() == {"AZURE_DEVOPS_EXT_PAT"}


def test_an_aws_profile_goes_along_once_pi_is_set_up_for_bedrock(model):
    os.environ["AWS_PROFILE"] = "work"
    assert "AWS_PROFILE" not in harness("pi").environment()
    (Path.home() / ".pi/agent/settings.json").write_text('{"enabledModels": ["amazon-bedrock/*"]}')
    assert harness("pi").environment()["AWS_PROFILE"] == "work"


def test_a_model_on_loopback_is_not_sought_through_the_proxy(harness_name):
    closed = f"http://127.0.0.1:{free_port()}"
    os.environ.update(HTTP_PROXY=closed, HTTPS_PROXY=closed, NO_PROXY="intranet.test")
    os.environ.pop("no_proxy", None)
    assert once(harness_name).failure is None
    assert harness(harness_name).environment()["no_proxy"].startswith("intranet.test,")


def test_without_a_proxy_or_with_none_for_any_host_nothing_is_added():
    assert direct_to_loopback({}) == {}
    assert direct_to_loopback({"ALL_PROXY": "x", "NO_PROXY": "*"})["NO_PROXY"] == "*"


def test_the_call_by_which_claude_shortens_a_conversation_is_counted(claude, model):
    def grows(request):
        model.tokens = Tokens(input=990_000 if len(model.requests) == 3 else 1000)
        sent.append(model.tokens.input)
        return shell("true") if len(model.requests) < 4 else say("<summary>So far, so good.</summary>")

    sent = []
    model.answer(lambda _request: True, grows)
    outcome = once("claude")
    assert any("shortened" in entry.text for entry in outcome.entries)
    assert (outcome.usage.input, outcome.usage.output) == (sum(sent), 100 * len(sent))


def test_what_pi_spends_beside_its_replies_is_counted(model):
    cost = {"input": 0, "output": 0, "cacheRead": 0.015, "cacheWrite": 0, "total": 0.015}
    usage = {"input": 0, "output": 0, "cacheRead": 500, "cacheWrite": 0, "totalTokens": 500, "cost": cost}
    record = json.dumps({"kind": "cache_warm", "provider": "scripted", "model": "coder", "usage": usage})
    extension = Path.home() / "warm.js"
    extension.write_text(f'export default (pi) => pi.on("turn_start", () => pi.appendUsage({record}));')
    used = once("pi", extensions=[str(extension)]).usage
    assert (used.input, used.cache_read, used.reported_usd) == (1000, 500, pytest.approx(0.0195))


@pytest.mark.parametrize(
    ("name", "failure", "kind"),
    [
        ("pi", fail(500, message="Sorry"), "provider"),
        ("pi", fail(402), "credit"),
        ("claude", fail(400, message="Your credit balance is too low to access the API."), "credit"),
    ],
)
def test_a_providers_refusal_gets_its_cause(claude, model, name, failure, kind):
    model.set_up_pi(Path.home(), api="openai-responses")
    model.script(failure)
    assert once(name).failure.kind == kind


def test_a_plan_that_is_used_by_key_is_a_subscription(opencode):
    os.environ.update(KIMI_API_KEY=KEY, ZAI_API_KEY=KEY, DEEPSEEK_API_KEY=KEY)
    plans = {each.provider: each.subscription for each in harness("pi").catalog().models}
    assert plans == {"kimi-coding": True, "zai": True, "deepseek": False, "scripted": False}
    expected = {"opencode-go": True, "kimi-code-plan-global": True, "zai-coding-plan": True, "zai": False}
    opencode.login.write_text(json.dumps({name: {"type": "api", "key": KEY} for name in expected}))
    plans = {each.provider: each.subscription for each in harness("opencode").catalog().models}
    assert expected.items() <= plans.items()
