import shutil
import tarfile
from pathlib import Path

import pytest

from office.base.clock import now
from office.base.paths import data_dir
from office.keeper import life
from office.landing.queue import open_requests
from office.records.costs import ReviewUsage
from office.records.keeper import KeeperFiles
from office.records.landing import Receipt, Undone
from office.records.offices import all_bindings
from office.records.runs import Usage
from office.records.tasks import Verify
from office.runtime import backup, saved_records, server
from tests.support.landing import Desk


@pytest.fixture
def save(unstarted_server, sandbox):
    """A real archive of a server that was never started, unpacked."""

    def made():
        unstarted_server.home.database.mkdir(parents=True, exist_ok=True)
        with tarfile.open(backup.write(unstarted_server.home, None, "backup")) as archive:
            for member in filter(tarfile.TarInfo.isfile, archive):
                (path := sandbox.root / "saved" / member.name).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(archive.extractfile(member).read())
        return sandbox.root / "saved" / saved_records.FOLDER

    return made


def spend(office, key):
    office.store.put(key, ReviewUsage(task_id="t", reviewer="ocr", at=now(), usage=Usage(input=1)))


def test_records_come_back_after_a_total_loss_but_no_queue_and_no_shell(offline, save, monkeypatch):
    office, merged, queued = (
        offline.office,
        offline.task({"a": "a"}),
        offline.task({"b": "b"}, verify="false"),
    )
    receipt = offline.merge(merged)
    spend(office, "paid")
    monkeypatch.setenv("SOME_TOKEN", "only-in-the-shell")
    offline.approve(queued)
    [shell] = KeeperFiles(office.state_dir).shells.iterdir()

    saved = save()
    assert not [path for path in saved.parent.rglob("*.json") if path.read_bytes() == shell.read_bytes()]
    for name in ("projects", "offices"):
        shutil.rmtree(data_dir() / name)
    saved_records.put_back(saved)

    assert offline.receipt(merged) == receipt and list(office.store.all(ReviewUsage)) == ["paid"]
    assert offline.read(queued).verify == "false" and all_bindings() == [office.binding]
    assert open_requests(office) == []


def test_a_restore_loses_no_later_receipt_or_cost_and_revives_no_landing(offline, save):
    office, store = offline.office, offline.office.store
    mended, undone, later = (offline.task({name: "x"}, verify="true") for name in "abc")
    receipts = [offline.merge(task) for task in (mended, undone)]
    saved = save()
    store.path(Receipt, mended.id).write_text("")
    store.delete(Receipt, undone.id)
    tip = receipts[1].commit
    store.put(
        undone.id,
        Undone(receipt=receipts[1], how="reverted", before=tip, commit=tip, tip=tip, undone_at=now()),
    )
    newest = offline.merge(later)
    store.put(later.id, Verify(command="edited since"))
    spend(office, "since")

    saved_records.put_back(saved)

    assert [offline.receipt(task) for task in (mended, undone, later)] == [receipts[0], None, newest]
    assert list(store.all(ReviewUsage)) == ["since"] and store.get(Verify, later.id).command == "true"


def test_a_restored_receipt_does_not_outlast_a_base_that_has_dropped_it(offline, save):
    task = offline.task({"a": "a"})
    receipt = offline.merge(task)
    shutil.rmtree(offline.office.store.root / "journal")  # It only waits for the server.
    offline.reconcile()
    saved = save()
    shutil.rmtree(offline.office.store.root)
    offline.git("reset", "-q", "--hard", receipt.before)
    offline.reconcile()

    saved_records.put_back(saved)
    offline.reconcile()

    assert not offline.read(task).merged


@pytest.mark.full
def test_a_restore_stops_the_keeper_and_takes_a_backup_that_has_no_records(private_server, sandbox):
    desk = Desk(sandbox)
    task = desk.task({"a": "a"}, verify="test -f a")
    saved = Path(sandbox.json("server", "backup")["path"])
    life.start_and_wait(desk.office)
    desk.office.store.path(Verify, task.id).write_text("")

    sandbox.run("server", "restore", saved, "--yes")
    assert life.health(desk.office).state == "resting"
    assert desk.cli("merge", task.key, "--yes") and desk.receipt(task).check.verify == "test -f a"

    with (
        tarfile.open(saved) as whole,
        tarfile.open(older := sandbox.root / "old.tar.gz", "w:gz", compresslevel=1) as part,
    ):
        for member in whole:
            if not member.name.startswith(saved_records.FOLDER):
                part.addfile(member, whole.extractfile(member))
    sandbox.run("server", "restore", older, "--yes")
    assert desk.cli("task", "show", task.key)["state"] == "merged"

    (private_server.folder / "state.json").write_text("")
    assert desk.cli("task", "show", task.key)["state"] == "merged"
    assert server.status().running
