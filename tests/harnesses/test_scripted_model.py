"""The scripted model, which every other test of a harness relies on."""

from pathlib import Path

import pytest

from office.harnesses.once import run_once
from tests.support.model import say, shell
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
