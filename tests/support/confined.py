"""Offices whose sandbox is on, under each mechanism."""

import subprocess
from contextlib import contextmanager

import pytest

from office.workspace.environment import worktree_environment
from office.workspace.sandbox import options
from office.workspace.sandbox.spawn import confined

MECHANISMS = ("bubblewrap", "landlock")


def confine(office, mechanism):
    """`none` leaves the sandbox off."""
    if mechanism != "none":
        options.set_value(office, "sandbox.using", "landlock" if mechanism == "landlock" else "auto")
        options.set_value(office, "sandbox.mode", "on")
    assert options.in_force(office.sandbox).mechanism == mechanism


@contextmanager
def shell_in(office, worktree):
    """Gives a function that runs a script in the worktree's sandbox, and returns what it printed."""
    env = worktree_environment(office.folder, worktree) | {"GIT_EDITOR": "true"}
    with confined(office, worktree) as enclosure:

        def run(script, status=0):
            done = subprocess.run(
                enclosure.command(["sh", "-ec", script]),
                cwd=worktree,
                env=enclosure.environment(env),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                check=False,
            )
            assert status in (None, done.returncode), done.stdout + done.stderr
            return done.stdout.rstrip("\n")

        yield run


def inside(office, worktree, script, status=0):
    with shell_in(office, worktree) as run:
        return run(script, status)


def assert_was_confined(ask):
    """Of an office's only task, which has landed. `ask` runs a command and gives its JSON."""
    [task] = ask("task", "list")
    assert ask("sandbox")["mode"] == "bubblewrap"
    assert list(ask("merge", task["key"], "--receipt")["sandboxes"].values()) == ["bubblewrap"]


@pytest.fixture(params=MECHANISMS)
def mechanism(request):
    return request.param


@pytest.fixture
def boxed(offline, mechanism):
    """An `offline` desk whose sandbox is on."""
    confine(offline.office, mechanism)
    return offline
