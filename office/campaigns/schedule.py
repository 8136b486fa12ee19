"""The order of a campaign's runs."""

from collections.abc import Sequence
from typing import NamedTuple

from office.campaigns.results import Design, RunResult


class Cell(NamedTuple):
    arm: str
    scenario: str
    epoch: int


def schedule(design: Design, limit: int | None = None) -> list[Cell]:
    """Every arm has a scenario before any has the next, and the arms take turns to go first."""
    arms = list(design.arms)
    rounds = [
        (at, name, epoch) for epoch in range(1, design.epochs + 1) for at, name in enumerate(design.scenarios)
    ]
    return [
        Cell(arms[(place + at + epoch - 1) % len(arms)], name, epoch)
        for at, name, epoch in rounds[:limit]
        for place in range(len(arms))
    ]


def left_to_run(cells: Sequence[Cell], runs: Sequence[RunResult]) -> list[Cell]:
    counted = {Cell(run.arm, run.scenario, run.epoch) for run in runs if run.counts}
    return [cell for cell in cells if cell not in counted]
