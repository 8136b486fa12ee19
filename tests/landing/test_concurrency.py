import json
import subprocess

import pytest
from msgspec.structs import replace

from office.git.repo import Repo
from office.landing import queue
from office.landing.catch_up import interrupted
from office.records.gate import Inspection
from office.status.judge import judge
from office.tasks.state import State
from tests.support.landing import once
from tests.support.sandbox import OFFICE


def test_a_merge_waits_for_the_one_before_it_and_can_be_cancelled_there(offline, sandbox):
    first, second, before = offline.task({"a": "a"}), offline.task({"b": "b"}), offline.base
    offline.check(f"until test -e {sandbox.root}/go; do sleep 0.05; done")
    offline.set("gate.parallel", "1")
    offline.set("gate.ahead", "off")

    with offline.keeper() as keeper:
        ahead, behind = offline.approve(first, second)
        keeper.until(lambda: any(event.step == "check" for event in offline.events), "the first check")
        assert keeper.agenda.activities[second.id].step in ("waiting", "rebasing")
        assert queue.withdraw(offline.office, behind)
        (sandbox.root / "go").touch()
        keeper.until(lambda: offline.outcome(ahead))
        keeper.until_idle()

    assert (offline.outcome(behind).refusal.code, offline.receipt(second)) == ("cancelled", None)
    assert (offline.git("rev-parse", "main^"), offline.receipt(first).commit) == (before, offline.base)
    assert {event.step for event in offline.events if event.key == second.key} <= {"rebase"}
    offline.assert_tidy()


def test_a_running_merge_is_not_taken_for_an_interrupted_one(offline):
    task, seen = offline.task({"a": "a"}), []
    offline.check("test -f a")

    offline.merge(
        task, on=once("check", lambda: seen.extend([interrupted(offline.office), offline.reconcile()]))
    )

    assert seen == [{}, []]


def test_eight_merges_at_once_land_each_change_exactly_once(desk, sandbox):
    tasks = [desk.task({f"file-{number}": "x"}, title=f"Task {number}") for number in range(8)]
    before, busy = desk.base, sandbox.root / "busy"
    desk.set("gate.parallel", "1")
    desk.set("gate.ahead", "off")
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


@pytest.mark.parametrize("met", [{}, {"paths": []}, {"problem": "Its worktree is gone."}])
def test_a_task_that_was_read_just_before_it_landed_does_not_need_the_person(offline, met):
    """`met` is what a look in the middle of the landing may have stored."""
    office, task = offline.office, offline.task({"a": "a"})
    read_before = offline.tasks()
    offline.merge(task)
    judge(office, read_before)
    office.store.put(task.id, replace(office.store.get(Inspection, task.id), **met))

    judged = judge(office, read_before)

    assert judged.snapshot.by_id[task.id].state is State.LANDING and not judged.verdicts[task.id].due
    assert offline.fresh(task).state is State.MERGED


def test_a_task_does_not_lose_its_commits_when_the_base_moves_while_it_is_read(offline, monkeypatch):
    task, read_tips = offline.task({"a": "a"}), Repo.branch_tips

    def and_then_it_lands(repo):
        tips = read_tips(repo)
        offline.git("merge", "--ff-only", task.branch)
        return tips

    monkeypatch.setattr(Repo, "branch_tips", and_then_it_lands)

    assert offline.read(task).has_commits
