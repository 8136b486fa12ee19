"""Backups: database, files, secrets and records in one archive. Callers hold its lock."""

import gzip
import io
import json
import os
import shutil
import subprocess
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

import msgspec

from office.base import formats, paths
from office.base.clock import now
from office.base.errors import OfficeError
from office.base.formats import Versioned
from office.runtime import postgres, programs, saved_records
from office.runtime.home import ServerHome

_MANIFEST = "backup.json"
_WAL = "postgres/pg_wal"
# Folders whose content belongs to a running Postgres, not to its data.
_KEPT_EMPTY = ("postgres/pg_replslot", "postgres/pg_dynshmem")
_LEFT_OUT = ("postmaster.pid", "pg_internal.init")


class BackupHeader(Versioned):
    paperclip_version: str


def no_data() -> OfficeError:
    return OfficeError("no-data", "The embedded server has no data yet.", "Run `office server start`.")


def newest(home: ServerHome) -> Path:
    """The backup that `restore` means when none is named: never the one that a restore made."""
    found = [path for path in home.backups.glob("*.tar.gz") if "before-restore" not in path.name]
    if not found:
        raise OfficeError(
            "no-such-backup", f"There is no backup in {home.backups}.", "Name the backup's file."
        )
    return max(found)


def require_not_newer(version: str, what: str) -> None:
    def numbers(text: str) -> list[int]:
        return [int(part) if part.isdecimal() else 0 for part in text.split(".")]

    pinned = programs.PINS["paperclip"].version
    if numbers(version) > numbers(pinned):
        raise OfficeError(
            "newer-format",
            f"{what} is from Paperclip {version}, and this office brings {pinned}.",
            "Upgrade office, or go back to an older backup with `office server restore FILE`.",
        )


def write(home: ServerHome, to: Path | None, label: str) -> Path:
    if not home.database.exists():
        raise no_data()
    name = f"{now():%Y%m%d-%H%M%S-%f}-{label}.tar.gz"
    if to and not to.suffix and not os.path.lexists(to) and to.parent.is_dir():
        to.mkdir(mode=0o700)
    if to is None:
        target = paths.private_dir(home.backups) / name
    elif to.is_dir():
        target = to / name
    else:
        target = to
    target = target.absolute()
    if os.path.lexists(target):
        raise OfficeError("exists", f"{target} exists already.", "Name a new file, or a folder.")
    if not target.parent.is_dir() or target.parent.resolve().is_relative_to(home.data):
        raise OfficeError(
            "no-such-folder", f"{target.parent} is no folder for a backup.", "Name another folder."
        )
    partial = target.with_name(f".{target.name}.part")
    try:
        partial.unlink(missing_ok=True)
        with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            with tarfile.open(fileobj=file, mode="w:gz", compresslevel=1) as archive:
                _fill(archive, home)
            file.flush()
            os.fsync(file.fileno())
        partial.rename(target)
    finally:
        partial.unlink(missing_ok=True)
    return target


def _fill(archive: tarfile.TarFile, home: ServerHome) -> None:
    _add_bytes(archive, _MANIFEST, msgspec.json.encode(BackupHeader(home.state().paperclip_version)))
    with _held_for_copy(home) as end_of_copy:
        _add_tree(archive, home.data, home.data, but=_WAL)
        if label := end_of_copy():
            _add_bytes(archive, "postgres/backup_label", label.encode())
        # The log comes last: replaying it mends whatever changed while the rest was copied.
        _add_tree(archive, home.data, home.data / _WAL)
    # After the database, so that no task in it lacks a record that was written with it.
    for path in saved_records.files_to_save():
        with suppress(FileNotFoundError, IsADirectoryError):
            name = f"{saved_records.FOLDER}/{path.relative_to(paths.data_dir()).as_posix()}"
            _add_bytes(archive, name, path.read_bytes())


