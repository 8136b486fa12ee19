"""A damaged record stops what needs it, and nothing else. It never reads as a looser gate."""

import os

import pytest

from office.base.clock import now
from office.base.errors import OfficeError
from office.base.paths import data_dir, folder_key
from office.campaigns.results import known_campaigns
from office.costs.budget import exceeded
from office.costs.ledger import recorded_costs
from office.costs.total import Total
from office.harnesses.logins import remember_environment, user_environment
from office.keeper import alerts, asking
from office.landing.plan import plan_merge
from office.landing.queue import open_requests, shell_of
from office.records.branch_prefix import BranchPrefix
from office.records.costs import OutsideRun, ReviewUsage, TaskBudget
from office.records.damage import rule_for
from office.records.landing import Journal, Receipt
from office.records.offices import all_bindings
from office.records.requests import Requests
from office.records.runs import RunRecord
from office.records.store import Store, every_kind
from office.records.tasks import Verify
from office.records.timeline import Alert
from office.status.judge import judge
from office.tasks.holds import is_due
from office.tasks.state import State
from office.workspace.provision import provision
from tests.support.repair import fixed, look, named

pytestmark = pytest.mark.slow

KINDS = {kind.KIND: kind for kind in every_kind()}


def damage(office, kind, key, content=b""):
    (path := office.store.path(kind, key)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def stopping(*what):
    return [kind for name, kind in KINDS.items() if rule_for(name).stops in what]


@pytest.mark.parametrize(
    "content", [b"", b"\0" * 99, b"[]", b'{"version": 1, "command": "\xff"}', b"[" * 99_999]
)
def test_a_damaged_file_is_named_once_and_kept_when_it_is_replaced(tmp_path, content):
    store = Store(tmp_path, (warnings := []).append)
    store.put("whole", Verify(command="true"))
    store.path(Verify, "broken").write_bytes(content)

    assert list(store.all(Verify)) == list(store.all(Verify)) == ["whole"]
    assert len(warnings) == 1 and "broken.json is damaged" in warnings[0]
    with pytest.raises(OfficeError, match="is damaged"):
        store.get(Verify, "broken")
    store.put("broken", Verify(command="false"))
    assert [path.read_bytes() for path in tmp_path.glob("damaged/*")] == [content]


def test_each_record_that_guards_a_task_stops_that_task_alone(offline):
    offline.check("true")
    stopped = {
        kind: offline.task({kind.KIND: "x"}, land="auto") for kind in stopping("task") if kind is not Journal
    }
    other, before = offline.task({"other": "x"}), offline.base
    paths = {kind: damage(offline.office, kind, task.id) for kind, task in stopped.items()}

    with offline.keeper() as keeper:
        keeper.until_idle()
    assert offline.base == before
    for kind, task in stopped.items():
        shown = offline.fresh(task)
        assert shown.state is State.UNKNOWN and str(paths[kind]) in shown.reason
        with pytest.raises(OfficeError, match="is damaged"):
            offline.merge(task)
    assert offline.merge(other).before == before


def test_what_can_be_made_again_stops_nothing_and_repair_sets_it_aside(offline):
    offline.check("test ! -f bad")
    good, bad, office = offline.task({"a": "a"}), offline.task({"bad": "x"}), offline.office
    for kind in stopping("nothing", "budgets"):
        for key in (good.id, bad.id, "base", "main", folder_key(office.folder), "stray"):
            damage(office, kind, key)

    offline.refused(bad, "check-failed")
    assert offline.merge(good).check.result == "passed"
    named(look(office.folder), "records", "warn", "Damaged, and passed over")
    fixed(office.folder, "records")
    assert list(office.store.root.glob("damaged/*-runs-stray.json"))


def test_a_damaged_journal_or_queue_stops_landings_until_it_is_given_up(offline):
    task, office = offline.task({"a": "a"}), offline.office
    for kind, key in ((Journal, "sync"), (Requests, folder_key(office.folder))):
        path, before = damage(office, kind, key), offline.base
        with pytest.raises(OfficeError, match="is damaged"):
            offline.merge(task)
        assert offline.base == before and offline.fresh(task).key == task.key
        row = named(look(office.folder), "record 1", "fail", str(path))
        assert not row.fixable
        row.offer()
    assert open_requests(office) == [] and offline.merge(task)


def test_with_a_damaged_queue_the_keeper_does_all_but_land_and_loses_nothing(offline):
    offline.check("test ! -f bad")
    offline.set("gate.fix_rounds", "1")
    office, before = offline.office, offline.base
    queued, by_itself = offline.task({"a": "a"}), offline.task({"b": "b"}, land="auto", by_agent=True)
    [approval] = offline.approve(queued)
    whole = office.store.path(Requests, folder_key(office.folder)).read_bytes()
    path = damage(office, Requests, folder_key(office.folder), whole[:-9])

    with offline.keeper() as keeper:
        keeper.until_idle()
        asked = asking.ask_check(office, offline.read(queued), again=True)
        assert keeper.until(lambda: offline.outcome(asked)).run.passed
        keeper.until_idle()
    alerts.notice(office, keeper.judged)

    for task in (queued, by_itself):
        shown = offline.fresh(task)
        assert (shown.state, shown.check) == (State.REFUSED, "passed")
        assert shown.reason.endswith(keeper.judged.snapshot.queue_problem)
        assert f"{path} is damaged" in shown.reason and "Mend it, or delete it" in shown.reason
    assert {each.entry.key for each in office.store.all(Alert).values()} == {queued.key, by_itself.key}
    assert plan_merge(office, offline.read(queued)).refusal.code == "bad-record"
    named(look(office.folder), "record 1", "fail", "Nothing lands until it is mended")
    with pytest.raises(OfficeError, match="is damaged"):
        asking.unqueue(office, queued.id, queued.key)
    assert (offline.base, path.read_bytes()) == (before, whole[:-9]) and shell_of(office, approval)

    asked = asking.ask_check(office, None)
    path.write_bytes(whole)
    assert open_requests(office) == [approval, asked]
    with offline.keeper() as keeper:
        keeper.until(
            lambda: offline.receipt(queued) and offline.receipt(by_itself) and offline.outcome(asked)
        )
    assert open_requests(office) == []


def test_with_a_damaged_queue_a_failure_is_still_owed_its_send_back(offline):
    offline.check("false")
    offline.set("gate.fix_rounds", "1")
    task = offline.task({"a": "a"}, by_agent=True)
    (task.worktree / "a").write_text("not committed")
    damage(offline.office, Requests, folder_key(offline.folder))

    assert judge(offline.office, offline.tasks(), True).verdicts[task.id].due == "send-back"


@pytest.mark.parametrize("prefix", ["office/", "office-tasks/"])
def test_a_damaged_branch_prefix_is_read_from_git(offline, prefix):
    offline.office.store.put(BranchPrefix.KEY, BranchPrefix(prefix=prefix))
    task = offline.task({"a": "a"})
    damage(offline.office, BranchPrefix, BranchPrefix.KEY)

    assert offline.merge(task).branch == f"{prefix}{task.key}"


def test_a_damaged_note_of_a_killed_command_stops_no_check(offline):
    offline.check("true")
    (folder := offline.office.store.root / "shared-git" / folder_key(offline.folder)).mkdir(parents=True)
    (folder / "killed.json").touch()

    assert offline.merge(offline.task({"a": "a"})).check.result == "passed"


def test_damaged_keys_stop_only_runs_and_the_next_command_keeps_them_anew(offline):
    offline.check("test ! -f bad")
    task = offline.task({"bad": "x"})
    (file := data_dir() / "agent-environment.json").write_text("{")

    offline.refused(task, "check-failed")
    with pytest.raises(OfficeError, match="is damaged"):
        user_environment()

    os.environ["OPENAI_API_KEY"] = "dummy"
    remember_environment()
    del os.environ["OPENAI_API_KEY"]
    assert user_environment()["OPENAI_API_KEY"] == "dummy"
    assert file.with_suffix(".damaged").read_text() == "{"


def test_a_damaged_note_of_one_campaign_does_not_fail_the_list(sandbox):
    (folder := data_dir() / "campaigns/known").mkdir(parents=True)
    (folder / "one.json").touch()
    assert known_campaigns() == []


def test_a_blocker_whose_receipt_is_damaged_is_neither_merged_nor_gone(offline):
    blocker = offline.task({"a": "a"})
    dependent = offline.task(blockers=[blocker.key])
    offline.edit(blocker, status="done")
    damage(offline.office, Receipt, blocker.id)
    offline.git("merge", "-q", blocker.branch)

    [seen] = (read := offline.read(dependent)).blockers
    assert not seen.resolved and not seen.dead and not is_due(offline.office, read)


def test_no_budget_is_kept_on_a_count_with_a_hole(offline):
    office = offline.office
    damage(office, RunRecord, "run")
    assert exceeded(office, "task") is None
    offline.set("budget.month_usd", "100")
    assert "run.json is damaged" in exceeded(office, "task")
    named(look(office.folder), "record 1", "fail", "No budget can be kept")

    office.store.put("run", OutsideRun(task_id="task", agent_id="", at=now(), usage=None))
    assert exceeded(office, "task") is None
    damage(office, TaskBudget, "other")
    assert exceeded(office, "task") is None
    with pytest.raises(OfficeError, match="is damaged"):
        exceeded(office, "other")

    damage(office, ReviewUsage, "review")
    assert Total.of(recorded_costs(office)).unpriced_reviews == 1
    assert "review.json is damaged" in exceeded(office, "task")


def test_a_worktrees_damaged_port_file_stops_no_other_worktree(offline):
    one, other = (offline.task({name: "x"}) for name in "ab")
    provision(offline.office, one.worktree)
    [file] = offline.office.repo.common_dir.glob("worktrees/*/office*.json")
    file.write_text("")

    ports = [provision(offline.office, task.worktree)["OFFICE_PORT"] for task in (other, one)]
    assert len(set(ports)) == 2


def test_another_offices_damaged_file_closes_only_that_office(offline):
    (data_dir() / "offices" / "other.json").touch()
    assert all_bindings() == [offline.office.binding]
    named(look(offline.folder), "other offices", "warn", "other.json")


def test_the_list_and_the_costs_work_with_an_empty_file_of_every_kind(desk, sandbox):
    task = desk.task({"a": "a"})
    for kind in KINDS.values():
        damage(desk.office, kind, "stray")

    listed, costs = (sandbox.run(*words, cwd=desk.folder) for words in (("task", "list"), ("costs",)))
    assert task.key in listed.stdout and "receipts/stray.json is damaged: it is empty" in listed.stderr
    assert "runs/stray.json is damaged" in costs.stderr
