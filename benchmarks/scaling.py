"""The usual size beside ten times as much."""

import os
from functools import partial
from unittest.mock import patch

from benchmarks import usage
from benchmarks.bench import TITLE_WORD
from benchmarks.commands import listed, office_task_list
from benchmarks.figures import Line, at_most, interleaved
from office.base.paths import data_dir
from tests.support.sandbox import OFFICE

_LINEAR = at_most(10)
_OF_AN_OFFICE = (
    ("`office task list --json`", "ms"),
    ("`office FOLDER` until Board shows them", "ms"),
    ("Processor time of the panes until they rest", "s"),
    ("Memory of the seven panes", "MB"),
)


def tasks(bench):
    return _compare(bench, "tasks", {count: bench.with_tasks(count) for count in (5000, 500)})


def changes(bench):
    def files(number):
        return {f"change_{number}.py": f"CHANGE = {number}\n" * 20}

    sizes = {count: bench.with_changes(f"changes-{count}", count, files) for count in (50, 5)}
    return _compare(bench, "open changes", sizes)


def offices(bench):
    """In a home of their own, on the same server, since `office ls` lists every office of a home."""
    names, home = [f"one-of-ten-{number}" for number in range(10)], bench.sandbox.root / "ten"
    bench.with_tasks()
    (home / "data").mkdir(parents=True)
    (home / "data/server").symlink_to(data_dir() / "server")
    figures = []
    with patch.dict(os.environ, OFFICE_HOME=str(home)):
        for count, name in enumerate(names, 1):
            usage.run(*OFFICE, bench.office(name, 10).folder)
            if count in (1, len(names)):
                usage.wait_until_calm(apps := usage.apps())
                listing = partial(listed, count, *OFFICE, "ls", "--json")
                [ms] = interleaved(bench.repeats, lambda listing=listing: listing().milliseconds)
                figures.insert(0, (ms, usage.pss_mb(apps)))
    for (work, unit), ten, one in zip(
        (("`office ls`", "ms"), ("Memory of all panes", "MB")), *figures, strict=True
    ):
        yield Line(f"{work}, 10 offices", ten, unit, "1 office", one, _LINEAR)


def _compare(bench, what, sizes):
    def measure(count, office):
        bench.clear()
        listing = office_task_list(office, count).milliseconds
        with bench.open(office) as screen:
            opening = screen.until(TITLE_WORD)
            usage.wait_until_calm(apps := usage.apps())
            return listing, opening, usage.cpu_seconds(apps), usage.pss_mb(apps)

    large, small = sizes
    medians = interleaved((bench.repeats + 1) // 2, *(partial(measure, *size) for size in sizes.items()))
    for (work, unit), ours, theirs in zip(_OF_AN_OFFICE, *medians, strict=True):
        yield Line(f"{work}, {large:,} {what}", ours, unit, f"{small} {what}", theirs, _LINEAR)
