"""What programs use: time, processor and memory."""

import subprocess
import time
from typing import NamedTuple

import psutil

from benchmarks.screen import clock
from tests.support.terminal import tmux
from tests.support.waiting import wait_for

MB = 2**20


class Ran(NamedTuple):
    milliseconds: float
    output: bytes


def run(*argv, cwd=None, env=None):
    """Run a command to its end, which must be a success."""
    started = clock()
    done = subprocess.run(argv, cwd=cwd, env=env, input=b"", capture_output=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{argv} failed: {(done.stdout + done.stderr)[-2000:].decode()}")
    return Ran(clock() - started, done.stdout)


def apps():
    """The Textual apps in the benchmark's tmux server: every pane but a Shell."""
    listed = tmux("list-panes", "-a", "-f", "#{!=:#{@office_pane},shell}", "-F", "#{pane_pid}")
    return [psutil.Process(int(pid)) for pid in listed.split()]


def pss_mb(processes):
    return sum(process.memory_full_info().pss for process in processes) / MB


def cpu_seconds(processes):
    """With that of their children that have ended."""
    return sum(sum(process.cpu_times()[:4]) for process in processes)


def wait_until_calm(processes):
    def calm():
        before = cpu_seconds(processes)
        time.sleep(1)
        busy = cpu_seconds(processes) - before >= 0.01 * len(processes) + 0.02
        return not busy and not any(process.children() for process in processes)

    wait_for(calm, "the panes to come to rest", every=0)
