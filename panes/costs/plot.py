"""Money by day, as bars."""

from datetime import date
from typing import TYPE_CHECKING

from textual.content import Content
from textual.widget import Widget

from panes.shared.theme import INFO, MUTED, WARN, Cell, line, lines

if TYPE_CHECKING:
    from office.costs.total import Total

DAYS = 30
_EIGHTHS = " ▁▂▃▄▅▆▇█"


class Plot(Widget):
    def __init__(self) -> None:
        super().__init__(classes="panel")
        self.border_title = "By day"
        self._days: dict[date, Total] | None = None
        self._unknown: Cell = ""

    def show(self, days: dict[date, "Total"]) -> None:
        self._days = days
        self.refresh()

    def show_unknown(self, why: Cell) -> None:
        self._days, self._unknown = None, why
        self.refresh()

    def render(self) -> Content:
        if self._days is None:
            return line(self._unknown)
        return lines(bars(self._days, self.size.width, self.size.height))


def bars(days: dict[date, "Total"], width: int, height: int) -> list[Content]:
    """The newest days that fit. Any money gets a bar, and `?` marks a day with unknown money."""
    from office.costs.money import dollars

    margin = max(len(dollars(total.priced_usd)) for total in days.values()) + 2
    shown = dict(list(days.items())[-max(1, width - margin) :])
    if not any(total.runs or total.reviews for total in shown.values()):
        return [line((f"nothing spent in the last {len(shown)} days", MUTED))]
    step = max(1, (width - margin) // len(shown))
    thickness, rows = max(1, step - 1), max(1, height - 2)
    most = max(total.priced_usd for total in shown.values())
    heights = [
        max(1, round(total.priced_usd / most * rows * 8)) if total.priced_usd else 0
        for total in shown.values()
    ]

    def axis(label: str, corner: str) -> tuple[str, str]:
        return f"{label:>{margin - 2}} {corner}", MUTED

    drawn = []
    for row in reversed(range(rows)):
        blocks = (_EIGHTHS[min(8, max(0, eighths - row * 8))] * thickness for eighths in heights)
        edge = axis(dollars(most), "┤") if row == rows - 1 and most else axis("", "│")
        drawn.append(line(edge, ("".join(block.ljust(step) for block in blocks), INFO)))
    unknown = [bool(total.unpriced or total.pending_runs) for total in shown.values()]
    floor = (
        line(("?" * thickness, WARN), ("─" * (step - thickness), MUTED)) if mark else ("─" * step, MUTED)
        for mark in unknown
    )
    first = str(next(iter(shown)))
    legend = "? some unpriced" if any(unknown) else ""
    room = step * len(shown) - len(first) - len("today")
    middle = (legend if len(legend) < room - 1 else "").center(room)
    under = line(" " * margin, (first, MUTED), (middle, WARN), ("today", MUTED))
    return [*drawn, line(axis("", "└"), *floor), under]
