"""What a finished check printed, and where it first says that something failed."""

import re
from collections.abc import Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from office.context import Office
from office.gate.log import log_path
from office.records.landing import CheckResult
from panes.shared.lines import TextRow
from panes.shared.theme import BAD, MUTED
from panes.work.gate_log import MOST_LINES, output_rows

_MOST_READ = 4_000_000  # Characters.
_GIST_LINES = 40
_PYTEST_HEADING = re.compile(r"_{3,} (.+) _{3,}")
# A test runner's own account of a failure comes before a line that only looks like one.
_FAILURES = (
    re.compile(
        rf"^{_PYTEST_HEADING.pattern}$|^(FAIL|ERROR): |^\s*--- FAIL: |^\s*not ok\b|^\s*● (?!Console)"
        r"|^---- .+ stdout ----$|^\s*FAIL\s.+ > |^\s*1\) \S"
    ),
    re.compile(
        r"^Traceback \(|\bFAIL(ED|URE)?\b|\b(error|fatal)(\[\w+\]| TS\d+)?:|\w(Error|Exception)\b"
        r"|\bpanic(ked)?\b|^\s*[✗✕✖×]|\bERR(OR)?\b|: not found$|\*\*\* "
    ),
)


class Output(NamedTuple):
    rows: list[TextRow]
    failure: int | None = None  # The row of the first.


def read_output(office: Office, check: CheckResult | None) -> Output:
    """The end of a pass. All of a failure, or its start and its end."""
    end = check.log.rstrip("\n") if check else ""
    if not check or not end or check.result != "failed":
        return Output(output_rows(end) if end else [])
    try:
        with log_path(office, check.log_file or "").open(errors="replace", newline="") as file:
            start, more = file.read(_MOST_READ), bool(file.read(1))
    except OSError:  # Old logs are removed, and a teammate's is on their machine.
        start, more = end, False
    rows = output_rows(start.rstrip("\n"))
    if more or len(rows) > MOST_LINES:
        rows[MOST_LINES:] = [
            TextRow("Lines are left out here. The log file has them.", MUTED),
            *output_rows(end),
        ]
    if (failure := first_failure(rows)) is not None:
        rows[failure] = rows[failure]._replace(style=f"bold {BAD}", mark="✗ ", mark_style=BAD)
    return Output(rows, failure)


def first_failure(rows: Sequence[TextRow]) -> int | None:
    found = (at for pattern in _FAILURES for at, row in enumerate(rows) if pattern.search(row.text))
    return next(found, None)


def gist(output: Output, most: int | None = None) -> list[str]:
    """The lines that say most about the first failure, or the last ones if none was found."""
    first = max(0, len(output.rows) - 3) if output.failure is None else output.failure
    printed = [row.text for row in output.rows[first : first + _GIST_LINES + 1]]
    if printed and (heading := _PYTEST_HEADING.fullmatch(printed[0])):
        # pytest prints the test's arguments and source before its cause.
        below = (row.text for row in islice(output.rows, first + 1, None))
        section = takewhile(lambda line: not _PYTEST_HEADING.fullmatch(line), below)
        causes = [line[1:].strip() for line in section if line.startswith("E  ")]
        printed = [heading[1], *(causes or printed[1:])]
    kept = [line for line in printed[:_GIST_LINES] if re.search(r"[^\W_]", line)]
    if (shown := kept[:most]) and (shown != kept or len(printed) > _GIST_LINES):
        shown[-1] += " …"
    return shown
