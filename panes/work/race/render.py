"""What Work says about a race and its attempts."""

from textual.content import Content

from office.base.errors import OfficeError
from office.context import Office
from office.gate.review_reading import located
from office.git.changes import listed
from office.records.gate import grouped
from office.status import race_view as words
from office.status.ranking import Attempt
from office.tasks.model import Task
from panes.shared.lines import TextRow, labelled
from panes.shared.states import LOOKS, state_line
from panes.shared.table import Column
from panes.shared.theme import (
    ACCENT,
    BAD,
    GOOD,
    INFO,
    MUTED,
    STRONG,
    WARN,
    Cell,
    line,
    line_counts,
    lines,
    text,
)
from panes.work.check_output import read_output

_CHECK_STYLES = {"passed": GOOD, "failed": BAD, "running": INFO}
_CROSS_STYLES = {"passed": GOOD, "failed": BAD, "due": INFO, "not run": MUTED}
_OUTPUT_LINES = 6
_TITLES = ("", "ATTEMPT", "AGENT", "CHECK", "CROSS", "REVIEW", "SIZE", "COST", "TIME")
_MOST_NAME = 16


def summary(race: Task) -> Content:
    auto = (
        line(("  » lands by itself", INFO))
        if race.land == "auto" and not (race.closed or race.needs_you)
        else ""
    )
    return lines([line(state_line(race.state), "  ", text(race.reason), auto)])


def columns(rows: list[list[Cell]], room: int) -> list[Column]:
    """Each is as wide as what it holds. An agent's name gives way first, and the state takes what is left."""
    widths = [max(line(cell).cell_length for cell in column) for column in zip(_TITLES, *rows, strict=False)]
    spare = room - sum(widths) - 2 * len(widths)
    widths[2] = max(5, min(widths[2] + min(spare, 0), _MOST_NAME))
    sized = [
        Column(title, width, right=title in _TITLES[-3:])
        for title, width in zip(_TITLES, widths, strict=True)
    ]
    return [*sized, Column("STATE", hide_below=sum(widths) + 2 * len(widths) + 14)]


def cells(attempt: Attempt, race: Task, against: str | None) -> list[Cell]:
    task = attempt.task
    sign = ("★", f"bold {GOOD}") if attempt.key == race.recommended else LOOKS[task.state]
    if attempt.failed_tests_of:
        crosses = BAD
    elif words.crosses_words(attempt) == "not run":
        crosses = MUTED
    else:
        crosses = ""
    if attempt.findings is None:
        review = MUTED
    elif attempt.findings:
        review = WARN
    else:
        review = GOOD
    return [
        line(sign),
        line((attempt.key, f"bold reverse {ACCENT}" if attempt.key == against else STRONG)),
        attempt.agent,
        line((words.check_words(attempt), _CHECK_STYLES.get(attempt.check or "", MUTED))),
        line((words.crosses_words(attempt), crosses)),
        line((words.findings_words(attempt), review)),
        line_counts(*attempt.size) if attempt.size else words.size_words(attempt),
        words.cost_words(attempt),
        words.time_words(attempt),
        line(state_line(task.state), (f"  {task.reason}", MUTED)),
    ]


def diff_title(attempt: Attempt | None, against: Attempt | None) -> str:
    if attempt and against:
        return f"From {against.key} (-) to {attempt.key} (+)"
    return f"The change of {attempt.key}" if attempt else "Diff"


def lead_rows(
    office: Office, attempt: Attempt, against: Attempt | None, has_files: bool, problem: OfficeError | None
) -> list[TextRow]:
    """Above the diff: what is behind the figures of one attempt."""
    rows = [] if against else _figures(office, attempt)
    if problem:
        return rows + labelled("diff", f"{problem.message} {problem.fix}", BAD)
    return rows if has_files else [*rows, TextRow("no line differs" if against else "no change yet", MUTED)]


def _figures(office: Office, attempt: Attempt) -> list[TextRow]:
    task = attempt.task
    rows = labelled("state", ": ".join(filter(None, (task.state.value, task.reason))), LOOKS[task.state][1])
    for cross in sorted(attempt.crosses, key=lambda each: each.result != "failed"):
        rows += labelled("cross", words.cross_words(cross), _CROSS_STYLES[cross.result])
        if cross.result == "failed":
            output = read_output(office, cross.check)
            first = max(0, len(output.rows) - _OUTPUT_LINES) if output.failure is None else output.failure
            printed = [row.text for row in output.rows[first : first + _OUTPUT_LINES]]
            if first > 0:
                printed.insert(0, "…")
            if first + _OUTPUT_LINES < len(output.rows):
                printed.append("…")
            for each in printed:
                rows += labelled("", each, MUTED)
    for why, paths in grouped(task.sensitive).items():
        rows += labelled("warning", f"{why}: {listed(paths, 3)}", WARN)
    for finding in attempt.review.findings if attempt.review else ():
        rows += labelled("finding", located(finding), BAD if finding.serious else WARN)
    return rows
