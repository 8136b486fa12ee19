"""Text that Paperclip can take in without a pause.

It has one thread, and searches what it is given for secrets, task keys and mentions. Those patterns take
quadratic time in an unbroken word, in a run of closing signs, and in brackets that do not close: minutes
for 256 KiB. Such parts are cut, with a mark. Ordinary text of any length passes as it is.
"""

import re
import zlib
from typing import Any

_LONG_RUN = re.compile(
    "|".join(f"(?<!{signs}){signs}{{129,}}" for signs in ("[A-Za-z0-9_-]", r"[\].,!?;:)]", "`"))
)
_HARMLESS_SQUARES = 1400**2  # One word of 1,400 characters, such as a signed token, or four of 700.
_HARMLESS_BRACKETS = 200_000_000  # Their number times the text's length.
_KEPT_OF_A_RUN, _KEPT_OF_A_TEXT = 32, 4000  # At each end.


def bounded(text: str) -> str:
    """The same text always gives the same result, and a second pass changes nothing."""
    if sum(len(run) ** 2 for run in _LONG_RUN.findall(text)) > _HARMLESS_SQUARES:
        text = without_long_runs(text)
    return _ends_of(text, _KEPT_OF_A_TEXT) if has_many_brackets(text) else text


def bounded_values(value: Any) -> Any:
    """Every text in a JSON value."""
    if isinstance(value, dict):
        return {name: bounded_values(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [bounded_values(each) for each in value]
    return bounded(value) if isinstance(value, str) else value


def without_long_runs(text: str) -> str:
    """A line of JSON stays valid."""
    return _LONG_RUN.sub(lambda run: _ends_of(run[0], _KEPT_OF_A_RUN), text)


def has_many_brackets(text: str) -> bool:
    return text.count("[") * len(text) > _HARMLESS_BRACKETS


def _ends_of(text: str, kept: int) -> str:
    # The checksum tells two texts apart that differ only in what is left out.
    middle = text[kept:-kept]
    checksum = zlib.crc32(middle.encode(errors="replace"))
    return f"{text[:kept]}…(office left out {len(middle):,} characters, {checksum:08x})…{text[-kept:]}"
