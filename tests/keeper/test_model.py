"""Random commits, moves of the base, approvals and kills against a keeper in a process of its own."""

import multiprocessing
import random
import time

import pytest

from office.base.errors import OfficeError
from office.keeper import asking
from office.landing import queue
from office.records.landing import Receipt
from office.tasks.state import State
from tests.support.scripted_check import ScriptedCheck

pytestmark = pytest.mark.slow

# Two tasks with the same file conflict. `oil` and `water` pass apart and fail together.
NAMES = ("a", "b", "c", "d", "oil", "water", "bad", "same", "same")


class World:
    def __init__(self, offline, seed):
        self.desk, self.dice = offline, random.Random(seed)
        offline.set("gate.parallel", str(self.dice.choice((1, 3, 4))))
        self.checks, self.start = ScriptedCheck(offline), offline.base
        self.tasks = [offline.task({f"{name}.x": str(at)}) for at, name in enumerate(NAMES)]
        self.requests, self.by_hand, self.keeper = [], [], None

    def work(self):
        with self.desk.keeper() as keeper:
            keeper.until(lambda: False)

    def kill(self):
        if self.keeper:
            self.keeper.kill()
            self.keeper.join()
            self.keeper = None

    def restart(self):
        self.kill()
        self.keeper = multiprocessing.get_context("fork").Process(target=self.work)
        self.keeper.start()

    def open_task(self):
        tasks = [task for task in self.tasks if not self.desk.receipt(task)]
        return self.dice.choice(tasks)

    def approve(self):
        for task in {task.id: task for task in (self.open_task() for _ in range(3))}.values():
            try:
                self.requests += self.desk.approve(task, squash=self.dice.random() < 0.2)
            except OfficeError as error:
                assert error.code == "nothing-to-merge"

    def withdraw(self):
        asking.withdraw_all(self.desk.office, self.open_task().id)

    def commit(self):
        task, name = self.open_task(), f"more-{self.dice.getrandbits(32)}"
        if self.commit_on(task.branch, name) and task.worktree.exists():
            self.desk.office.repo.call("-C", task.worktree, "reset", "-q", "--hard", ok=None)

    def move_base(self):
        """Without a new file, so that the user's checkout need not follow."""
        self.by_hand += filter(None, [self.commit_on("main", None)])

    def commit_on(self, branch, name):
        """As a person's git would, and like it in vain when the branch is moved or removed that moment."""
        repo = self.desk.office.repo
        if not (tip := repo.tip(branch)):
            return None
        tree = repo.tree(tip)
        if name:
            blob = repo.run("hash-object", "-w", "--stdin", stdin=name.encode())
            tree = repo.run(
                "mktree", stdin=f"{repo.run('ls-tree', tip)}\n100644 blob {blob}\t{name}\n".encode()
            )
        commit = repo.run("commit-tree", "-p", tip, "-m", name or "By hand", tree)
        moved = repo.call("update-ref", "-m", "commit: more", f"refs/heads/{branch}", commit, tip, ok=None)
        return None if moved.status else commit

    def assert_only_what_was_approved_and_checked_has_landed(self):
        desk, repo = self.desk, self.desk.office.repo
        outcomes = [desk.outcome(request) for request in self.requests]
        assert all(outcomes)
        landed = {each.receipt.commit: each for each in outcomes if each.receipt}
        assert len(landed) == sum(bool(each.receipt) for each in outcomes)
        receipts = desk.office.store.all(Receipt).values()
        assert set(landed) == {
            each.commit for receipt in receipts for each in (receipt, receipt.earlier) if each
        }
        accounted = list(self.by_hand)
        for commit, outcome in landed.items():
            receipt = outcome.receipt
            assert (receipt.tip, receipt.how, receipt.check.result) == (outcome.request.tip, "gate", "passed")
            assert (checked := receipt.checked_commit or commit) in self.checks.passed
            assert repo.tree(checked) == repo.tree(commit)
            accounted += desk.git("rev-list", f"{receipt.before}..{commit}").split()
        assert sorted(accounted) == sorted(desk.git("rev-list", f"{self.start}..main").split())
        files = desk.git("ls-tree", "--name-only", "main").split()
        assert "bad.x" not in files
        assert not {"oil.x", "water.x"} <= set(files)
        assert desk.status == []
        desk.assert_tidy()


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(2, 12))]
)
def test_whatever_happens_only_approved_and_checked_commits_land(offline, seed):
    world = World(offline, seed)
    moves = [*[world.approve] * 3, *[world.restart] * 3, world.commit, world.move_base, world.withdraw]
    try:
        world.restart()
        for _ in range(25):
            world.dice.choice(moves)()
            time.sleep(world.dice.random() * 0.4)
    finally:
        world.kill()

    with offline.keeper() as keeper:
        keeper.until(lambda: not queue.open_requests(offline.office))
        keeper.until_idle()
        # One at a time, all that is called ready lands, unless it fails with what landed since its pass.
        while ready := [task for task in keeper.judged.snapshot.tasks if task.state is State.READY]:
            world.requests += offline.approve(ready[0])
            refusal = keeper.until(lambda: offline.outcome(world.requests[-1])).refusal
            assert refusal is None or (refusal.code, "has moved since" in ready[0].reason) == (
                "check-failed",
                True,
            )
            keeper.until_idle()

    world.assert_only_what_was_approved_and_checked_has_landed()
    states = sorted(task.state.value for task in keeper.judged.snapshot.tasks)
    assert states == ["check failed"] * 2 + ["conflicts"] + ["merged"] * 6