@contextmanager
def _held_for_copy(home: ServerHome) -> Iterator[Callable[[], str]]:
    # The secrets are read only when needed: a restore first saves the data, and may be there to mend them.
    if not (home.alive("postgres") and (secrets := home.secrets())):
        yield str
        return
    with subprocess.Popen(
        [programs.node_path(), Path(__file__).with_name("hold.mjs"), programs.modules("paperclip")],
        env={"DATABASE_URL": postgres.connection_url(secrets, home.state().database_port)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        bufsize=0,
    ) as holder:

        def answer() -> bytes:
            assert holder.stdout
            if line := holder.stdout.readline():
                return line
            raise OfficeError(
                "server-failed",
                "The embedded database did not let itself be copied.",
                "Run `office server stop`, then make the backup again.",
            )

        def end_of_copy() -> str:
            assert holder.stdin
            # A holder that has ended gives no answer either, and that names the cause.
            with suppress(BrokenPipeError):
                holder.stdin.write(b"\n")
            return str(json.loads(answer()))

        answer()
        yield end_of_copy


def _add_tree(archive: tarfile.TarFile, root: Path, path: Path, but: str = "") -> None:
    """Links are left out: Paperclip makes its own again, and they point into one install."""
    name = path.relative_to(root).as_posix()
    if path.is_symlink() or path.name in _LEFT_OUT or name == but:
        return
    # The server goes on working, so a file can vanish between the listing and the reading.
    with suppress(FileNotFoundError):
        if path.is_dir():
            archive.add(path, name, recursive=False)
            for child in sorted(path.iterdir()) if name not in _KEPT_EMPTY else ():
                _add_tree(archive, root, child, but)
        elif path.is_file():
            _add_bytes(archive, name, path.read_bytes(), 0o700 & path.stat().st_mode)


def _add_bytes(archive: tarfile.TarFile, name: str, content: bytes, mode: int = 0o600) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mode = len(content), mode
    archive.addfile(member, io.BytesIO(content))


@contextmanager
def unpacked(home: ServerHome, archive: Path) -> Iterator[Callable[[], None]]:
    """Unpack and check a backup beside the data. The function that it gives swaps the two."""
    scratch = home.root / "unpacking"
    shutil.rmtree(scratch, ignore_errors=True)

    def swap_in() -> None:
        scratch.rename(home.root / "restoring")
        finish_restore(home)

    try:
        _unpack(archive, scratch)
        needed = (_MANIFEST, "secrets.json", "postgres/PG_VERSION", _WAL)
        complete = all((scratch / name).exists() for name in needed)
        if not (manifest := formats.load(scratch / _MANIFEST, BackupHeader) if complete else None):
            raise _not_a_backup(archive, "parts are missing")
        require_not_newer(manifest.paperclip_version, str(archive))
        yield swap_in
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def finish_restore(home: ServerHome) -> None:
    """Once a checked backup is named `restoring`, it takes the data's place, even after a kill."""
    waiting = home.root / "restoring"
    if manifest := formats.load(waiting / _MANIFEST, BackupHeader):
        state = home.state()
        state.paperclip_version = manifest.paperclip_version
        home.save(state)
        home.cookie_file.unlink(missing_ok=True)
        saved_records.put_back(waiting / saved_records.FOLDER)
        if home.data.exists():
            shutil.rmtree(home.data)
        waiting.rename(home.data)
    shutil.rmtree(home.data / saved_records.FOLDER, ignore_errors=True)
    (home.data / _MANIFEST).unlink(missing_ok=True)


def _unpack(archive: Path, into: Path) -> None:
    if not archive.is_file():
        raise OfficeError(
            "no-such-backup", f"There is no file {archive}.", "Name a file from `office server backup`."
        )
    try:
        with gzip.open(archive) as stream, tarfile.open(fileobj=stream, mode="r|") as members:
            for member in members:
                name = PurePosixPath(member.name)
                if name.is_absolute() or ".." in name.parts or not (member.isfile() or member.isdir()):
                    raise _not_a_backup(archive, f"it holds {member.name!r}")
                paths.private_dir(into / name if member.isdir() else into / name.parent)
                if source := members.extractfile(member):
                    with (into / name).open("wb") as file:
                        shutil.copyfileobj(source, file)
                    (into / name).chmod(member.mode & 0o700 | 0o600)
            stream.read()  # The checksum is at the very end.
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise _not_a_backup(archive, str(error)) from error


def _not_a_backup(archive: Path, cause: str) -> OfficeError:
    return OfficeError(
        "bad-backup",
        f"{archive} is not a whole backup of the embedded server: {cause}.",
        "Name a file that `office server backup` made. Nothing was changed.",
    )
