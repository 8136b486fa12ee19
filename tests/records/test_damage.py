"""A damaged record stops what needs it, and nothing else. It never reads as a looser gate."""

import pytest

from office.base.clock import now
from office.base.errors import OfficeError
from office.base.paths import data_dir, folder_key
from office.costs.budget import exceeded
from office.costs.ledger import recorded_costs
from office.costs.total import Total
from office.landing.queue import open_requests
from office.records.costs import OutsideRun, ReviewUsage, TaskBudget
from office.records.damage import rule_for
from office.records.landing import Journal, Receipt
from office.records.offices import all_bindings
from office.records.requests import Requests
from office.records.runs import RunRecord
from office.records.store import Store, every_kind
from office.records.tasks import Verify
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
