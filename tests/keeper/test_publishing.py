"""Panes show what the keeper has worked out, and stay true without it."""

import os
import time
from dataclasses import replace

import psutil
from msgspec.structs import replace as changed

from office.base.files import change_stamp
from office.keeper import life
from office.keeper.publishing import Publisher, Reader
from office.keeper.wishes import Asked, ask_around, ask_once
from office.records.keeper import KeeperFiles
from office.records.tasks import Verify
from office.status.feed import current
from office.status.judge import judge
from office.tasks.feed import TaskFeed
from office.tasks.model import Snapshot
from office.tasks.state import State
from tests.support.panes import open_pane
from tests.support.tasks import change
from tests.support.waiting import wait_for


def add(office, title):
    body = {"title": title, "projectId": office.project_id, "status": "todo"}
    return office.api.post(f"/companies/{office.company_id}/issues", body)


def test_a_snapshot_reads_back_as_it_was_published(offline):
    by_agent = offline.file("By an agent", verify="true", by_agent=True)
    offline.sandbox.commit(by_agent.worktree, {".harness/NOTES.md": "sensitive\n"})
    offline.file("Waits 漢字", blockers=[by_agent.key])
    snapshot = judge(offline.office, offline.tasks(), files_too=True).snapshot
    snapshot = replace(snapshot, runs=list(by_agent.runs))
    files = KeeperFiles(offline.office.state_dir)

    Publisher(files).publish(snapshot, polled_at=1.5, live=True)

    found = Reader(files).read()
    assert snapshot.find(by_agent.key).sensitive
    assert (found.snapshot, found.pid, found.polled_at, found.live) == (snapshot, os.getpid(), 1.5, True)
    for unknown in (files.published.read_text().replace('"version":1', '"version":2'), "", "{}"):
        files.published.write_text(unknown)
        assert Reader(files).read() is None


def test_dormant_tasks_are_written_once_and_give_way_to_newer_word(offline):
    offline.file("Open")
    [awake] = offline.tasks().tasks
    dormant = changed(awake, id="old", state=State.GONE, worktree=None)
    files = KeeperFiles(offline.office.state_dir)
    publisher, reader = Publisher(files), Reader(files)

    def publish(snapshot):
        publisher.publish(snapshot, polled_at=1, live=True)
        return reader.read().snapshot.tasks

    assert publish(publisher.without_dormant(Snapshot([awake, dormant], [], []))) == [awake, dormant]
    written = change_stamp(files.dormant)
    assert publish(publisher.without_dormant(Snapshot([awake, dormant], [], []))) == [awake, dormant]
    renamed = changed(dormant, title="Renamed")
    assert publish(Snapshot([awake, renamed], [], [])) == [awake, renamed]
    assert change_stamp(files.dormant) == written

    before = files.published.read_bytes()
    assert publish(publisher.without_dormant(Snapshot([awake], [], []))) == [awake]
    files.published.write_bytes(before)
    assert Reader(files).read() is None


def test_a_list_from_the_keeper_is_never_older_than_the_command(office, sandbox):
    task = change(office, "Open", {"a.txt": "a\n"})
    life.stop(office)
    assert ask_once(office) is None
    with life.wanted(office):
        life.start_and_wait(office)
        wait_for(lambda: ask_once(office), "live events")
        for number in range(5):
            office.store.put(task.id, Verify(command=f"echo {number}"))
            (task.worktree / f"new-{number}.txt").touch()
            (task.worktree / f"new-{number - 1}.txt").unlink(missing_ok=True)
            key = add(office, f"Task {number}")["identifier"]

            # From the folder or below it the guess is right. From a worktree there is none.
            asked = ask_around((office.folder, office.folder / ".harness", task.worktree)[number % 3])
            found = ask_once(office, asked) or current(office)

            assert found.find(key).title == f"Task {number}"
            assert found.find(task.key).verify == f"echo {number}"
            assert found.find(task.key).reason == f"uncommitted: new-{number}.txt"
        assert wait_for(lambda: ask_once(office), "an answer").tasks == current(office).tasks
        assert ask_around(office.folder / ".harness").keeper == KeeperFiles(office.state_dir).folder
        assert wait_for(lambda: ask_once(office, ask_around(office.folder)), "an answer to an early ring")
        other = Asked(sandbox.root, time.monotonic())
        assert wait_for(lambda: ask_once(office, other), "an answer although another keeper was rung")

        office.store.path(Verify, task.id).write_text("{")
        assert ask_once(office) is None  # The command itself then warns of the file.


async def test_a_pane_asks_paperclip_for_no_list_until_the_keeper_freezes_or_is_stopped(office, monkeypatch):
    fetched, refresh = [], TaskFeed.refresh
    monkeypatch.setattr(TaskFeed, "refresh", lambda *args: fetched.append(args) or refresh(*args))
    life.start_and_wait(office)
    keeper = psutil.Process(life.health(office).pid)
    async with open_pane("board", office) as pane:

        def follows_the_keeper():
            return not pane.app._link.subscription.on_its_own

        await pane.see("● live")
        await pane.until(follows_the_keeper)
        await pane.settled()
        fetched.clear()
        first = add(office, "First")
        await pane.see("First")
        office.api.post(f"/issues/{first['id']}/comments", {"body": "From the web page"})
        await pane.see("From the web page")
        assert fetched == []

        keeper.suspend()
        try:
            add(office, "While frozen")
            await pane.see("While frozen")
        finally:
            keeper.resume()
        await pane.until(follows_the_keeper)

        life.stop(office)
        add(office, "While stopped")
        await pane.see("While stopped", "the keeper was stopped")
        life.start(office)
        await pane.gone("the keeper was stopped")
        await pane.until(follows_the_keeper)
