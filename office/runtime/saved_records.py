"""office's own records in a backup of the embedded server.

A restore takes Paperclip back in time, and neither git nor the money. So what was typed into a task goes
back with the task, and every other record only fills a gap.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from office.base import formats, paths
from office.base.errors import OfficeError
from office.base.files import write_atomic
from office.records.branches import Lineage, RunWatch
from office.records.costs import OutsideRun, TaskBudget
from office.records.damage import rule_for
from office.records.landing import Comments, Journal, Receipt, Undone
from office.records.offices import Binding, all_bindings, save_binding
from office.records.requests import Requests
from office.records.store import Record, Store, every_kind
from office.records.tasks import ExactText, Hold, Verify
from office.records.timeline import Entry

FOLDER = "office-records"

_WITH_THE_TASK = (Verify, Hold, ExactText, TaskBudget)
# Put back, these would move the base, or land a change that nobody wants landed any more.
_NEVER = (Requests, Journal, RunWatch)
_NOT_MADE_AGAIN = (Comments, Entry, ExactText, Lineage, OutsideRun)


def files_to_save() -> Iterator[Path]:
    """In the data folder. Logs are left out, and so is the state folder, where the keeper has its shells."""
    data, bindings = paths.data_dir(), all_bindings()
    on_other_servers = {Store.of_project(binding.project_id).root for binding in bindings if binding.url}
    yield from sorted(data.glob("offices/*.json"))
    for project in sorted(set(data.glob("projects/*")) - on_other_servers):
        for kind in _saved_kinds():
            yield from sorted(project.glob(f"{kind.KIND}/*.json"))


def put_back(saved: Path) -> None:
    """Can be repeated. Deletes nothing. A backup from before there were records in it has no such folder."""
    for project in saved.glob("projects/*"):
        theirs, ours = Store(project), Store(paths.data_dir() / "projects" / project.name)
        for kind in _saved_kinds():
            for key in _keys(theirs, kind):
                if _is_wanted(theirs, ours, kind, key):
                    _copy(theirs, ours, kind, key)
    _put_back_bindings(saved)


def _saved_kinds() -> list[type[Record]]:
    return [
        kind
        for kind in every_kind()
        if kind in _NOT_MADE_AGAIN or (rule_for(kind.KIND).stops != "nothing" and kind not in _NEVER)
    ]


def _keys(store: Store, kind: type[Record]) -> list[str]:
    return [unquote(path.stem) for path in store.root.glob(f"{kind.KIND}/*.json")]


def _is_wanted(theirs: Store, ours: Store, kind: type[Record], key: str) -> bool:
    try:
        saved, present = theirs.if_whole(kind, key), ours.if_whole(kind, key)
        undone = ours.if_whole(Undone, key) if kind is Receipt else None
    except OfficeError:  # A newer office wrote one of them, and has to be the one to read it.
        return not ours.path(kind, key).exists()
    if isinstance(saved, Receipt) and undone and undone.undone_at >= saved.landed_at:
        return False
    if kind is Hold and ours.path(Receipt, key).exists():  # It would start a task that is merged.
        return False
    if saved is None:  # Damaged before it was saved. Left out, it would read as if there had been none.
        return not ours.path(kind, key).exists()
    return present is None or kind in _WITH_THE_TASK


def _copy(theirs: Store, ours: Store, kind: type[Record], key: str) -> None:
    write_atomic(ours.path(kind, key), theirs.path(kind, key).read_bytes())


def _put_back_bindings(saved: Path) -> None:
    known = all_bindings()
    taken = {name for binding in known for name in (binding.folder, binding.project_id, binding.session)}
    for path in saved.glob("offices/*.json"):
        with suppress(OfficeError):
            binding = formats.load(path, Binding)
            if (
                binding
                and binding.url is None
                and taken.isdisjoint((binding.folder, binding.project_id, binding.session))
                and Path(binding.folder).is_dir()
            ):
                save_binding(binding)
