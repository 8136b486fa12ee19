"""The scripted model, which every other test of a harness relies on."""

from pathlib import Path

import httpx
import pytest

from office.runs.once import run_once
from tests.support.model import KEY, say, shell
from tests.support.model_wire import Tokens


@pytest.mark.parametrize("api", ["openai-completions", "openai-responses", "anthropic-messages"])
def test_pi_holds_a_conversation_in_each_wire_format(runtime, model, api):
    model.set_up_pi(Path.home(), api=api)
    model.tokens = Tokens(cached=200, reasoning=30)
    model.script(shell("printf seen"), say("That is all."))

    outcome = run_once("pi", None, "Be brief.", "Go.", Path.home(), "all")

    usage, last = outcome.usage, model.requests[-1]
    assert (outcome.text, usage.input, usage.cache_read, usage.output) == ("That is all.", 2000, 400, 200)
    assert (last.prompts, last.turn, last.results) == (["Go."], 1, ["seen"])
    assert last.system.startswith("Be brief.") and "bash" in last.tools


@pytest.mark.parametrize(
    ("path", "headers", "body", "status"),
    [
        ("/v1/messages", {}, {}, 200),
        ("/messages", {}, {}, 404),
        ("/v1/v1/messages", {}, {}, 404),
        ("/v1/messages", {"x-api-key": "another"}, {}, 401),
        ("/v1/chat/completions", {}, {}, 401),
        ("/v1/messages", {"anthropic-version": ""}, {}, 400),
        ("/v1/messages", {}, {"model": "opus"}, 404),
        ("/v1/messages", {}, {"model": "claude-opus-5-6[1m]"}, 404),
        ("/v1/messages", {}, {"max_tokens": None}, 400),
        ("/v1/messages", {}, {"tools": [{"name": "a.b"}]}, 400),
        ("/v1/responses", {"authorization": f"Bearer {KEY}"}, {}, 400),
        ("/v1/responses", {"authorization": f"Bearer {KEY}"}, {"input": "Go."}, 200),
    ],
)
def test_it_refuses_what_a_real_service_would(model, path, headers, body, status):
    headers = {"x-api-key": KEY, "anthropic-version": "2023-06-01", **headers}
    body = {"model": "coder", "max_tokens": 9, "messages": [{"role": "user", "content": "Go."}], **body}
    assert httpx.post(model.url + path, headers=headers, json=body, trust_env=False).status_code == status
