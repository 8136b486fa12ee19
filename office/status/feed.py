"""The tasks with their final states: kept current, or read once for a command."""

from office.base.errors import OfficeError
from office.base.progress import Progress, quiet
from office.context import Office
from office.landing.catch_up import catch_up, catch_up_on
from office.records.branches import Bypass
from office.records.landing import Journal, Receipt, Seen
from office.status.judge import judge
from office.tasks.feed import TaskFeed, Wanted
from office.tasks.lookup import get_task
from office.tasks.model import Snapshot, Task


class StatusFeed:
    """Not for two threads at once."""

    def __init__(self, office: Office) -> None:
        self.office, self._tasks = office, TaskFeed(office)

    def refresh(self, wanted: Wanted | None = None) -> Snapshot:
        files_too = wanted is None or wanted.everything
        return judge(self.office, self._tasks.refresh(wanted), files_too).snapshot


def caught_up(feed: TaskFeed, wanted: Wanted | None = None, tell: Progress = quiet) -> Snapshot:
    """The tasks as their runs leave them, once what happened to the base outside office is taken in."""
    office = feed.office
    snapshot, before = feed.refresh(wanted), _stamp(office)
    told = catch_up(office, snapshot.tasks)
    for words in told:
        tell(words)
    return feed.refresh(None if told else Wanted()) if _stamp(office) != before else snapshot


def current(office: Office, progress: Progress = quiet) -> Snapshot:
    """Every task as it is now, whether or not the keeper is running."""
    feed = TaskFeed(office)
    try:
        snapshot = caught_up(feed)
    except OfficeError as error:  # The list is still true, and may be what the person needs to mend this.
        if not feed.loaded:
            raise
        progress(f"warning: {error.message} {error.fix}")
        snapshot = feed.refresh()
    return judge(office, snapshot, files_too=True).snapshot


def fresh_task(office: Office, key: str) -> Task:
    """One task to act on. It or a blocker may have been merged with plain git a moment ago."""
    task, before = get_task(office, key), _stamp(office)
    if task.branch or task.waits_for or office.worktree_path(task.key).exists():
        blockers = [
            get_task(office, each.id)
            for each in task.blockers
            if not each.resolved and _is_ours(office, each.key)
        ]
        catch_up_on(office, [task, *blockers])
    return get_task(office, task.id) if _stamp(office) != before else task


def _is_ours(office: Office, key: str) -> bool:
    return office.repo.tip(office.branch_name(key)) is not None


def _stamp(office: Office) -> object:
    return office.store.stamp(Receipt, Seen, Journal, Bypass)
