"""What is said before anything is spent."""

import pytest

from office.campaigns.campaign import load_campaign
from office.campaigns.forecast import forecast, sensitivity
from office.costs.money import Money
from office.records.runs import Usage
from tests.support.campaigns import campaign_file
from tests.support.model import UNPRICED_MODEL
from tests.support.stored_runs import run, store


def test_the_cost_is_guessed_from_the_price_until_an_arm_has_runs(model, sandbox):
    path = campaign_file(sandbox.root, top="epochs = 3", limits="turns = 10", budget="usd = 0.5")
    guess = sandbox.json("campaign", "run", path, "--dry-run")
    reply = (1000 * 3 + 7000 * 0.3 + 200 * 15) / 1e6
    assert (guess["runs"], guess["usd"]) == (6, pytest.approx([6 * 8 * reply, 6 * 10 * reply]))
    assert (
        guess["lines"][0]
        == "6 runs may cost ~$0.39 to ~$0.49 (scripted model). The budget stops it at $0.50."
    )
    assert not model.requests and not (sandbox.root / "trial-results").exists()

    campaign = load_campaign(path, sandbox.root)
    spent = run("raw", "failed", "relay-code", usage=Usage(input=50), money=Money(0.2, "reported"))
    store(path, campaign.design, [spent])
    later = forecast(campaign)
    assert (later.runs, later.arms["raw"].usd, later.arms["raw"].tokens) == (5, (0.4, 0.4), (100, 100))
    assert "which may come first" in later.lines[0]
    assert (forecast(campaign, limit=1).runs, forecast(campaign, fresh=True).runs) == (1, 6)


def test_an_unpriced_model_is_never_free(model, sandbox):
    path = campaign_file(sandbox.root, arms=f'[arms.a]\n[arms.b]\nmodel = "{UNPRICED_MODEL}"')
    expected = forecast(load_campaign(path, sandbox.root))
    assert (expected.usd, expected.arms["b"].usd) == (None, None) and "unknown sum" in expected.lines[0]


def test_it_says_how_large_a_difference_could_be_shown():
    few, enough = sensitivity(5, 2, 100), sensitivity(20, 2, 3)
    assert (few.smallest_difference, few.likely_difference) == (None, None) and "at least 6" in few.text
    assert (enough.fewest_wins, enough.smallest_difference, enough.likely_difference) == (6, 0.1, 0.37)
    assert sensitivity(20, 5, 1).fewest_wins == 8
