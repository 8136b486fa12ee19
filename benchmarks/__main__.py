"""`bin/benchmark [ROW…]` prints a Markdown table, a line as soon as it is measured."""

import argparse
import os
import platform
import signal
import sys
from pathlib import Path

import psutil

from benchmarks import commands, confined, filing, first_start, gate, keeper, keys, living, opening, scaling
from benchmarks.bench import Bench
from benchmarks.figures import HEADER

ROWS = {
    "open": opening.until_board,
    "panes": opening.all_panes,
    "attach": opening.attach,
    "list": commands.task_list,  # Not first: a server that has just started answers slowly.
    "change": living.change_to_board,
    "keys": keys.key_to_frame,
    "filing": filing.until_first_request,
    "merge": commands.merge,
    "gate": gate.gate,
    "sandbox": confined.confined,
    "idle": living.idle,
    "events": living.memory_over_events,
    "keeper": keeper.work_per_event,
    "tasks": scaling.tasks,
    "changes": scaling.changes,
    "offices": scaling.offices,
    "first-start": first_start.first_start,
}


def main():
    parser = argparse.ArgumentParser(prog="bin/benchmark", description="Measure office beside its peers.")
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)} (default: all)")
    parser.add_argument("--repeats", type=int, default=5, metavar="N", help="runs of each side (default: 5)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the seeded offices here, for reuse")
    args = parser.parse_args()
    if unknown := [name for name in args.rows if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]!r}; choose from {', '.join(ROWS)}")
    if args.repeats < 1:
        parser.error("--repeats must be 1 or more")
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)

    memory, load = psutil.virtual_memory().total / 2**30, os.getloadavg()[0]
    print(f"{platform.platform()}, {os.cpu_count()} cores, {memory:.0f} GB, load {load:.1f} at the start\n")
    print(HEADER, flush=True)
    with Bench(args.repeats, args.keep) as bench:
        for name in args.rows or ROWS:
            for line in ROWS[name](bench):
                print(line.markdown(name), flush=True)
            bench.clear()


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("interrupted")
