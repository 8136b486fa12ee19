"""Panes show what the keeper has worked out, and stay true without it."""

import os
from dataclasses import replace

import psutil

from office.keeper import life
from office.keeper.publishing import Publisher, read_published
from office.records.keeper import KeeperFiles
from office.status.judge import judge
from office.tasks.feed import TaskFeed
from tests.support.panes import open_pane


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

    found = read_published(files)
    assert snapshot.find(by_agent.key).sensitive
    assert (found.snapshot, found.pid, found.polled_at, found.live) == (snapshot, os.getpid(), 1.5, True)
    for unknown in (files.published.read_text().replace('"version":1', '"version":2'), "", "{}"):
        files.published.write_text(unknown)
        assert read_published(files) is None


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
