"""Whatever two clones do, and in whatever order, both end with the same state for every task."""

import random

import pytest

from office.base.errors import OfficeError
from office.costs.ledger import record_review, task_cost
from office.gate import review
from office.records.landing import Finding
from office.records.runs import Usage
from office.repair.agent_checks import check_roles
from office.repair.context import Context
from office.tasks.state import State
from tests.support.clones import two_clones
from tests.support.remote import look


@pytest.fixture
def clones(company, shared_server, sandbox):
    return two_clones(shared_server, sandbox)


def proposed(clone, **draft):
    with clone as desk:
        task = desk.task({"a": "a"}, {"b": "b"}, **draft)
        return task, desk.merge(task, pull_request=True)


def test_a_look_at_its_branch_costs_a_pull_request_neither_its_receipt_nor_its_dependents(clones):
    a, b, remote = clones
    task, pull = proposed(a)
    with a as desk:
        dependent = desk.task(blockers=(task.key,))
        remote.github.run_check(pull.gated.commit, "tests", "SUCCESS")
        look(desk, task)
    for _ in ("without its branch", "with it"):
        seen = b.tasks()[task.key]
        assert (seen.state, seen.reason) == (State.PULL_REQUEST, "pull request #1 open, checks passing")
        assert seen.to_json()["pull_request"]["url"] == pull.url
        b.check_out(task.branch)
    commit = remote.merge_pull(1, "squash")

    for clone in (b, a, b):
        clone.sync()
        assert clone.tasks()[task.key].state is State.MERGED

    for clone in (a, b):
        assert clone.tasks()[task.key].state is State.MERGED
        receipt = clone.desk.receipt(task)
        assert (receipt.commit, receipt.how, receipt.review.verdict) == (commit, "pull-request", "clean")
    assert (a.tasks()[dependent.key].worktree / "b").exists()


def test_a_teammate_follows_a_pull_request_while_its_own_office_is_closed(clones):
    a, b, remote = clones
    task, pull = proposed(a)
    remote.github.run_check(pull.gated.commit, "tests", "FAILURE")
    b.sync()
    seen = b.tasks()[task.key]
    assert (seen.reason, seen.needs_you) == ("pull request #1 open, checks failing", False)
    commit = remote.merge_pull(1, "rebase")

    b.sync()

    assert b.tasks()[task.key].state is State.MERGED
    receipt = b.desk.receipt(task)
    assert (receipt.before, receipt.commit, receipt.check) == (pull.gated.before, commit, None)


def test_a_teammate_sees_the_cost_of_reviews_and_is_not_told_that_a_role_would_be_refused(clones):
    a, b, _ = clones
    with a as desk:
        task = desk.task({"a": "a"})
        record_review(desk.office, task.id, "ocr", Usage(input=10, output=10, reported_usd=0.25))
        desk.record_review(task, "findings", findings=[Finding("a", 1, 1, "high", "Wrong")])
        review.override(desk.office, desk.read(task), "It is meant")
        spent = task_cost(desk.office, task.id, ())
    b.tasks()
    with b as desk:
        assert (task_cost(desk.office, task.id, ()), spent.usd) == (spent, 0.25)
        (desk.folder / ".harness/roles").mkdir(exist_ok=True)
        (desk.folder / ".harness/roles/tester.toml").write_text(
            'extends = "builder"\nskills = ["only-there"]\n'
        )
        [row] = (row for row in check_roles(Context(desk.folder, print)) if row.check == "role tester")
    assert (row.state, row.detail.startswith(f"Its runs start in {a.desk.folder}")) == ("warn", True)


