import json
import subprocess
import threading

import pytest

from office.gate.log import Watch
from office.landing.gate import gate_lock
from office.landing.reconcile import interrupted
from tests.support.landing import once
from tests.support.sandbox import OFFICE


def test_a_merge_waits_for_the_one_before_it_and_can_be_cancelled_there(desk):
    task, cancel = desk.task({"a": "a"}), threading.Event()

    with gate_lock(desk.office, Watch("another")):
        desk.refused(task, "cancelled", cancel=cancel, on=once("wait", cancel.set))

    assert [event.step for event in desk.events] == ["wait"]


def test_a_running_merge_is_not_taken_for_an_interrupted_one(desk):
    task, seen = desk.task({"a": "a"}), []
    desk.check("test -f a")

    desk.merge(task, on=once("check", lambda: seen.extend([interrupted(desk.office), desk.reconcile()])))

    assert seen == [[], []]


@pytest.mark.full
def test_eight_merges_at_once_land_each_change_exactly_once(desk, sandbox):
    tasks = [desk.task({f"file-{number}": "x"}, title=f"Task {number}") for number in range(8)]
    before, busy = desk.base, sandbox.root / "busy"
    desk.check(f"set -e\nmkdir {busy}\ngit rev-parse HEAD >>{sandbox.root}/checked\nrmdir {busy}\n")

    merges = [
        subprocess.Popen([*OFFICE, "merge", "--json", task.key], cwd=desk.folder, stdout=subprocess.PIPE)
        for task in [*tasks, *tasks[:2]]
    ]
    answers = [json.loads(each.communicate()[0]) for each in merges]

    landed = desk.git("rev-list", "--reverse", f"{before}..main").split()
    assert [answer["error"] for answer in answers if "error" in answer] == ["nothing-to-merge"] * 2
    assert sorted(answer["commit"] for answer in answers if "commit" in answer) == sorted(landed)
    assert (sandbox.root / "checked").read_text().split() == landed
    assert sorted(desk.git("log", "--format=%s", f"{before}..").split("\n")) == [
        f"Task {n}, part 1" for n in range(8)
    ]
    assert desk.status == []
    desk.assert_tidy()
