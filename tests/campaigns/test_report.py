"""What is worked out from stored runs: order, budget, summary and page."""

import json
from collections import Counter

from office.campaigns.file import Budget
from office.campaigns.page import page
from office.campaigns.report import list_campaigns
from office.campaigns.results import Traffic
from office.campaigns.runner import over_budget, schedule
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


def test_a_difference_is_claimed_only_when_the_test_shows_one():
    few = summarise(design(epochs=3), many("declared", 3, 3) + many("raw", 0, 3))
    assert (few.verdict, few.p, few.comparisons[0].test) == (
        "no difference shown",
        0.1,
        "Fisher's exact test",
    )
    assert any("That the arms are equal" in text for text in few.not_shown)
    more = summarise(design(epochs=40), many("declared", 15, 40) + many("raw", 30, 40))
    assert (more.verdict, more.comparisons[0].test) == (
        "raw passed more often than declared",
        "two-proportion z-test",
    )
    assert more.scenarios["one"]["declared"].regression and not more.scenarios["two"]["declared"].regression
    assert any("15 of 40 regression" in line for line in page(more))


def test_several_arms_are_corrected_and_mixed_changes_are_named():
    arms = {"raw": set_up("raw"), "b": set_up(), "c": set_up(model="p/n")}
    summary = summarise(design(arms=arms, epochs=4), many("raw", 0, 4) + many("b", 4, 4) + many("c", 1, 4))
    assert summary.p == 2 * (2 / 70) and summary.verdict == "no difference shown"
    assert summary.differed == ["tools", "model"]
    assert any("tools and model at once" in text for text in summary.not_shown)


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
