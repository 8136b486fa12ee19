"""The form in which the reviewer role answers."""

import json
import re

import msgspec

from office.gate.reviewers.reading import finding
from office.records.landing import Finding

FORM = """\
End with one JSON object in this form, and nothing after it:

{"findings": [{"path": "src/app.py", "start_line": 10, "end_line": 12, "severity": "high", "text": "..."}]}

Lines are those of the new file, or 0 for a file as a whole. The severity is critical, high, medium or low;
the first two stop the merge. The text says what goes wrong. If you found no fault, the list is empty."""

_START = re.compile(r'\{\s*"findings"\s*:')


class _Reported(msgspec.Struct):
    path: str
    text: str
    start_line: int | None = None
    end_line: int | None = None
    severity: str | None = None


class _Answer(msgspec.Struct):
    findings: list[_Reported]


def parse_answer(said: str) -> list[Finding] | None:
    """None unless the answer ends in the form.

    Every object of that form counts, so an empty one that is quoted from the change hides no finding.
    """
    found, end = list[Finding](), 0
    while start := _START.search(said, end):
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(said, start.start())
            answer = msgspec.convert(value, _Answer, strict=False)
        except (ValueError, RecursionError, msgspec.ValidationError):
            return None
        found += [
            finding(each.path, each.start_line or 0, each.end_line or 0, each.severity or "", each.text)
            for each in answer.findings
        ]
    return found if end and not said[end:].strip().strip("`") else None
