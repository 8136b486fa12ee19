"""Campaigns from end to end, on real Paperclip and real harnesses with a scripted model."""

import json
import signal
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest
from msgspec.structs import force_setattr

from office.campaigns.campaign import load_campaign
from office.campaigns.cleanup import sweep
from office.campaigns.report import read_summary
from office.campaigns.results import Results
from office.campaigns.runner import run_campaign
from office.campaigns.shipped.catalog import SCENARIOS
from office.paperclip import issues
from office.tools.entry import TOOL_PREFIX
from tests.support.campaigns import campaign_file, leftovers
from tests.support.model import UNPRICED_MODEL, USD_PER_REPLY, call, fail, hang, say
from tests.support.model_wire import Tokens
from tests.support.sandbox import OFFICE, ROOT
from tests.support.solutions import KEY, find, solver
from tests.support.waiting import wait_for


def on(surface):
    return lambda request: (f"{TOOL_PREFIX}http" in request.tools) == (surface == "raw")


def tool(name, /, **arguments):
    return call(f"{TOOL_PREFIX}{name}", **arguments)


def received(model, surface):
    """The bytes of tool results in the last request of each of an arm's conversations."""
    last = {}
    for request in filter(on(surface), model.requests):
        last[request.system] = request  # It names the run's own folder.
    return sum(len(result.encode()) for request in last.values() for result in request.results)


def run_here(sandbox, path, **options):
    broken = run_campaign(load_campaign(path, sandbox.root), **options)
    return read_summary(path), broken


def test_a_two_arm_campaign_from_new_to_report(company, model, sandbox, api):
    sandbox.run("campaign", "new", "tools.toml", "--model", "scripted/coder")
    rows = sandbox.json("campaign", "check", "tools.toml")
    assert [(row["check"], row["state"]) for row in rows] == [
        (name, "ok") for name in ("file", "paperclip", "git", "arm declared", "arm raw", "clean-up")
    ]
    assert len(model.requests) == 2 and not (sandbox.root / "tools-results").exists()

    model.requests.clear()
    model.answer(lambda _request: True, solver())
    done = sandbox.run("--json", "campaign", "run", "tools.toml", "--limit", "1")
    summary = json.loads(done.stdout)
    assert "[####################] 2/2 runs" in done.stderr and "scripted model" in done.stderr
    assert summary["harness_errors"] == [] and summary["scripted"] and summary["differed"] == ["tools"]
    assert (summary["verdict"], summary["p"]) == ("no difference shown", 1.0)
    for name, arm in summary["arms"].items():
        replies = list(filter(on(name), model.requests))
        assert (arm["runs"], arm["passed"], arm["received_bytes"]) == (1, 1, received(model, name))
        assert (arm["tokens"], arm["usd"]) == (
            1100 * len(replies),
            pytest.approx(USD_PER_REPLY * len(replies)),
        )
        assert all(offered.startswith(TOOL_PREFIX) for offered in replies[0].tools)
    assert summary["comparisons"][0]["ratio"]["received"] < 0.25

    asked = len(model.requests)
    assert sandbox.json("campaign", "run", "tools.toml", "--limit", "1")["arms"] == summary["arms"]
    path = sandbox.root / "tools.toml"
    path.write_text(path.read_text().replace("turns = 40", "turns = 41"))
    assert sandbox.json("campaign", "run", path, status=1)["error"] == "campaign-changed"
    assert sandbox.json("campaign", "run", path, "--fresh", status=1)["error"] == "needs-confirmation"
    assert len(model.requests) == asked
    assert leftovers(sandbox, api) == [] and api.get(f"/companies/{company.id}/projects") == []


