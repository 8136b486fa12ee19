"""The statistics, beside SciPy's."""

import itertools
import random
from fractions import Fraction
from math import hypot

import numpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats as scipy

from office.campaigns import paired, stats
from office.campaigns.stats import Rate

rates = st.integers(1, 400).flatmap(lambda runs: st.builds(Rate, st.integers(0, runs), st.just(runs)))
SMALL = [Rate(passed, runs) for runs in (1, 2, 5, 8) for passed in range(runs + 1)]


def table(*both):
    return [[rate.passed, rate.runs - rate.passed] for rate in both]


def scipys_wilson(rate):
    return tuple(scipy.binomtest(*rate).proportion_ci(method="wilson"))


@given(rates)
def test_the_interval_is_wilsons(rate):
    assert stats.wilson(rate) == pytest.approx(scipys_wilson(rate), abs=1e-12)


@given(rates, rates)
def test_the_z_test_is_the_chi_square_test_without_correction(one, other):
    if 0 < one.passed + other.passed < one.runs + other.runs:
        expected = scipy.chi2_contingency(table(one, other), correction=False).pvalue
        assert stats.z_test(one, other) == pytest.approx(expected, rel=1e-6)
        assert stats.z_value(one, other) * (one.value - other.value) >= 0
    else:
        assert stats.z_test(one, other) == 1


def test_the_exact_test_is_fishers_on_every_small_table():
    for one, other in itertools.product(SMALL, repeat=2):
        assert stats.fisher(one, other) == pytest.approx(scipy.fisher_exact(table(one, other)).pvalue)


@given(rates, rates)
def test_the_exact_test_is_used_where_a_cell_expects_under_five(one, other):
    p, name = stats.compare(one, other)
    if scipy.contingency.expected_freq(table(one, other)).min() < 5 - 1e-9:
        assert (p, name) == (
            pytest.approx(scipy.fisher_exact(table(one, other)).pvalue),
            "Fisher's exact test",
        )
    else:
        assert (p, name) == (stats.z_test(one, other), "two-proportion z-test")


def test_the_interval_of_a_difference_joins_the_two_wilson_intervals():
    one, other = Rate(56, 70), Rate(48, 80)
    (low, high), (other_low, other_high) = scipys_wilson(one), scipys_wilson(other)
    expected = (0.2 - hypot(0.8 - low, other_high - 0.6), 0.2 + hypot(high - 0.8, 0.6 - other_low))
    assert stats.difference_interval(one, other) == pytest.approx(expected)
    assert expected == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_holms_correction_keeps_the_order():
    assert stats.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert stats.holm([0.2]) == [0.2]


gaps = st.lists(st.fractions(-1, 1, max_denominator=4), min_size=2, max_size=9)


@settings(max_examples=40)
@given(gaps)
def test_the_paired_test_is_the_permutation_test_of_the_scenarios(differences):
    whole = [int(12 * each) for each in differences]
    expected = scipy.permutation_test((whole,), numpy.sum, permutation_type="samples", n_resamples=numpy.inf)
    assert paired.compare(differences)[0] == pytest.approx(expected.pvalue)


@given(st.integers(0, 60), st.integers(1, 60), st.integers(0, 50))
def test_with_one_epoch_it_is_mcnemars_test(won, lost, tied):
    differences = [Fraction(1)] * won + [Fraction(-1)] * lost + [Fraction(0)] * tied
    assert paired.compare(differences)[0] == pytest.approx(scipy.binomtest(won, won + lost).pvalue)
    assert paired.z_value(differences) ** 2 == pytest.approx(scipy.chisquare([won, lost]).statistic)


def test_very_many_scenarios_get_the_z_test_which_agrees():
    p, name = paired.compare([Fraction(1)] * 1040 + [Fraction(-1)] * 960)
    assert name.startswith("z-test") and p == pytest.approx(scipy.binomtest(1040, 2000).pvalue, abs=0.005)


@given(gaps)
def test_the_paired_interval_is_walds_with_a_win_and_a_loss_added(differences):
    padded = [*map(float, differences), 1, -1]
    expected = scipy.norm.interval(0.95, numpy.mean(padded), scipy.sem(padded, ddof=0))
    assert paired.interval(differences) == pytest.approx(numpy.clip(expected, -1, 1))


def test_equal_arms_with_scenarios_of_their_own_rarely_get_a_verdict():
    draw, false_paired, false_unpaired = random.Random(1), 0, 0
    for _ in range(400):  # Each arm always passes a scenario or never does, in 5 epochs.
        ours, theirs = ([draw.random() < 0.5 for _ in range(12)] for _ in range(2))
        false_paired += paired.compare([Fraction(a - b) for a, b in zip(ours, theirs, strict=True)])[0] < 0.05
        false_unpaired += stats.compare(Rate(5 * sum(ours), 60), Rate(5 * sum(theirs), 60))[0] < 0.05
    assert false_paired <= 0.05 * 400 and false_unpaired > 0.25 * 400


@pytest.mark.parametrize("comparisons", range(1, 8))
def test_what_a_campaign_could_show_follows_from_the_binomial(comparisons):
    wins = paired.fewest_wins(comparisons)
    p_of = [comparisons * scipy.binomtest(count, count).pvalue for count in (wins, wins - 1)]
    assert p_of[0] < 0.05 <= p_of[1] and paired.likely_shown(wins - 1, comparisons) is None
    for scenarios in (wins, 30, 200):
        gap = paired.likely_shown(scenarios, comparisons)
        assert (
            scipy.binom.sf(wins - 1, scenarios, gap) >= 0.8 > scipy.binom.sf(wins - 1, scenarios, gap - 0.01)
        )
