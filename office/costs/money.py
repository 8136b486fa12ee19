"""Tokens as money, and money as text."""

import math
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime, time
from functools import cache
from typing import Literal

import msgspec

from office.base.clock import now
from office.config import settings
from office.config.settings import Price
from office.records.runs import Usage

Source = Literal["reported", "own price", "genai-prices", "older model", "no tokens", "unpriced"]

_MILLION = 1_000_000
# These serve open models on the user's own hardware, under names that vendors also sell.
_LOCAL_PROVIDERS = ("ollama", "lmstudio", "lm-studio", "llama", "vllm", "local")


class Money(msgspec.Struct, frozen=True):
    usd: float | None
    source: Source
    subscription: bool = False  # A plan covers it; `usd` is what it would have cost by the token.

    @property
    def estimated(self) -> bool:
        return self.source in ("own price", "genai-prices", "older model")


def price(usage: Usage | None, own: Mapping[str, Price] | None = None, day: date | None = None) -> Money:
    """`own` is the user's prices, by default from their settings. `usage` is None when it is not known."""
    if usage is None:
        return Money(None, "unpriced")
    if usage.reported_usd:
        return Money(usage.reported_usd, "reported", usage.subscription)
    if not usage.tokens:
        return Money(0.0, "no tokens")
    if rates := _own_price(usage, settings.load().prices if own is None else own):
        return Money(at_rates(usage, rates), "own price", usage.subscription)
    day = day or now().date()
    if rates := _listed_price(usage.provider, usage.model, day):
        return Money(at_rates(usage, rates), "genai-prices", usage.subscription)
    for older in _older_claudes(usage.model):
        if rates := _listed_price(usage.provider, older, day):
            return Money(at_rates(usage, rates), "older model", usage.subscription)
    return Money(None, "unpriced", usage.subscription)


def at_rates(usage: Usage, rates: Price) -> float:
    read = rates.input if rates.cache_read is None else rates.cache_read
    write = rates.input if rates.cache_write is None else rates.cache_write
    fresh = usage.input * rates.input + usage.output * rates.output
    return (fresh + usage.cache_read * read + usage.cache_write * write) / _MILLION


def model_name(usage: Usage) -> str:
    return "/".join(filter(None, (usage.provider, usage.model)))


def show(money: Money) -> str:
    if money.source == "no tokens":
        return "no tokens"
    text = "unpriced" if money.usd is None else f"{'~' if money.estimated else ''}{dollars(money.usd)}"
    return f"{text} (subscription)" if money.subscription else text


def dollars(usd: float) -> str:
    """Cents from a dollar up. Below that four places, and more where two digits need them."""
    if usd >= 1 or usd <= 0:
        return f"${usd:,.2f}"
    whole, _, fraction = f"{usd:.{max(4, 1 - math.floor(math.log10(usd)))}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0').ljust(2, '0')}"


def short_count(tokens: int) -> str:
    """For a narrow column: exact up to 99,999."""
    if tokens < 100_000:
        return f"{tokens:,}"
    for size, unit, places in ((1e3, "k", 0), (1e6, "M", 1)):
        if round(tokens / size, places) < 1000:
            return f"{tokens / size:.{places}f}{unit}"
    return f"{tokens / 1e9:,.1f}G"


def _own_price(usage: Usage, own: Mapping[str, Price]) -> Price | None:
    folded = {name.casefold(): rates for name, rates in own.items()}
    return folded.get(model_name(usage).casefold()) or folded.get(usage.model.casefold())


def _older_claudes(model: str) -> Iterator[str]:
    """The same family and generation, newest first.

    A harness may move to a new model before the table has it, and name its price only when a run ends.
    """
    if found := re.match(r"(claude-[a-z]+-\d+)-(\d{1,2})(?!\d)", model):
        yield from (f"{found[1]}-{minor}" for minor in range(int(found[2]), 0, -1))
        yield found[1]


@cache
def _listed_price(provider: str, model: str, day: date) -> Price | None:
    """From the table that genai-prices ships. Nothing is fetched."""
    if not model or provider.casefold().startswith(_LOCAL_PROVIDERS):
        return None
    import genai_prices

    # Long-context rates apply to single requests, and a run is the sum of many, so ask about a small one.
    sample, noon = 1000, datetime.combine(day, time(12), UTC)

    def per_million(seller: str | None, name: str, **tokens: int) -> float:
        used = genai_prices.Usage(**tokens)
        found = genai_prices.calc_price(used, name, provider_id=seller, genai_request_timestamp=noon)
        return float(found.total_price) * _MILLION / sample

    for asked in ((provider or None, model), (None, model.rpartition("/")[2])):
        try:
            rates = Price(
                input=per_million(*asked, input_tokens=sample),
                output=per_million(*asked, output_tokens=sample),
                cache_read=per_million(*asked, input_tokens=sample, cache_read_tokens=sample),
                cache_write=per_million(*asked, input_tokens=sample, cache_write_tokens=sample),
            )
        except LookupError:
            continue
        # The table also lists models without a price, which is not the same as free.
        return rates if rates.input or rates.output or model.endswith(":free") else None
    return None