@pytest.mark.parametrize(
    "ending",
    [signal.SIGKILL, pytest.param(signal.SIGINT, marks=pytest.mark.full)],
    ids=lambda each: each.name,
)
def test_nothing_is_left_after_an_interruption(company, model, sandbox, api, shared_server, ending):
    model.script(tool("git_status"), waiting := hang())
    path = campaign_file(sandbox.root, limits="batch = 1")
    with subprocess.Popen(
        [*OFFICE, "campaign", "run", path],
        cwd=sandbox.root,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as runner:
        try:
            wait_for(lambda: waiting.reached.is_set() and Results(path).runs(), "the arm to be at work")
            (name,) = [name for name in leftovers(sandbox, api) if name.startswith("Trial")]
            (trial,) = [each["id"] for each in api.get("/companies") if each["name"] == name]
            started = psutil.Process(runner.pid).children(recursive=True)
            assert sandbox.json("campaign", "run", path, status=1)["error"] == "busy"
        finally:
            runner.send_signal(ending)
    wait_for(lambda: not leftovers(sandbox, api), "the fixture to go")
    wait_for(lambda: not any(map(is_alive, started)), "its processes to end")
    assert list((shared_server.folder / "data").glob(f"paperclip/instances/default/**/{trial}")) == []
    summary = read_summary(path)
    assert (summary.counted_runs, len(summary.stopped_runs), summary.spent_usd) == (
        0,
        1,
        pytest.approx(USD_PER_REPLY),
    )


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


@pytest.mark.full
def test_a_tool_server_that_did_not_start_counts_for_no_one(company, model, sandbox, monkeypatch):
    monkeypatch.setattr("office.tools.entry.sys", SimpleNamespace(executable="/bin/false"))
    model.tokens = Tokens(0, 0)
    summary, broken = run_here(sandbox, campaign_file(sandbox.root))
    assert broken and summary.counted_runs == 0
    assert summary.spent_usd is None, "replies that came with no token count were not free"
    assert ["tool server did not start" in error.reason for error in summary.harness_errors] == [True, True]


def test_the_budget_stops_a_run_and_a_larger_one_resumes(company, model, sandbox, api):
    model.script(tool("git_status"), tool("git_status"), hang())
    summary, broken = run_here(sandbox, campaign_file(sandbox.root, limits="batch = 1", budget="usd = 0.005"))
    assert (summary.stopped, broken, summary.counted_runs) == ("The budget of $0.005 is spent.", False, 0)
    assert [each.arm for each in summary.stopped_runs] == ["declared"]
    model.answer(lambda _request: True, solver(slip_on=["raw"]))
    summary, _ = run_here(sandbox, campaign_file(sandbox.root, top='baseline = "declared"'))
    assert [(arm.runs, arm.passed) for arm in summary.arms.values()] == [(1, 1), (1, 0)]
    cell = summary.scenarios["relay-code"]["raw"]
    assert cell.regression and "also holds REL_" in cell.reasons[0] and not summary.stopped
    assert leftovers(sandbox, api) == []


@pytest.mark.full
def test_a_stall_costs_its_run_and_the_campaign_goes_on(company, model, sandbox):
    model.answer(on("declared"), hang())
    path = campaign_file(sandbox.root, limits="batch = 1\nstall_seconds = 1")
    campaign = load_campaign(path, sandbox.root)

    def then_patient(tally):
        if tally.ended:  # A busy machine must not make the second run look stalled too.
            force_setattr(campaign.file.limits, "stall_seconds", 300)

    run_campaign(campaign, on_tally=then_patient)
    summary = read_summary(path)
    assert [(error.arm, "stalled" in error.reason) for error in summary.harness_errors] == [
        ("declared", True)
    ]
    assert (summary.arms["raw"].runs, summary.arms["raw"].passed) == (1, 0)


@pytest.mark.full
def test_a_refused_key_ends_the_campaign_and_a_limit_is_the_arms_own(company, model, sandbox):
    model.answer(on("declared"), fail(401))
    model.script(tool("git_status"), tool("git_status"), hang(), when=on("raw"))
    summary, broken = run_here(sandbox, campaign_file(sandbox.root, top="epochs = 2", limits="turns = 1"))
    assert broken and "The arm declared cannot run" in summary.stopped and len(summary.harness_errors) == 1
    assert (summary.arms["raw"].runs, summary.arms["raw"].cap_hits) == (1, {"turns": 1})


def test_an_arms_level_of_thinking_reaches_its_model(company, model, sandbox):
    model.set_up_pi(sandbox.home, thinks=True)
    arms = '[arms.a]\nthinking = "low"\n[arms.b]\nthinking = "{}"'
    refusal = sandbox.json("campaign", "check", campaign_file(sandbox.root, arms=arms.format("hi")), status=1)
    assert "no level of thinking 'hi'" in refusal["message"]
    checked = sandbox.run("campaign", "check", campaign_file(sandbox.root, arms=arms.format("High")))
    assert [request.body["reasoning_effort"] for request in model.requests] == ["low", "high"]
    assert "2 runs may cost" in checked.stdout and "cannot show any difference" in checked.stdout


def test_check_names_what_would_spoil_a_run(company, model, sandbox):
    model.answer(on("raw"), fail(401))
    path = campaign_file(sandbox.root, top=f'model = "{UNPRICED_MODEL}"')
    rows = {row["check"]: row["detail"] for row in sandbox.json("campaign", "check", path, status=1)}
    assert "unpriced" in rows["arm declared"] and "refused the login" in rows["arm raw"]
    path = campaign_file(sandbox.root, top='model = "scripted/codr"')
    assert "scripted/coder" in sandbox.json("campaign", "check", path, status=1)["message"]


@pytest.mark.full
def test_each_harness_cuts_and_rejects_its_own_way_and_the_figures_follow(company, claude, model, sandbox):
    def own(request):
        return f"/api/issues/{find(KEY, request.prompt)}"

    model.script(
        lambda request: tool(
            "http", method="PATCH", path=own(request), body={"description": "word " * 24_000}
        ),
        tool("http", method="DELETE", path="/api/issues/X-1"),
        tool("http", method="GET", path="/api/issues/X-1"),
        tool("http", method="GET"),
        tool("no_such_tool"),
        say("Finished."),
    )
    arms = '[arms.pi]\nharness = "pi"\n[arms.claude]\nharness = "claude"\nrole = "builder"'
    summary, _ = run_here(sandbox, campaign_file(sandbox.root, top='tools = "raw"', arms=arms))
    assert summary.harness_errors == [] and summary.differed == ["model", "harness", "role"]
    for name, arm in summary.arms.items():
        last = [request for request in model.requests if request.anthropic == (name == "claude")][-1]
        assert (
            arm.received_bytes
            == sum(len(result.encode()) for result in last.results)
            < 100_000
            < arm.wire_bytes
        )
        assert (arm.cap_hits, arm.guard_rejections) == ({"reply": 1, "harness": 1}, 1)
        assert (arm.failed_calls.own, sum(arm.failed_calls.local.values())) == ({"not-found": 1}, 2)
        assert ("## Skills" in last.system) == (name == "claude")


@pytest.mark.full
def test_a_fixture_that_outlived_a_reboot_is_removed_by_the_next_campaign(company, sandbox, api):
    code = "import os; from tests.support.campaigns import fixture_with\nwith fixture_with(): os._exit(0)"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)
    users = issues.create_issue(api, company.id, {"title": "The user's own"})
    assert len(leftovers(sandbox, api)) == 3
    assert sweep() == [] and leftovers(sandbox, api) == []
    assert issues.get_issue(api, users.id).title == users.title


@pytest.mark.full
@pytest.mark.timeout(1800)
def test_the_byte_ratio_over_every_shipped_scenario(company, model, sandbox):
    """docs/tools.md quotes this run. Add -s to see its report."""
    model.answer(lambda _request: True, solver())
    path = campaign_file(sandbox.root, '["shipped"]', top='baseline = "raw"', budget="usd = 50")
    summary, _ = run_here(sandbox, path)
    print(Results(path).page_path.read_text())
    assert [(arm.passed, arm.cap_hits) for arm in summary.arms.values()] == [(len(SCENARIOS), {})] * 2
    assert {name: arm.received_bytes for name, arm in summary.arms.items()} == {
        name: received(model, name) for name in summary.arms
    }
    assert summary.comparisons[0].ratio.received <= 0.25
