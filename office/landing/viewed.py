"""The files of a change that the person has marked as viewed. A mark lasts until the file changes."""

from office.base.errors import usage_error
from office.base.locks import locked
from office.base.text import storable
from office.context import Office
from office.gate.change import Change
from office.git import changes
from office.records.last_viewed import Viewed
from office.tasks.model import Task


def viewed_files(office: Office, task: Task, change: Change) -> frozenset[str]:
    if not (viewed := office.store.get(Viewed, task.id)):
        return frozenset()
    now = _contents(office, change)
    return frozenset(path for path, content in now.items() if viewed.files.get(storable(path)) == content)


def mark_viewed(office: Office, task: Task, change: Change, path: str, viewed: bool = True) -> None:
    """`change` is as the person saw it."""
    if not (content := _contents(office, change).get(path)):
        raise usage_error(f"{task.key} does not change {path}.", f"See: office task diff {task.key} --stat")
    with locked(office.store.lock_path("viewed"), "marking a file"):
        earlier = office.store.get(Viewed, task.id)
        files = {
            name: it for name, it in (earlier.files if earlier else {}).items() if name != storable(path)
        }
        office.store.put(task.id, Viewed(files=files | ({storable(path): content} if viewed else {})))


def _contents(office: Office, change: Change) -> dict[str, str]:
    shown = {file.path for file in change.files}
    entries = changes.entries(office.repo, change.fork, change.tip)
    return {entry.path: f"{entry.new_mode} {entry.new_id}" for entry in entries if entry.path in shown}
