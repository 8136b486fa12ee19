from datetime import timedelta

from office.base.clock import now
from office.config.project import set_value
from office.records.landing import Review
from office.records.sharing import FromElsewhere
from office.tasks.chosen import choose
from tests.support.panes import WIDE, open_pane
from tests.support.remote import Hosted
from tests.support.tasks import change


async def test_foreign_records_and_a_pull_request(company, shared_server, sandbox):
    shared_server.offer_as_a_teams()
    (sandbox.office_home / "data" / "server").unlink()  # So that it is somebody else's server.
    office = sandbox.adopt(sandbox.repo())
    assert not office.embedded
    remote = Hosted(sandbox, office.folder)
    set_value(office.folder, "landing", "pr")
    task, base = change(office, "Add notes", {"notes.txt": "one\n"}), office.repo.tip("main")
    theirs = Review(verdict="clean", commit=task.tip, fork=base, patch_id="", reviewed_at=now())
    later = now() + timedelta(days=1)  # Newer than the task, so it is not read again.
    office.store.put(task.id, FromElsewhere(as_of=later, verify="echo their command", review=theirs))
    choose(office, task.id)
    async with open_pane("work", office, WIDE) as pane:
        await pane.see("has a verify command from another machine", "no review recorded yet")
        await pane.press(")")
        await pane.see("From another machine; it counts only once A accepts it")
        await pane.press("m")
        await pane.see("Press A to accept it")
        await pane.press("escape", "A")
        await pane.see("review: clean", "echo their command")
        await pane.press("enter")
        await pane.gone("rom another machine")
        await pane.settled()
        await pane.press("m")
        await pane.see(f"Push {task.branch} for a pull request into main?", "echo their command")
        await pane.press("y")
        await pane.see("pushed   pull request #1 open")
        assert not pane.shows("merged into")
        assert (remote.tips()[task.branch], office.repo.tip("main")) == (task.tip, base)
