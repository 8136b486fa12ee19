"""Which open changes conflict with the base, before anybody tries to merge them."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from office.base.errors import OfficeError
from office.context import Office
from office.git import replay
from office.git.repo import Repo
from office.landing.change import start_of
from office.records.landing import Receipt
from office.tasks.model import Task


def open_conflicts(office: Office, tasks: Iterable[Task]) -> dict[str, list[str]]:
    """The conflicting paths by task id, for the tasks that have any. Only what has moved is merged again."""
    tips = office.repo.branch_tips()
    found = {}
    for task in tasks:
        base, tip = tips.get(office.base), tips.get(task.branch or office.branch_name(task.key))
        if not base or not tip or task.merged or task.status == "cancelled":
            continue
        landed = office.store.get(Receipt, task.id)
        try:
            found[task.id] = list(
                _conflicts(office.folder, office.base, base, tip, landed.tip if landed else None)
            )
        except OfficeError:
            continue  # It is no conflict. Loading that task's change shows git's own words.
    return {task_id: paths for task_id, paths in found.items() if paths}


@lru_cache(maxsize=1024)
def _conflicts(folder: Path, name: str, base: str, tip: str, landed_tip: str | None) -> tuple[str, ...]:
    repo = Repo(folder)
    if (fork := repo.fork_point(base, tip)) in (base, tip):
        return ()
    return tuple(replay.combined(repo, base, start_of(repo, name, fork, tip, landed_tip), tip).conflicts)
