"""A summary as a page to read. It is Markdown that reads as well in a terminal."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from office.base.text import counted, one_line
from office.campaigns.comparisons import Comparison
from office.campaigns.results import SetUp
from office.campaigns.summary import ArmSummary, PerRun, Summary, Uncounted

_CAPS = {
    "reply": "replies cut at 100,000 bytes",
    "harness": "results cut by the harness",
    "turns": "runs out of turns",
    "seconds": "runs out of time",
    "context": "runs out of context",
}
_MOST_RUNS = 100
Row = tuple[str, Callable[[ArmSummary], object]]


def page(summary: Summary) -> list[str]:
    tag = " (scripted model)" if summary.scripted else ""
    sections = (
        (f"Success{tag}", _success(summary)),
        (f"Whether it came again{tag}", _repeats(summary)),
        ("What differed", _set_ups(summary)),
        (f"By scenario{tag}", _scenarios(summary)),
        (f"Failed calls{tag}", _failed_calls(summary)),
        (f"Bytes and tokens{tag}", _bytes(summary)),
        (f"Cap hits{tag}", _by_arm(summary, [_cap_row(cap) for cap in _CAPS])),
        (f"Cost and wall time{tag}", _cost(summary)),
        (f"Each run{tag}", _runs(summary)),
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
            *(
                (f"{arm.rate:.0%}", _span(arm.interval_by_scenario))
                if arm.interval_by_scenario
                else ("-", "-")
            ),
            arm.cost_per_pass if arm.runs else "-",
        )
        for name, arm in summary.arms.items()
    ]
    progress = (
        f"{summary.counted_runs:,} of {counted(summary.planned_runs, 'run')} count. {_text(summary.stopped)}"
    )
    return [
        f"**Result: {summary.verdict}.** {progress}".rstrip(),
        *([f"Ahead: {summary.winner.arm}. {summary.winner.why}"] if summary.winner else []),
        "",
        *_table(("arm", "passed", "rate", "95% interval", "cost of a pass"), rows),
        *([""] if summary.comparisons else []),
        *(line for each in summary.comparisons for line in _compared(each, len(summary.comparisons) > 1)),
    ]


def _compared(each: Comparison, corrected: bool) -> list[str]:
    paired, unpaired = each.paired, each.unpaired
    low, high = map(_points, paired.interval)
    test = f"{each.test}, Holm-corrected" if corrected else each.test
    return [
        f"- {each.arm} against {each.baseline}: {each.verdict}. Better in {paired.better:,} and worse in "
        f"{paired.worse:,} of {counted(paired.scenarios, 'scenario')}: {_points(paired.difference)} points "
        f"({low} to {high}), z = {each.z:.2f}, p = {each.p:.3g} ({test}).",
        f"  If every run were independent: z = {unpaired.z:.2f}, p = {unpaired.p:.3g} ({unpaired.test}).",
    ]


def _points(difference: float) -> str:
    return f"{round(100 * difference):+}"


def _repeats(summary: Summary) -> list[str]:
    lines = []
    for repeat in summary.repeats:
        lines.append(f"- {repeat.arm} against {repeat.baseline}: {_text(repeat.verdict)}.")
        lines += (
            f"  - {_code(each.campaign)}: {each.verdict}, {_points(each.difference)} points, "
            f"p = {each.p:.3g}."
            for each in repeat.findings
        )
    return lines


def _runs(summary: Summary) -> list[str]:
    rows = [
        (
            run.scenario,
            run.epoch,
            run.arm,
            run.outcome,
            run.calls,
            run.tokens,
            run.cost,
            f"{run.seconds:,.1f} s",
        )
        for run in summary.runs[:_MOST_RUNS]
    ]
    header = ("scenario", "epoch", "arm", "outcome", "calls", "tokens", "cost", "time")
    more = (
        ["", f"These are the first {_MOST_RUNS}. The JSON has all."] if len(summary.runs) > _MOST_RUNS else []
    )
    return [*_table(header, rows), *more] if rows else []


def _each(figure: Callable[[PerRun], object]) -> Row:
    """The row under a total."""

    def cell(arm: ArmSummary) -> object:
        value = figure(arm.per_run) if arm.per_run else "-"
        return round(value) if isinstance(value, float) else value

    return "  for each run", cell


def _set_ups(summary: Summary) -> list[str]:
    rows: list[Row] = [
        ("tools", lambda arm: arm.set_up.tools),
        ("model", lambda arm: _code(_model(arm.set_up))),
        ("harness", lambda arm: arm.set_up.harness),
        ("thinking", lambda arm: arm.set_up.thinking or "usual"),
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
        _each(lambda run: f"{run.calls:,.1f}"),
        ("failed by the arm's doing", lambda arm: _causes(arm.failed_calls.own)),
        ("rejected locally", lambda arm: _causes(arm.failed_calls.local)),
        ("guard rejections", lambda arm: arm.guard_rejections),
        ("throttling, environment", lambda arm: _causes(arm.failed_calls.environment)),
    ]
    return _by_arm(summary, rows)


def _bytes(summary: Summary) -> list[str]:
    rows: list[Row] = [
        ("bytes off the wire", lambda arm: arm.wire_bytes),
        _each(lambda run: run.wire_bytes),
        ("bytes the model received", lambda arm: arm.received_bytes),
        _each(lambda run: run.received_bytes),
        ("total tokens", lambda arm: arm.tokens),
        _each(lambda run: run.tokens),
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
        _each(lambda run: run.cost),
        ("  for each pass", lambda arm: arm.cost_per_pass if arm.runs else "-"),
        ("wall time", lambda arm: f"{arm.seconds:,.1f} s"),
        _each(lambda run: f"{run.seconds:,.1f} s"),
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
    if ratio is None:
        return "unknown"
    return f"{ratio:.2f}" if ratio >= 0.1 else f"{ratio:.3f}"


def _code(text: str) -> str:
    """Words that an agent or a provider chose, which must not act as Markdown."""
    return "`{}`".format(one_line(text).replace("`", "'"))


def _text(text: str) -> str:
    return _code(text) if any(sign in text for sign in "<[*|") else one_line(text)
