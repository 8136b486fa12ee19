"""All that a check's result depends on besides the commit. It never comes from the change."""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from office.base.clock import now
from office.base.paths import folder_key
from office.config.check import check_path, read_check
from office.config.project import FILE
from office.context import Office
from office.records.gate import CopiedFiles
from office.records.sandbox import Sandbox
from office.records.tasks import Verify

# How much trouble to take over the copied files: none, as much as is cheap, or all.
Look = Literal["stored", "recent", "exact"]

_MOST_READ_BYTES = 1 << 20
_QUICK_SECONDS = 0.05
_REST_FACTOR = 100  # A slow look is repeated after this many times as long as it took.
_CACHES = {"__pycache__", ".cache", ".vite", ".mypy_cache", ".pytest_cache"}
_NOT_FOR_THE_CHECK = (FILE, "NOTES.md", "check.sh")


class Recipe(msgspec.Struct, frozen=True):
    script: str | None
    verify: str | None
    shared: str  # A digest of all but the verify command.

    @property
    def digest(self) -> str:
        return _digest(self.shared, self.verify)

    @property
    def script_sha256(self) -> str | None:
        return hashlib.sha256(self.script.encode()).hexdigest() if self.script else None

    @property
    def checks_nothing(self) -> bool:
        return not self.script and not self.verify

    def with_verify(self, command: str | None) -> "Recipe":
        return Recipe(self.script, command if command and command.strip() else None, self.shared)


def project_recipe(office: Office, look: Look = "stored") -> Recipe:
    gate, script = office.config.gate, read_check(office.folder)
    beside = sorted(
        path for path in check_path(office.folder).parent.glob("*") if path.name not in _NOT_FOR_THE_CHECK
    )
    helpers = [(path.name, _content(path)) for path in beside if path.is_file()]
    parts = (script, helpers, gate.setup, gate.timeout_seconds, _copied(office, look))
    sandbox = office.store.if_whole(Sandbox, Sandbox.KEY)  # If it is damaged, no check starts.
    return Recipe(
        script, None, _digest(*parts, *([sandbox.write, sandbox.using] if sandbox and sandbox.on else ()))
    )


def task_recipe(office: Office, task_id: str, look: Look = "stored") -> Recipe:
    record = office.store.get(Verify, task_id)
    return project_recipe(office, look).with_verify(record.command if record else None)


def _copied(office: Office, look: Look) -> str:
    if not (patterns := office.config.gate.copy):
        return ""
    known = office.store.get(CopiedFiles, name := folder_key(office.folder))
    if known and known.patterns == patterns and look != "exact":
        slow = known.seconds > _QUICK_SECONDS
        if look == "stored" or (slow and (now() - known.at).total_seconds() < known.seconds * _REST_FACTOR):
            return known.digest
    from office.workspace.copying import named_for_copying

    started = time.monotonic()
    sources = [path for pattern in patterns for path in named_for_copying(office.folder, pattern)]
    digest = _digest(*(fact for source in sources for fact in _facts(source, office.folder)))
    seconds = time.monotonic() - started
    if not known or (known.patterns, known.digest) != (patterns, digest) or seconds > _QUICK_SECONDS:
        office.store.put(name, CopiedFiles(patterns=patterns, digest=digest, at=now(), seconds=seconds))
    return digest


def _facts(source: Path, folder: Path) -> Iterator[object]:
    """A file counts by its content. What is in a folder, such as node_modules, by size and time."""
    yield str(source.relative_to(folder)), None if source.is_dir() else _content(source)
    for place, folders, names in os.walk(source):
        folders[:] = sorted(set(folders) - _CACHES)
        for name in sorted(names):
            with suppress(FileNotFoundError):
                found = os.lstat(f"{place}/{name}")
                yield place[len(str(folder)) :], name, found.st_size, found.st_mtime_ns


def _content(path: Path) -> object:
    try:
        found = path.stat()
        if path.is_file() and found.st_size <= _MOST_READ_BYTES:
            return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError as error:
        return error.errno
    return found.st_size, found.st_mtime_ns


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