class Day:
    """Each task adds files of its own, so git alone says whether the base has it."""

    def __init__(self, clones, seed):
        *self.clones, self.remote = clones
        self.random, self.tasks, self.story = random.Random(seed), [], []

    def step(self):
        clone, pick = self.random.choice(self.clones), self.random.choice
        shown = list(clone.tasks().values())
        merged = [task for task in shown if task.state is State.MERGED]
        at_hand = [task for task in shown if task.has_commits and not task.merged]
        undone = [task for task in at_hand if task.state is State.UNDONE]
        pulls = [pull for pull in self.remote.pulls if pull["state"] == "OPEN"]
        unseen = [pull for pull in pulls if not clone.desk.office.repo.tip(pull["head"])]
        moves = [(self.sync,)] * 2 + [(self.push,)] * 2
        moves += [(self.land, None)] * (3 - len(self.tasks)) * 2
        moves += [(self.land, pick(undone))] * 3 if undone else []
        moves += [(self.undo, pick(merged))] * 3 if merged else []
        moves += [(self.merge_by_hand, pick(at_hand))] if at_hand else []
        moves += [(self.merge_on_github, pick(pulls))] * 2 if pulls else []
        moves += [(self.check_out, pick(unseen))] * 3 if unseen else []
        move, *about = pick(moves)
        self.story.append(f"{clone.name} {move.__name__}")
        move(clone, *about)

    def sync(self, clone):
        clone.sync()

    def push(self, clone):
        clone.push()

    def land(self, clone, task):
        options = {"squash": self.random.random() < 0.5, "pull_request": self.random.random() < 0.5}
        with clone as desk:
            if task is None:
                name = f"task-{len(self.tasks)}"
                self.tasks.append(task := desk.task({name: "1"}, {f"{name}-more": "2"}, title=name))
            desk.record_review(task := desk.read(task))
            self.story[-1] += f" {task.title} {options}"
            try:
                desk.merge(task, **options)
            except (
                OfficeError
            ) as error:  # The other clone's pull request has that branch, or its landing the change.
                assert error.code in ("remote-moved", "nothing-to-merge"), error.message

    def undo(self, clone, task):
        self.story[-1] += f" {task.title}"
        with clone as desk:
            desk.undo(task)

    def merge_by_hand(self, clone, task):
        how = self.random.choice(["--squash", "--no-ff"])
        self.story[-1] += f" {task.title} {how}"
        clone.desk.git("merge", "-q", how, "--no-commit", task.branch)
        clone.desk.git("commit", "-q", "--allow-empty", "-m", f"Merge {task.title}")

    def merge_on_github(self, _, pull):
        how = self.random.choice(["merge", "squash", "rebase"])
        self.story[-1] += f" {pull['title']} {how}"
        if self.remote.github.tip(f"main:{pull['title']}"):  # It has come in another way.
            pull["state"] = "CLOSED"
        else:
            self.remote.merge_pull(pull["number"], how)

    def check_out(self, clone, pull):
        self.story[-1] += f" {pull['title']}"
        clone.check_out(pull["head"])

    def settle(self):
        first, second = self.random.sample(self.clones, 2)
        self.story.append(f"{first.name} settles first")
        for clone in (first, second):
            clone.sync()
            clone.push()
        first.sync()
        second.sync()


QUICK, ALL = (3, 12), range(1, 21)


@pytest.mark.parametrize(
    "seed", [pytest.param(seed, marks=[] if seed in QUICK else [pytest.mark.full]) for seed in ALL]
)
def test_both_end_with_the_same_state_whatever_the_order(clones, seed):
    day = Day(clones, seed)
    try:
        for _ in range(14):
            day.step()
        day.settle()
    finally:
        print(*day.story, sep="\n")

    a, b = day.clones
    ours, theirs = a.tasks(), b.tasks()
    assert a.desk.base == b.desk.base
    for task in day.tasks:
        one, other = ours[task.key], theirs[task.key]
        assert one.state is other.state, (task.title, one.reason, other.reason)
        is_in_base = (a.desk.folder / task.title).exists()
        assert one.state in ([State.MERGED] if is_in_base else [State.UNDONE, State.PULL_REQUEST]), one.reason
        if is_in_base:
            assert a.desk.receipt(task).commit == b.desk.receipt(task).commit
        else:
            assert one.has_commits or other.has_commits, "its work is in neither clone"
