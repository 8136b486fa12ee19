"""Taking a checkout from one commit to another around the user's uncommitted edits."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from office.git import blobs, changes
from office.git.changes import ABSENT, SUBMODULE, Entry
from office.git.repo import NO_HOOKS, Repo


class _Indexed(NamedTuple):
    mode: str
    blob: str
    watched: bool  # False: the user has told git not to look at the file.


class _Survey(NamedTuple):
    arrived: list[Entry]  # The file is already what it is to become.
    edited: list[Entry]
    staged: list[Entry]
    unedited: list[Entry]  # Git calls the file modified, but it has the old commit's very bytes.
    in_the_way: list[str]  # Untracked files where a folder is needed, or in a folder that must go.


def collisions(checkout: Repo, old: str, new: str) -> list[str]:
    """The uncommitted work that going from `old` to `new` would overwrite, ignored files included."""
    found = _survey(checkout, changes.entries(checkout, old, new))
    return sorted({*found.in_the_way, *(entry.path for entry in found.edited + found.staged)})


def still_at(checkout: Repo, old: str, new: str) -> bool:
    """Whether the index has not begun to follow from `old` to `new`."""
    index = _index(checkout)
    return all(_is(index, it.path, it.old_mode, it.old_id) for it in changes.entries(checkout, old, new))


def update(checkout: Repo, old: str, new: str, dry_run: bool = False) -> None:
    """Bring index and files to `new`, also from halfway. The caller holds the index's lock.

    A file that was edited since the caller looked for collisions keeps its edit.
    """
    found = _survey(checkout, changes.entries(checkout, old, new))
    settled = found.arrived + found.staged
    if dry_run:
        settled += found.unedited
    else:
        settled += [entry for entry in found.edited if _keep_edit(checkout, entry)]
        for entry in found.unedited:  # Git would refuse to overwrite it, but writes one that is missing.
            (checkout.path / entry.path).unlink(missing_ok=True)
    index, scratch = checkout.git_dir / "index", _scratch_index(checkout, "office-index")
    if index.exists():
        shutil.copy2(index, scratch.env["GIT_INDEX_FILE"])
    try:
        if settled:  # Told that these paths were always as they are now, git leaves their files alone.
            _enter(scratch, settled)
            old = _tree_with(checkout, old, settled)
        scratch.run(*NO_HOOKS, "update-index", "-q", "--ignore-submodules", "--refresh", ok=(0, 1))
        scratch.run(*NO_HOOKS, "read-tree", "-m", "-u", *["--dry-run"] * dry_run, old, new)
        if not dry_run:
            Path(scratch.env["GIT_INDEX_FILE"]).replace(index)
    finally:
        remove_scratch(checkout)


def remove_scratch(checkout: Repo) -> None:
    for path in checkout.git_dir.glob("office-index*"):
        path.unlink(missing_ok=True)


def _survey(checkout: Repo, entries: list[Entry]) -> _Survey:
    index = _index(checkout)
    status = ("status", "--porcelain=v1", "-z", "-uno", "--no-renames", "--ignore-submodules=all")
    modified = {line[3:] for line in checkout.fields(*status) if line[1] != " "}
    tracked = {entry.path for entry in entries if entry.old_mode != ABSENT}
    in_name_only = blobs.modified_in_name_only(checkout) if modified & tracked else set()
    staged, unedited, suspects = [], [], []
    in_the_way: list[str] = []
    for entry in entries:
        if _is(index, entry.path, entry.new_mode, entry.new_id):
            continue
        if not _is(index, entry.path, entry.old_mode, entry.old_id):
            staged.append(entry)
        elif entry.path in modified and entry.path in in_name_only:
            unedited.append(entry)
        elif entry.path in modified or _edited_unseen(checkout, entry, index.get(entry.path)):
            suspects.append(entry)
        if entry.new_mode != ABSENT:
            in_the_way += (path for path in _obstacles(checkout.path, entry) if path not in tracked)
    in_the_way += _staged_obstacles(index.keys() - tracked, entries)
    same = blobs.holding(checkout, {entry.path: entry.new_id for entry in suspects})
    # The same bytes are not yet the new file when only its mode is to change.
    arrived = [entry for entry in suspects if entry.path in same and _has_mode(checkout.path, entry)]
    done = set(arrived)
    return _Survey(arrived, [entry for entry in suspects if entry not in done], staged, unedited, in_the_way)


def _has_mode(root: Path, entry: Entry) -> bool:
    mode = blobs.file_mode(root, entry.path)
    if stat.S_ISLNK(mode):
        found = "120000"
    elif mode & stat.S_IXUSR:
        found = "100755"
    else:
        found = "100644"
    return entry.new_mode in (ABSENT, found)


def _edited_unseen(checkout: Repo, entry: Entry, indexed: _Indexed | None) -> bool:
    """An edit that `git status` does not show: to an untracked file, or to one that it is told to skip."""
    if (indexed and indexed.watched) or not blobs.is_file(checkout.path, entry.path):
        return False
    return not blobs.holding(checkout, {entry.path: entry.old_id})


def _obstacles(root: Path, entry: Entry) -> Iterator[str]:
    yield from (folder for folder in _folders(entry.path) if blobs.is_file(root, folder))
    if entry.new_mode != SUBMODULE and stat.S_ISDIR(blobs.file_mode(root, entry.path)):
        for folder, folders, files in os.walk(root / entry.path):
            links = [name for name in folders if Path(folder, name).is_symlink()]
            yield from (str(Path(folder, name).relative_to(root)) for name in files + links)


def _staged_obstacles(indexed: set[str], entries: list[Entry]) -> list[str]:
    """Git drops a file that is only in the index when a folder takes its name, and the reverse."""
    added = {entry.path for entry in entries if entry.old_mode == ABSENT}
    needed = {folder for path in added for folder in _folders(path)}
    return (
        [path for path in indexed if path in needed or not added.isdisjoint(_folders(path))] if added else []
    )


def _folders(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def _keep_edit(checkout: Repo, entry: Entry) -> bool:
    """Deal with a file that is neither old nor new. True when it stays, False when git is to write it."""
    file = checkout.path / entry.path
    mode = blobs.file_mode(checkout.path, entry.path)
    if not stat.S_ISREG(mode) or not entry.new_mode.startswith("100"):
        return bool(mode)
    new = _as_checked_out(checkout, entry.path, entry.new_id)
    if new.startswith(file.read_bytes()):  # Git was killed while it wrote this one.
        file.unlink()
        return False
    if entry.old_mode.startswith("100"):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "old").write_bytes(_as_checked_out(checkout, entry.path, entry.old_id))
            Path(folder, "new").write_bytes(new)
            both = checkout.call("merge-file", "-p", file, Path(folder, "old"), Path(folder, "new"), ok=None)
        if both.status == 0:
            merged = checkout.git_dir / "office-index-merged"
            merged.write_bytes(both.out)
            merged.chmod(stat.S_IMODE(mode))
            shutil.move(merged, file)
    return True


def _as_checked_out(checkout: Repo, path: str, blob: str) -> bytes:
    return checkout.call("cat-file", "--filters", f"--path={path}", blob).out


def _index(checkout: Repo) -> dict[str, _Indexed]:
    found = {}
    for line in checkout.fields("ls-files", "-z", "--stage", "-v"):
        facts, _, path = line.partition("\t")
        tag, mode, blob, _ = facts.split()
        found[path] = _Indexed(mode, blob, tag == "H")
    return found


def _is(index: dict[str, _Indexed], path: str, mode: str, blob: str) -> bool:
    return index[path][:2] == (mode, blob) if path in index else mode == ABSENT


def _scratch_index(checkout: Repo, name: str) -> Repo:
    return checkout.with_env({"GIT_INDEX_FILE": str(checkout.git_dir / name)})


def _enter(scratch: Repo, entries: list[Entry]) -> None:
    removals_first = sorted(entries, key=lambda entry: entry.new_mode != ABSENT)
    lines = "".join(f"{entry.new_mode} {entry.new_id}\t{entry.path}\0" for entry in removals_first)
    scratch.run(*NO_HOOKS, "update-index", "-z", "--index-info", stdin=os.fsencode(lines))


def _tree_with(checkout: Repo, commit: str, entries: list[Entry]) -> str:
    scratch = _scratch_index(checkout, "office-index-tree")
    scratch.run(*NO_HOOKS, "read-tree", commit)
    _enter(scratch, entries)
    return scratch.run(*NO_HOOKS, "write-tree")
