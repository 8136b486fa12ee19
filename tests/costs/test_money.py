from datetime import date

import genai_prices
import pytest
from hypothesis import given
from hypothesis import strategies as st

from office.base.clock import now
from office.base.errors import OfficeError
from office.config.settings import Price
from office.costs.money import dollars, price, short_count, show
from office.costs.parse import parse_dollars, parse_limit, parse_price, plain
from office.costs.total import Cost, Total
from office.costs.unmetered import stated_usage
from office.records.runs import Usage
from tests.support.spending import used

DAY = date(2026, 6, 1)
OWN = {"Scripted/Coder": Price(input=2, output=10), "gpt-5": Price(input=0, output=0)}


def cost(usage, kind="run", live=False):
    money = price(usage, OWN, DAY)
    return Cost(
        id="",
        kind=kind,
        task_id="",
        agent_id="",
        agent_name="",
        at=now(),
        usage=usage,
        money=money,
        live=live,
    )


@pytest.mark.parametrize(
    ("usage", "source", "text"),
    [
        (used(0.00084), "reported", "$0.00084"),
        (used(), "own price", "~$0.003"),
        (used(cache_read=1000, cache_write=1000), "own price", "~$0.007"),
        (used(model="gpt-5", provider="openai"), "own price", "~$0.00"),
        (used(model="claude-sonnet-4-5", provider="anthropic"), "genai-prices", "~$0.0045"),
        (used(model="anthropic/claude-sonnet-4-5", provider="my-router"), "genai-prices", "~$0.0045"),
        (used(model="claude-haiku-4-99", provider="anthropic"), "older model", "~$0.0015"),
        (used(model="claude-haiku-99-1", provider="anthropic"), "unpriced", "unpriced"),
        (used(1.5, subscription=True), "reported", "$1.50 (subscription)"),
        (used(model="mystery"), "unpriced", "unpriced"),
        (used(0.0, model="mystery"), "unpriced", "unpriced"),
        (used(model="deepseek-r1", provider="ollama"), "unpriced", "unpriced"),
        (None, "unpriced", "unpriced"),
        (Usage(model="mystery"), "no tokens", "no tokens"),
    ],
)
def test_money_comes_from_the_best_source_and_says_which(usage, source, text):
    money = price(usage, OWN, DAY)
    assert (money.source, show(money)) == (source, text)


def test_an_estimate_of_many_small_requests_agrees_with_genai_prices_on_each():
    one = genai_prices.Usage(
        input_tokens=9000, output_tokens=500, cache_read_tokens=6000, cache_write_tokens=1000
    )
    each = float(genai_prices.calc_price(one, "claude-sonnet-4-5").total_price)
    tokens = {"input": 200_000, "output": 50_000, "cache_read": 600_000, "cache_write": 100_000}
    assert price(used(model="claude-sonnet-4-5", provider="anthropic", **tokens), {}).usd == pytest.approx(
        100 * each
    )


@given(st.floats(min_value=1e-9, max_value=1e6))
def test_no_amount_is_rounded_away(usd):
    assert float(dollars(usd)[1:].replace(",", "")) == pytest.approx(usd, rel=0.05)
    assert parse_dollars(plain(usd)) == pytest.approx(usd, abs=1e-12)


def test_counts_and_amounts_are_short():
    counts = [short_count(count) for count in (99_999, 100_000, 999_999, 1_250_001, 999_999_999)]
    assert counts == ["99,999", "100k", "1.0M", "1.3M", "1.0G"]
    assert [dollars(usd) for usd in (0, 0.5, 0.99999, 1234.5)] == ["$0.00", "$0.50", "$1.00", "$1,234.50"]


def test_a_total_says_what_it_leaves_out():
    priced, unpriced, pending = cost(used(0.25)), cost(used(model="mystery")), cost(None, live=True)
    idle, plan = cost(Usage()), cost(used(1, subscription=True))
    cases = {
        "nothing spent": [],
        "$0.50": [priced, priced, idle],
        "unpriced": [unpriced, idle],
        "$0.25+ (2 unpriced)": [priced, unpriced, cost(used(model="mystery"), "review")],
        "not counted yet": [pending],
        "$0.25+ (1 not counted yet)": [priced, pending],
        "~$0.253": [priced, cost(used())],
        "$1.25 ($1.00 on subscription)": [priced, plan],
    }
    assert [Total.of(costs).text for costs in cases.values()] == list(cases)
    assert Total.of([unpriced, idle]).usd is None and Total.of([pending]).usd is None
    assert Total.of([cost(None)]).tokens_text == "tokens not known"
    assert Total.of([priced, cost(None)]).tokens_text == "1,000 in, 100 out (1 not counted)"


def test_amounts_are_read_as_people_type_them():
    typed = ("5", " $0.25 ", ".5", "5.", "1,200.50", "3 USD", "0", "None", "")
    assert [parse_limit(text) for text in typed] == [5, 0.25, 0.5, 5, 1200.5, 3, 0, None, None]
    assert parse_price("$3, $15, 0.3") == Price(input=3, output=15, cache_read=0.3)


@pytest.mark.parametrize(
    "typed", ["-1", "nan", "inf", "1e9", "0,50", "0,500", "five", "5 6", "€5", "9" * 400, "٥"]
)
def test_a_doubtful_amount_is_refused(typed):
    with pytest.raises(OfficeError, match="amount"):
        parse_limit(typed)


_VALUES = st.none() | st.floats() | st.integers(-5, 10**9) | st.text(max_size=3) | st.just([])


@given(st.dictionaries(st.sampled_from(["inputTokens", "rawOutputTokens", "costUsd", "model"]), _VALUES))
def test_whatever_an_adapter_states_is_a_count_or_unknown(stated):
    usage = stated_usage(stated)
    assert usage is None or (min(usage.input, usage.output) >= 0 and (usage.tokens or usage.reported_usd > 0))
