"""The hooks, attributes and config that every checkout shares, read and written as a whole."""

import os
import stat
from contextlib import suppress
from pathlib import Path

import msgspec

from office.base.files import write_atomic
from office.git import hooks
from office.git.repo import Repo


class File(msgspec.Struct, frozen=True):
    mode: int
    content: bytes  # Of a link: its target.


class Shared(msgspec.Struct, frozen=True):
    files: dict[str, File]  # By path: from the git folder, or else absolute.
    settings: dict[str, list[bytes]]
    folders: list[str]  # Those of `files`, empty ones too. They follow core.hooksPath.


def read(repo: Repo) -> Shared:
    root = repo.common_dir
    folders = {root / "hooks"}
    if hooks.folder_in_each_checkout(repo) is None:
        folders.add(hooks.folder_of(repo))
    paths = [path for folder in folders for path in folder.glob("*") if path.suffix != ".sample"]
    paths.append(root / "info" / "attributes")
    files = {_name(root, path): file for path in paths if (file := _read_file(path))}
    settings: dict[str, list[bytes]] = {}
    for entry in repo.call("config", "--file", root / "config", "-z", "--list").out.split(b"\0")[:-1]:
        key, has_value, value = entry.partition(b"\n")
        settings.setdefault(key.decode(errors="replace"), []).append(value if has_value else b"true")
    return Shared(files, settings, [_name(root, folder) for folder in (*folders, root / "info")])


def differences(one: Shared, other: Shared) -> list[str]:
    return [*_changed_files(one, other), *_changed_settings(one, other)]


def write(repo: Repo, now: Shared, wanted: Shared, keep_in: Path) -> None:
    """Change only what differs between the two. The files that this replaces are copied to `keep_in`."""
    for name in _changed_files(now, wanted):
        if name in now.files:
            write_atomic(keep_in / Path(name).name, now.files[name].content)
        _write_file(repo.common_dir / name, wanted.files.get(name))
    config = ("config", "--file", repo.common_dir / "config")
    for key in _changed_settings(now, wanted):
        if key not in wanted.settings:
            repo.run(*config, "--unset-all", "--", key, ok=(0, 5))
        for at, value in enumerate(wanted.settings.get(key, ())):
            repo.run(*config, "--add" if at else "--replace-all", "--", key, os.fsdecode(value))


def _name(root: Path, path: Path) -> str:
    return str(path.relative_to(root) if path.is_relative_to(root) else path)


def _changed_files(one: Shared, other: Shared) -> list[str]:
    return sorted(name for name in one.files | other.files if one.files.get(name) != other.files.get(name))


def _changed_settings(one: Shared, other: Shared) -> list[str]:
    keys = one.settings | other.settings
    return sorted(key for key in keys if one.settings.get(key) != other.settings.get(key))


def _read_file(path: Path) -> File | None:
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            return File(mode, os.fsencode(path.readlink()))
        if stat.S_ISREG(mode):
            return File(mode, path.read_bytes())
    return None


def _write_file(path: Path, file: File | None) -> None:
    if file and not stat.S_ISLNK(file.mode):
        write_atomic(path, file.content, stat.S_IMODE(file.mode))
        return
    path.unlink(missing_ok=True)
    if file:
        path.symlink_to(os.fsdecode(file.content))
