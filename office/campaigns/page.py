"""A summary as a page to read. It is Markdown that reads as well in a terminal."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from office.base.text import counted, one_line
from office.campaigns.results import SetUp
from office.campaigns.summary import ArmSummary, Comparison, Summary, Uncounted

_CAPS = {
    "reply": "replies cut at 100,000 bytes",
    "harness": "results cut by the harness",
    "turns": "runs out of turns",
    "seconds": "runs out of time",
    "context": "runs out of context",
}
Row = tuple[str, Callable[[ArmSummary], object]]


def page(summary: Summary) -> list[str]:
    tag = " (scripted model)" if summary.scripted else ""
    sections = (
        (f"Success{tag}", _success(summary)),
        ("What differed", _set_ups(summary)),
        (f"By scenario{tag}", _scenarios(summary)),
        (f"Failed calls{tag}", _failed_calls(summary)),
        (f"Bytes and tokens{tag}", _bytes(summary)),
        (f"Cap hits{tag}", _by_arm(summary, [_cap_row(cap) for cap in _CAPS])),
        (f"Cost and wall time{tag}", _cost(summary)),
        ("Harness errors, counted for no one", _uncounted(summary.harness_errors) or ["None."]),
        ("Stopped runs, counted for no one", _uncounted(summary.stopped_runs)),
        ("What this campaign does not show", [f"- {text}" for text in summary.not_shown]),
    )
    lines = [
        f"# Campaign {_code(summary.name)}",
        *(["", f"**From a {summary.label}.**"] if summary.label else []),
    ]
    return lines + [line for title, body in sections if body for line in ("", f"## {title}", "", *body)]


def _success(summary: Summary) -> list[str]:
    rows = [
        (
            name,
            f"{arm.passed} of {arm.runs}",
            *((f"{arm.rate:.0%}", _span(arm.interval)) if arm.interval else ("-", "-")),
        )
        for name, arm in summary.arms.items()
    ]
    progress = (
        f"{summary.counted_runs:,} of {counted(summary.planned_runs, 'run')} count. {_text(summary.stopped)}"
    )
    return [
        f"**Result: {summary.verdict}.** {progress}".rstrip(),
        "",
        *_table(("arm", "passed", "rate", "95% interval"), rows),
        *([""] if summary.comparisons else []),
        *(_compared(each, len(summary.comparisons) > 1) for each in summary.comparisons),
    ]


def _compared(each: Comparison, corrected: bool) -> str:
    low, high = (f"{100 * end:+.0f}" for end in each.interval)
    test = f"{each.test}, Holm-corrected" if corrected else each.test
    return (
        f"- {each.arm} against {each.baseline}: {each.verdict}. {100 * each.difference:+.0f} points "
        f"({low} to {high}), p = {each.p:.3g} ({test})."
    )


def _set_ups(summary: Summary) -> list[str]:
    rows: list[Row] = [
        ("tools", lambda arm: arm.set_up.tools),
        ("model", lambda arm: _code(_model(arm.set_up))),
        ("harness", lambda arm: arm.set_up.harness),
        ("role", lambda arm: arm.set_up.role or "none"),
    ]
    differed = (
        f"The arms differed in {' and '.join(summary.differed)}" if summary.differed else "Nothing differed"
    )
    return [
        f"{differed}. All else was held equal. The baseline is {summary.baseline}.",
        "",
        *_by_arm(summary, rows),
    ]


def _scenarios(summary: Summary) -> list[str]:
    rows, reasons = [], []
    for name, cells in summary.scenarios.items():
        marks = (
            f"{cell.passed} of {cell.runs}{' regression' if cell.regression else ''}"
            if cell.runs
            else "not run"
            for cell in cells.values()
        )
        rows.append((name, *marks))
        reasons += [
            f"- {name}, {arm}: {_code(why)}"
            for arm, cell in cells.items()
            for why in dict.fromkeys(cell.reasons)
        ]
    return [
        *_table(("scenario", *summary.arms), rows),
        *(["", "Why runs failed:", "", *reasons] if reasons else []),
    ]


def _failed_calls(summary: Summary) -> list[str]:
    rows: list[Row] = [
        ("calls in all", lambda arm: arm.calls),
        ("failed by the arm's doing", lambda arm: _causes(arm.failed_calls.own)),
        ("rejected locally", lambda arm: _causes(arm.failed_calls.local)),
        ("guard rejections", lambda arm: arm.guard_rejections),
        ("throttling, environment", lambda arm: _causes(arm.failed_calls.environment)),
    ]
    return _by_arm(summary, rows)


def _bytes(summary: Summary) -> list[str]:
    rows: list[Row] = [
        ("bytes off the wire", lambda arm: arm.wire_bytes),
        ("bytes the model received", lambda arm: arm.received_bytes),
        ("total tokens", lambda arm: arm.tokens),
        ("tool definitions, bytes", lambda arm: arm.set_up.definition_bytes),
    ]
    ratios = [
        f"- {each.arm} over {each.baseline}, in {counted(ratio.pairs, 'pair')} of runs that both passed: "
        f"{_times(ratio.wire)} off the wire, {_times(ratio.received)} received "
        f"({_times(ratio.received_from_paperclip)} without the git tools), {_times(ratio.tokens)} in tokens."
        for each in summary.comparisons
        if (ratio := each.ratio)
    ]
    return [*_by_arm(summary, rows), "", *(ratios or ["No ratio: no scenario was passed by both sides."])]


def _model(set_up: SetUp) -> str:
    return set_up.model if set_up.model.endswith(set_up.model_id) else f"{set_up.model} ({set_up.model_id})"


def _cap_row(cap: str) -> Row:
    return _CAPS[cap], lambda arm: arm.cap_hits.get(cap, 0)


def _cost(summary: Summary) -> list[str]:
    rows: list[Row] = [
        ("cost", lambda arm: arm.cost),
        ("wall time", lambda arm: f"{arm.seconds:,.1f} s"),
        ("median run", lambda arm: "-" if arm.median_seconds is None else f"{arm.median_seconds:,.1f} s"),
    ]
    return [*_by_arm(summary, rows), "", f"Spent in all, uncounted runs included: {summary.spent}."]


def _uncounted(runs: Sequence[Uncounted]) -> list[str]:
    return [f"- {run.scenario}, epoch {run.epoch}, {run.arm}: {_code(run.reason)}" for run in runs]


def _by_arm(summary: Summary, rows: Iterable[Row]) -> list[str]:
    return _table(("", *summary.arms), [(title, *map(value, summary.arms.values())) for title, value in rows])


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    cells = [
        [f"{cell:,}" if isinstance(cell, int) else str(cell).replace("|", "\\|") for cell in row]
        for row in (header, *rows)
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells]


def _causes(causes: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {cause}" for cause, count in causes.items()) or "0"


def _span(interval: tuple[float, float]) -> str:
    return f"{interval[0]:.0%} to {interval[1]:.0%}"


def _times(ratio: float | None) -> str:
    return "unknown" if ratio is None else f"{ratio:.2f}" if ratio >= 0.1 else f"{ratio:.3f}"


def _code(text: str) -> str:
    """Words that an agent or a provider chose, which must not act as Markdown."""
    return "`{}`".format(one_line(text).replace("`", "'"))


def _text(text: str) -> str:
    return _code(text) if any(sign in text for sign in "<[*|") else one_line(text)
