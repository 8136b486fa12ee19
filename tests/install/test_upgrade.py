"""An office made by the released commit, upgraded in place with tasks in flight and panes open."""

import json
import os
import subprocess

from tests.support.clean import PANES, pane_pids, row
from tests.support.installs import build_released_wheel, build_wheel, unpack
from tests.support.model import finish, hang
from tests.support.reviews import is_review
from tests.support.waiting import DEADLINE, wait_for


def test_the_released_office_is_upgraded_in_place_and_loses_nothing(
    company, model, sandbox, terminal, tmp_path
):
    os.environ.pop("PYTHONPATH", None)
    place, folder = sandbox.root / "install", sandbox.repo()
    office = unpack(build_released_wheel(tmp_path / "released"), place)

    def run(*args, status=0):
        done = subprocess.run(
            [*office, "--json", *args], cwd=folder, input="", capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return json.loads(done.stdout)

    def by_hand(title, files, *options):
        task = run("task", "new", title, "--assign", "me", *options)
        sandbox.commit(task["worktree"], files, title)
        return task["key"]

    run(folder, "--new", "app")
    run("config", "set", "check", "echo the old log; test ! -f bad")
    landed, failing = by_hand("Landed", {"a.py": "a = 1\n"}), by_hand("Failing", {"bad": "x"})
    reviewed = by_hand("Reviewed", {"b.py": "b = 1\n"}, "--verify", "test -f b.py")
    run("merge", landed)
    run("merge", failing, status=1)
    run("review", reviewed)
    run("review", failing, "--comment", "bad:1", "Why this?")
    thinking = hang()
    model.script(thinking, *finish({"c.py": "c = 1\n"}), when="In flight")
    model.script(*finish({"d.py": "d = 1\n"}), when="Held")
    flying = run("task", "new", "In flight")["key"]
    held = run("task", "new", "Held", "--blocker", reviewed)["key"]
    assert thinking.reached.wait(DEADLINE)
    terminal.attach("app").wait_for(row("In flight", "running"))
    receipt, panes = run("merge", landed, "--receipt"), pane_pids("app")
    options, reviews = (folder / ".harness/harness.toml").read_bytes(), sum(map(is_review, model.requests))

    unpack(build_wheel(tmp_path / "new"), place)
    thinking.release()

    states = [run("task", "wait", key)["state"] for key in (landed, failing, reviewed, flying)]
    assert states == ["merged", "check failed", "ready to merge", "ready to merge"]
    now = run("merge", landed, "--receipt")
    nested = {part: now[part] | receipt[part] for part in ("check", "review")}
    assert {**now, **receipt, **nested} == now  # Fields may be added, and none may change.
    assert run("review", failing, "--show")["comments"][0]["text"] == "Why this?"
    assert run("merge", reviewed)["check"] == "passed"
    assert sum(map(is_review, model.requests)) == reviews
    assert run("task", "wait", held)["state"] == "ready to merge"
    assert [len(run("task", "show", key)["runs"]) for key in (flying, held)] == [1, 1]
    assert ((folder / ".harness/harness.toml").read_bytes(), pane_pids("app")) == (options, panes)
    offer = next(each for each in run("repair", "--fix") if each["check"] == "send-backs")
    assert (offer["state"], run("config", "get", "gate.fix_rounds")) == ("warn", 0)
    assert "office rebuild" in run(folder)["notes"][-1]

    terminal.press("R")

    wait_for(
        lambda: len(now := pane_pids("app")) == len(PANES) and now["board"] != panes["board"], "new panes"
    )
    terminal.wait_for(row("Failing", "check failed"), row("In flight", "ready to merge"))
