"""Removing what a run has made. It is written down first, so that it goes after any kind of end.

`python -P -m office.campaigns.cleanup PID` removes what that process held when it was killed.
"""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from office.base import formats
from office.base.errors import OfficeError
from office.base.paths import data_dir, private_dir
from office.base.processes import ProcessId, end_tree, new_tree
from office.context import connect
from office.git import fence
from office.paperclip import trials
from office.paperclip.access import TRIAL_PREFIX
from office.runs.reaper import after_our_death

_ATTEMPTS = 4
# Where Paperclip leaves files of a company, or of its agents, that it has deleted.
_SERVER_LEFTOVERS = (
    "workspaces",
    "companies",
    "projects",
    "skills",
    "data/run-logs",
    "data/workspace-operation-logs",
)


class Resources(formats.Versioned, kw_only=True):
    token: str
    owner: ProcessId | None
    url: str | None  # None: the embedded server.
    on_server: bool
    tree: dict[str, str]  # Marks the processes that it started.

    @property
    def company_name(self) -> str:
        return f"{TRIAL_PREFIX}{self.token}"

    @property
    def folder(self) -> Path:
        return _root() / self.token


@contextmanager
def tracked(url: str | None, on_server: bool = True) -> Iterator[Resources]:
    resources = Resources(
        token=os.urandom(6).hex(),
        owner=ProcessId.of(os.getpid()),
        url=url,
        on_server=on_server,
        tree=new_tree(),
    )
    formats.save(resources.folder.with_suffix(".json"), resources)
    try:
        private_dir(resources.folder)
        yield resources
    finally:
        with suppress(OfficeError):  # The record stays on file, and `sweep` tries again and says so.
            _release(resources)


@contextmanager
def tidy_whatever_happens() -> Iterator[None]:
    sweep()
    with after_our_death("office.campaigns.cleanup", str(os.getpid())):
        yield


def sweep(ended: int | None = None) -> list[str]:
    """Release the resources of dead processes, and of the process `ended`. Returns what could not be."""
    problems = []
    for path in sorted(_root().glob("*.json")):
        try:
            resources = formats.load(path, Resources)
            if resources and (
                not resources.owner or resources.owner.pid == ended or not resources.owner.alive()
            ):
                _release(resources)
        except OfficeError as error:
            problems.append(f"{TRIAL_PREFIX}{path.stem} is not removed yet: {error.message}")
    return problems


def _release(resources: Resources) -> None:
    end_tree(None, resources.tree, grace=0.5)
    _remove(resources.folder)
    fence.take_down(resources.folder / "repository")
    for attempts_left in reversed(range(_ATTEMPTS if resources.on_server else 0)):
        try:
            _remove_company(resources)
            break
        except OfficeError as error:
            # The server refuses while it is still writing the end of the run.
            if not attempts_left or error.code not in ("refused", "not-found"):
                raise
            time.sleep(1)
    resources.folder.with_suffix(".json").unlink(missing_ok=True)


def _remove_company(resources: Resources) -> None:
    from office.runtime.home import ServerHome

    with closing(connect(resources.url, start_server=False)) as api:
        removed = trials.remove_company(api, resources.company_name)
    for name in removed if resources.url is None else ():
        for place in _SERVER_LEFTOVERS:
            _remove(ServerHome.current().data / "paperclip" / "instances" / "default" / place / name)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # Some build tools leave folders that cannot be written.
        for parent, names, _ in os.walk(folder):
            for inner in (Path(parent, name) for name in names):
                with suppress(OSError):
                    if not inner.is_symlink():
                        inner.chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)


def _root() -> Path:
    return data_dir().resolve() / "campaigns" / "benches"


if __name__ == "__main__":
    sweep(int(sys.argv[1]))
