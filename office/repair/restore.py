"""Restoring a backup under the offices that use the embedded server."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from office.base.progress import Progress, quiet
from office.context import Office
from office.keeper import life
from office.records.keeper import KeeperFiles
from office.records.offices import all_bindings
from office.runtime import server


def restore(archive: Path, progress: Progress = quiet) -> Path | None:
    """Returns the backup that it made of what was there."""
    return server.restore(archive, progress, _keepers_stopped())


@contextmanager
def _keepers_stopped() -> Iterator[None]:
    """A keeper would act on tasks that are no more. Afterwards a pane or a command starts a new one."""
    offices = [Office(binding, start_server=False) for binding in all_bindings() if binding.url is None]
    ours = [office for office in offices if life.health(office).state != "stopped"]
    try:
        for office in ours:
            life.stop(office)
        yield
    finally:
        for office in ours:
            KeeperFiles(office.state_dir).stopped.unlink(missing_ok=True)
