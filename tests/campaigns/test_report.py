"""What is worked out from stored runs: order, budget, summary and page."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from office.campaigns.file import Budget
from office.campaigns.page import page
from office.campaigns.report import list_campaigns
from office.campaigns.results import Traffic
from office.campaigns.runner import over_budget
from office.campaigns.schedule import schedule
from office.campaigns.summary import summarise
from office.costs.money import Money
from office.records.runs import Usage
from tests.support.stored_runs import design, run, set_up, store


def many(arm, passed, runs):
    return [run(arm, "passed" if epoch <= passed else "failed", epoch=epoch) for epoch in range(1, runs + 1)]


def test_the_arms_are_interleaved_and_take_turns_to_go_first():
    cells = schedule(design(epochs=2))
    assert [(cell.arm[0], cell.scenario, cell.epoch) for cell in cells] == [
        *[("d", "one", 1), ("r", "one", 1), ("r", "two", 1), ("d", "two", 1)],
        *[("r", "one", 2), ("d", "one", 2), ("d", "two", 2), ("r", "two", 2)],
    ]
    assert Counter(cell.arm for cell in schedule(design(epochs=2), limit=3)) == {"declared": 3, "raw": 3}


def test_the_budget_counts_every_run_and_never_takes_unpriced_for_free():
    priced = run("raw", "stopped", usage=Usage(input=10), money=Money(0.5, "reported"))
    unpriced = run("raw", "passed", usage=Usage(input=10), money=Money(None, "unpriced"))
    assert not over_budget(Budget(usd=1), [priced])
    assert "$1.00" in over_budget(Budget(usd=1), [priced, priced])
    assert "20 tokens" in over_budget(Budget(usd=1, tokens=20), [priced, unpriced])
    assert "unpriced" in over_budget(Budget(usd=1), [unpriced])
    assert not over_budget(Budget(usd=1, tokens=20), [unpriced])
    assert summarise(design(), [unpriced]).arms["raw"].usd is None


def across(scenarios, epochs=1, arms=None, usd=None, **passing):
    """Each arm always passes so many of the first scenarios, and never another."""
    names = [f"s{number}" for number in range(scenarios)]
    planned = design(scenarios=dict.fromkeys(names, "1"), epochs=epochs, **({"arms": arms} if arms else {}))
    runs = [
        run(
            arm,
            "passed" if at < passed else "failed",
            name,
            epoch,
            usage=Usage(input=100 * epoch),
            money=Money(*((usd[arm], "reported") if usd and arm in usd else (None, "unpriced"))),
        )
        for arm, passed in passing.items()
        for at, name in enumerate(names)
        for epoch in range(1, epochs + 1)
    ]
    return summarise(planned, runs)


def test_the_epochs_of_one_scenario_are_not_independent():
    summary = across(5, epochs=3, declared=4, raw=2)
    (compared,) = summary.comparisons
    assert (summary.verdict, summary.p, compared.z) == ("no difference shown", 0.5, pytest.approx(2**0.5))
    assert (compared.paired.better, compared.paired.worse, compared.paired.difference) == (2, 0, 0.4)
    assert (compared.unpaired.z, compared.unpaired.p) == pytest.approx((5**0.5, 0.0253), abs=1e-4)
    assert compared.paired.interval[0] < 0 < compared.interval[0]
    assert summary.arms["raw"].interval_by_scenario == pytest.approx((0.1176, 0.7693), abs=1e-4)
    assert any("That the arms are equal" in text for text in summary.not_shown)
    assert any("at least 6 scenarios" in text for text in summary.not_shown)
    assert any("+40 points (-23 to +80), z = 1.41, p = 0.5" in line for line in page(summary))


def test_a_difference_is_claimed_only_when_the_test_shows_one():
    assert across(9, epochs=40, declared=2, raw=7).verdict == "no difference shown"
    more = across(9, declared=2, raw=8)
    assert (more.verdict, more.p) == ("raw passed more often than declared", 2 / 64)
    assert (more.winner.arm, more.winner.shown) == ("raw", True)
    assert more.scenarios["s2"]["declared"].regression and not more.scenarios["s1"]["declared"].regression
    assert any("0 of 1 regression" in line for line in page(more))


def test_several_arms_are_corrected_and_mixed_changes_are_named():
    arms = {"raw": set_up("raw"), "b": set_up(), "c": set_up(thinking="high")}
    summary = across(6, arms=arms, raw=0, b=6, c=1)
    assert summary.p == 2 * (2 / 64) and summary.verdict == "no difference shown"
    assert (summary.winner.arm, summary.winner.shown) == (
        "b",
        False,
    ) and "may be chance" in summary.winner.why
    assert summary.differed == ["tools", "thinking"]
    assert any("tools and thinking at once" in text for text in summary.not_shown)


def test_of_arms_that_pass_alike_the_cheaper_is_ahead_and_an_unpriced_one_is_not_cheap():
    assert across(3, usd={"declared": 0.1, "raw": 0.2}, declared=2, raw=2).winner.arm == "declared"
    assert across(3, usd={"raw": 0.2}, declared=2, raw=2).winner is None
    assert across(3, usd={"declared": 0.1, "raw": 0.2}, declared=0, raw=0).winner is None


def test_an_arm_is_not_ahead_for_a_scenario_that_the_other_has_not_run():
    runs = [run("raw", "passed"), run("declared", "passed"), run("raw", "passed", "two")]
    summary = summarise(design(), runs)
    assert (summary.winner, summary.comparisons[0].paired.scenarios) == (None, 1)


def test_each_run_and_each_pass_has_its_figures_beside_the_totals():
    summary = across(4, epochs=2, usd={"raw": 0.25}, declared=4, raw=1)
    raw, unpriced = summary.arms["raw"], summary.arms["declared"]
    assert (raw.usd, raw.per_run.usd, raw.usd_per_pass, raw.per_run.tokens) == (2, 0.25, 1, 150)
    assert (unpriced.usd_per_pass, unpriced.per_run.usd, unpriced.cost_per_pass) == (None, None, "unpriced")
    assert len(summary.runs) == 16 and sum(each.tokens for each in summary.runs) == 2 * raw.tokens
    rows = [" ".join(line.split()) for line in page(summary)]
    assert {"| for each pass | unpriced | $1.00 |", "| for each run | 150 | 150 |"} <= set(rows)
    assert "| s3 | 2 | raw | failed | 0 | 200 | $0.25 | 0.0 s |" in rows


def test_results_of_the_first_release_open_whole_and_keep_their_fields(sandbox):
    shutil.copytree(Path(__file__).with_name("released-results"), sandbox.root / "old-results")
    released = json.loads((sandbox.root / "old-results" / "summary.json").read_text())
    printed = sandbox.json("campaign", "report", "old.toml")

    def lost(old, new, path=""):
        if isinstance(old, dict):
            return [each for key in old for each in lost(old[key], new[key], f"{path}.{key}")]
        if isinstance(old, list) and old and isinstance(old[0], dict):
            return [each for pair in zip(old, new, strict=True) for each in lost(*pair, path)]
        return [] if old == new else [path]

    assert lost(released, printed) == [".comparisons.test", ".scenarios.A-1.raw.reasons", ".not_shown"]
    assert printed["scenarios"]["A-1"]["raw"]["reasons"] == ["the check exited 1: 1 failed."]
    assert "earlier release" in " ".join(printed["not_shown"])


def test_harness_errors_are_listed_and_counted_for_no_one():
    runs = [
        run("declared", "passed"),
        run("raw", "harness-error", reason="No `tools`\n# <b>"),
        run("raw", "stopped"),
    ]
    summary = summarise(design(), runs)
    assert (summary.arms["raw"].runs, summary.arms["raw"].rate, summary.p) == (0, None, None)
    assert summary.verdict == "nothing to compare yet"
    assert "- one, epoch 1, raw: `No 'tools' # <b>`" in page(summary)


def test_failed_calls_are_kept_apart_and_the_ratio_is_of_work_that_both_finished():
    causes = {"throttled": 1, "bad-arguments": 2, "guard": 3, "not-found": 4}
    small = Traffic(
        failed_calls=causes, wire_bytes=90, received_bytes=20, paperclip_bytes=10, caps={"harness": 2}
    )
    large = Traffic(wire_bytes=100, received_bytes=100, paperclip_bytes=100)
    runs = [run("declared", "passed", traffic=small), run("raw", "passed", traffic=large)]
    runs += [run("declared", "failed", "two"), run("raw", "passed", "two", traffic=large)]
    summary = summarise(design(), runs)
    arm, ratio = summary.arms["declared"], summary.comparisons[0].ratio
    assert (arm.failed_calls.environment, arm.failed_calls.local) == ({"throttled": 1}, {"bad-arguments": 2})
    assert (arm.failed_calls.own, arm.guard_rejections, arm.cap_hits) == ({"not-found": 4}, 3, {"harness": 2})
    assert (ratio.pairs, ratio.wire, ratio.received, ratio.received_from_paperclip) == (1, 0.9, 0.2, 0.1)


def test_success_comes_first_and_every_section_with_figures_says_when_they_are_scripted():
    runs = many("declared", 1, 1) + many("raw", 1, 1)
    headings = [line for line in page(summarise(design(scripted=True), runs)) if line.startswith("## ")]
    assert headings[0] == "## Success (scripted model)"
    assert [line for line in headings if "scripted" not in line] == [
        "## What differed",
        "## Harness errors, counted for no one",
        "## What this campaign does not show",
    ]
    assert "scripted" not in "".join(page(summarise(design(), runs)))


def test_report_needs_only_the_stored_runs_and_refuses_a_newer_format(sandbox):
    results = store(sandbox.root / "trial.toml", design(), many("declared", 1, 1) + many("raw", 0, 1))
    printed = sandbox.json("campaign", "report", "trial.toml")
    assert printed == json.loads(results.summary_path.read_text())
    assert (printed["version"], printed["p"], printed["harness_errors"]) == (1, 1.0, [])
    assert (printed["arms"]["declared"]["passed"], printed["arms"]["raw"]["runs"]) == (1, 1)
    assert "no difference shown" in results.page_path.read_text()
    (results.runs_folder / "next.json").write_text('{"version": 2}')
    assert sandbox.json("campaign", "report", "trial.toml", status=1)["error"] == "newer-format"
    assert "Upgrade office" in list_campaigns(sandbox.root)[0].problem
