"""The statistics, beside SciPy's."""

import itertools
from math import hypot

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as scipy

from office.campaigns import stats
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
