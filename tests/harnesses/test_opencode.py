"""What is particular to OpenCode: its free hosted models, and the user's settings, which a run lacks."""

import json

import pytest

from office.base.errors import OfficeError
from office.harnesses import opencode_files
from office.harnesses.opencode_models import catalog_of, listed_in
from office.harnesses.registry import harness, preferred_harness
from office.runs.once import run_once
from tests.support.model import fail, read_file, say, shell
from tests.support.runs import working_in
from tests.support.waiting import wait_for

FREE = "opencode/big-pickle"


def test_a_free_hosted_model_is_used_only_by_name(opencode, sandbox):
    opencode.login.unlink()
    opencode.config.write_text(json.dumps({"model": FREE}))
    (sandbox.home / ".pi/agent/models.json").unlink()
    chosen = harness("opencode")

    assert (chosen.signed_in(), chosen.catalog().default) == (False, None)
    assert (preferred_harness().name, preferred_harness(FREE).name) == ("pi", "opencode")
    assert chosen.find_model(FREE, chosen.catalog()).id == "big-pickle"


def listed(name, price=1, released="2030-01-01"):
    provider, model = name.split("/")
    about = {"id": model, "providerID": provider, "cost": {"input": price}, "release_date": released}
    return f"{name}\n{json.dumps(about, indent=2)}\n"


@pytest.mark.parametrize(
    ("logins", "usual", "default", "by_variable"),
    [
        ({}, [], "stray/newest", True),
        ({"own": {"type": "oauth"}}, [], "own/new", False),
        ({"own": {"type": "oauth"}}, ["gone/model", "own/old"], "own/old", False),
        ({"opencode": {"type": "api"}}, [], "stray/newest", True),
        ({"opencode": {"type": "api"}}, ["opencode/free"], "opencode/free", False),
    ],
)
def test_the_default_is_the_users_choice_else_the_newest_of_a_sign_in(logins, usual, default, by_variable):
    printed = listed("opencode/free", 0, "2040-01-01") + listed("stray/newest", released="2035-01-01")
    printed += listed("own/old", released="2020-01-01") + listed("own/new")
    catalog = catalog_of(listed_in(printed), logins=logins, set_up={}, usual=usual, hosted_key=False)
    assert (catalog.default, catalog.by_variable) == (default, by_variable)
    assert {model.provider for model in catalog.models if model.subscription} == logins.keys() & {"own"}


def test_settings_are_read_as_people_save_them(sandbox):
    folder = sandbox.home / ".config/opencode"
    folder.mkdir(parents=True)
    (folder / "opencode.json").write_text('{"provider": {"a": {"key": "{file:key.txt}", "url": "old"}}}')
    (folder / "opencode.jsonc").write_bytes(
        b'\xef\xbb\xbf// Mine\r\n{"provider": {"a": {"url": "http://x",},},}'
    )
    assert opencode_files.config({}) == {
        "provider": {"a": {"key": f"{{file:{folder}/key.txt}}", "url": "http://x"}}
    }
    (folder / "opencode.jsonc").write_text("{")
    with pytest.raises(OfficeError, match=r"opencode\.jsonc is not valid JSON"):
        opencode_files.config({})
    assert harness("opencode").extras().mcp_servers == {}


def test_what_the_user_denies_stays_denied_and_a_shortened_conversation_is_no_failure(
    opencode, model, sandbox
):
    opencode.use_key(permission={"read": {"*.env": "deny"}, "bash": "ask"})
    (sandbox.root / "a.env").write_text("hush")
    model.script(say("A summary."))
    model.script(
        read_file("a.env"),
        shell("echo 42"),
        fail(400, 1, "prompt is too long"),
        when=lambda r: r.prompt == "Go.",
    )

    outcome = run_once("opencode", None, "x", "Go.", sandbox.root, "all", thinking="high")

    denied, ran = model.requests[2].results
    assert "hush" not in denied and "prevents you" in denied and ran == "42\n"
    assert model.requests[0].body["reasoning_effort"] == "high"
    assert outcome.failure is None and outcome.usage.output == 100 * (len(model.requests) - 1)


def test_its_last_words_are_read_though_office_was_busy_when_it_exited(opencode, model, sandbox):
    def busy(usage):
        if usage.input == 1000:
            wait_for(lambda: not any("opencode" in name for name in working_in(sandbox.root)), "its exit")

    model.script(shell("true"), say(long := "wörd " * 60_000))
    outcome = run_once("opencode", None, "x", "Go.", sandbox.root, "all", on_usage=busy)
    assert (outcome.failure, outcome.usage.input, len(outcome.text.strip())) == (None, 2000, len(long) - 1)
