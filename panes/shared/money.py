"""Amounts that stand together on a screen get the same number of decimals."""

import re

_AMOUNT = re.compile(r"\$([\d,]+\.\d+)")


def places_for(largest_usd: float) -> int:
    return 4 if 0 < largest_usd < 1 else 2


def with_places(words: str, places: int) -> str:
    """What would round to nothing reads as less than the smallest step."""

    def again(found: re.Match[str]) -> str:
        usd = float(found[1].replace(",", ""))
        return f"<${10**-places:.{places}f}" if usd and not round(usd, places) else f"${usd:,.{places}f}"

    return _AMOUNT.sub(again, words)
