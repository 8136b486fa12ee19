"""Several campaigns in one report."""

from pathlib import Path

import pytest

from office.base.errors import OfficeError
from office.campaigns.pooling import Stored, pooled
from tests.support.stored_runs import design, run, set_up, store

ARMS = {"a": set_up(model="p/a"), "b": set_up(model="p/b")}


def campaign(name, scenarios, winner="b", arms=ARMS, **more):
    """The winner passes each of the scenarios, which are letters, and the other arm none."""
    planned = design(
        name=name, arms=arms, baseline=next(iter(arms)), scenarios=dict.fromkeys(scenarios, "1"), **more
    )
    runs = [run(arm, "passed" if arm == winner else "failed", each) for each in scenarios for arm in arms]
    return Stored(Path(f"{name}.toml"), planned, runs)


def test_two_campaigns_that_are_too_small_show_a_difference_together(sandbox):
    for each in (campaign("march", "abcd"), campaign("april", "efgh")):
        store(sandbox.root / each.file, each.design, each.runs)
    summary = sandbox.json("campaign", "report", "march.toml", "april.toml")
    assert (summary["pooled"], summary["p"], summary["planned_runs"]) == (["march", "april"], 2 / 2**8, 16)
    assert (summary["arms"]["b"]["passed"], summary["verdict"]) == (8, "b passed more often than a")
    assert [each["p"] for each in summary["repeats"][0]["findings"]] == [0.125, 0.125]
    assert (
        "no campaign shows a difference by itself"
        in sandbox.run("campaign", "report", "march.toml", "april.toml").stdout
    )
    assert sandbox.json("campaign", "report", "march.toml", "march.toml", status=1)["error"] == "cannot-pool"


def test_the_same_scenarios_again_are_more_epochs_and_no_more_evidence():
    summary = pooled([campaign("march", "abcd"), campaign("april", "abcd")])
    assert (summary.p, summary.arms["b"].runs, list(summary.scenarios)) == (0.125, 8, list("abcd"))
    assert "share scenarios" in summary.not_shown[0]


def test_a_task_is_known_by_its_commit_and_an_arm_by_its_set_up():
    renamed = {"new": ARMS["b"], "old": ARMS["a"]}
    first = campaign("app", "xy", commits={"x": "111", "y": "222"})
    summary = pooled([first, campaign("lib", "xz", "new", renamed, commits={"x": "333", "z": "222"})])
    assert {name: cells["b"].passed for name, cells in summary.scenarios.items()} == {
        "x": 1,
        "y": 2,
        "x (lib)": 1,
    }


@pytest.mark.parametrize(
    ("second", "again", "said"),
    [
        (campaign("april", "ghijkl"), True, "came again, in 2 of 2"),
        (campaign("april", "ghijkl", winner=None), False, "the result of march did not come again"),
        (campaign("april", "ghijkl", winner="a"), False, "contradict"),
    ],
)
def test_it_says_whether_a_result_came_again(second, again, said):
    (repeat,) = pooled([campaign("march", "abcdef"), second]).repeats
    assert repeat.came_again == again and said in repeat.verdict


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"scripted": True}, "scripted model"),
        ({"shell": True}, "a shell"),
        ({"arms": ARMS | {"b": set_up(model="p/b", thinking="high")}}, "another set-up"),
        ({"arms": {"b": ARMS["b"], "c": set_up()}}, "no arm like the baseline"),
    ],
)
def test_unlike_campaigns_are_not_added_up(changes, said):
    with pytest.raises(OfficeError, match=said):
        pooled([campaign("march", "ab"), campaign("april", "cd", **changes)])
