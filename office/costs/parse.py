"""Amounts as people type them."""

import re

from office.base.errors import usage_error
from office.base.text import start_of
from office.config.settings import Price

MAX_USD = 1_000_000
NONE_WORDS = ("", "none", "off", "no")

_AMOUNT = re.compile(r"\$? ?(\d+\.?\d*|\.\d+|[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?) ?(?:\$|usd)?", re.ASCII)


def parse_dollars(typed: str) -> float:
    found = _AMOUNT.fullmatch(" ".join(typed.casefold().split()))
    if not found:
        fix = "Give dollars with a point for the fraction, such as 5 or 0.25."
        raise usage_error(f"{start_of(typed.strip(), 40)!r} is not an amount.", fix)
    usd = float(found[1].replace(",", ""))
    if usd > MAX_USD:
        raise usage_error(f"An amount can be at most ${MAX_USD:,}.", "Give a smaller one.")
    return usd


def parse_limit(typed: str) -> float | None:
    """None lifts the budget."""
    return None if typed.strip().casefold() in NONE_WORDS else parse_dollars(typed)


def parse_price(typed: str) -> Price | None:
    """Dollars per million tokens: input, output, and then cache read and cache write if they differ."""
    if typed.strip().casefold() in NONE_WORDS:
        return None
    rates = [parse_dollars(word.rstrip(",")) for word in typed.split()]
    if not 2 <= len(rates) <= 4:
        fix = "Give input and output, such as `3 15`, then cache read and cache write if you know them."
        raise usage_error("A price is two to four amounts, in dollars per million tokens.", fix)
    return Price(**dict(zip(("input", "output", "cache_read", "cache_write"), rates, strict=False)))


def plain(usd: float | None) -> str:
    """What `parse_limit` reads back as the same."""
    return "" if usd is None else f"{usd:.12f}".rstrip("0").rstrip(".")
