"""Arms on each harness, and at several levels of thinking."""

import json

import pytest

from office.base.errors import OfficeError
from office.campaigns.campaign import load_campaign
from office.campaigns.results import Results
from tests.support.campaigns import campaign_file, leftovers
from tests.support.model import close, commit, say
from tests.support.projects import MAKE

LEVELS = '[arms.a]\nthinking = "low"\n[arms.b]\nthinking = "{}"'


def level_of(request):
    body = request.body
    return body.get("reasoning_effort") or (body.get("reasoning") or body["output_config"])["effort"]


def test_two_levels_of_thinking_are_compared_on_a_commit(harness_name, company, model, sandbox, api):
    if harness_name == "pi":
        model.set_up_pi(sandbox.home, thinks=True)
    task, path = MAKE.build(sandbox), sandbox.root / "levels.toml"
    for level, files in (("low", MAKE.cheats["the Makefile"]), ("high", MAKE.fix)):
        steps = (commit(files), close(), say("Done."))
        model.script(*steps, when=lambda request, level=level: level_of(request) == level)
    flags = ("--commits=HEAD", f"--harness={harness_name}", "--thinking=low", "--thinking=High")
    sandbox.run("campaign", "new", path, *flags, cwd=task.folder)

    done = sandbox.run("--json", "campaign", "run", path, cwd=task.folder)

    summary = json.loads(done.stdout)
    assert (summary["harness_errors"], summary["differed"]) == ([], ["thinking"])
    assert {run["arm"]: run["outcome"] for run in summary["runs"]} == {"low": "failed", "high": "passed"}
    assert done.stderr.index("2 runs ") < done.stderr.index("cannot show any") < done.stderr.index("0/2 runs")
    for run in summary["runs"]:
        assert (run["calls"], run["tokens"]) == (2, 3 * 1100)
        assert ("+++ b/add.sh" in (Results(path).runs_folder / run["diff"]).read_text()) == (
            run["arm"] == "high"
        )
    assert not any(any(arm["failed_calls"].values()) for arm in summary["arms"].values())
    assert leftovers(sandbox, api) == []


def test_a_level_that_the_model_lacks_is_refused(harness_name, model, sandbox):
    if harness_name == "pi":
        model.set_up_pi(sandbox.home, thinks=True)
    lacking = {"pi": "xhigh", "claude": "off", "codex": "hi", "opencode": "medium"}[harness_name]
    path = campaign_file(sandbox.root, top=f'harness = "{harness_name}"', arms=LEVELS.format(lacking))
    with pytest.raises(OfficeError, match=f"arm b: .* no level of thinking '{lacking}'") as refusal:
        load_campaign(path, sandbox.root)
    assert "low, " in refusal.value.fix


def test_a_model_that_cannot_think_is_not_compared_with_itself(runtime, model, sandbox):
    with pytest.raises(OfficeError, match="scripted/coder in Pi has no level"):
        load_campaign(campaign_file(sandbox.root, arms=LEVELS.format("high")), sandbox.root)
