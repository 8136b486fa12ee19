"""Whether a checkout's files are the bytes that were committed."""

import hashlib
import os
import stat
from collections.abc import Mapping
from pathlib import Path

from office.git.changes import ABSENT, SUBMODULE, parse_entries
from office.git.repo import Repo

_CHUNK = 1 << 20
_PATHS_PER_CALL = 200


def file_mode(root: Path, path: str) -> int:
    """The mode from lstat, or 0 when nothing is there. As in git, nothing is behind a symbolic link."""
    mode, place = stat.S_IFDIR, root
    for part in path.split("/"):
        if not stat.S_ISDIR(mode):
            return 0
        place /= part
        try:
            mode = place.lstat().st_mode
        except FileNotFoundError:
            return 0
    return mode


def is_file(root: Path, path: str) -> bool:
    mode = file_mode(root, path)
    return stat.S_ISREG(mode) or stat.S_ISLNK(mode)


def file_digest(file: Path, algorithm: str = "sha256", as_blob: bool = False) -> str:
    """Of a file's bytes, or of a link's target. `as_blob` gives the id that git would."""
    digest = hashlib.new(algorithm, b"blob %d\0" % file.lstat().st_size if as_blob else b"")
    if file.is_symlink():
        digest.update(os.fsencode(os.readlink(file)))  # noqa: PTH115 (pathlib would tidy the target)
    else:
        with file.open("rb") as content:
            while chunk := content.read(_CHUNK):
                digest.update(chunk)
    return digest.hexdigest()


def is_verbatim(file: Path, blob: str) -> bool:
    """Whether the file has the blob's very bytes, with no filter or line ending in between."""
    return file_digest(file, "sha1" if len(blob) == 40 else "sha256", as_blob=True) == blob


def modified_in_name_only(checkout: Repo) -> set[str]:
    """The files that git calls modified although they have the very bytes that it has stored.

    They were committed before the rule that now covers them, for line endings or for a filter.
    """
    return {
        entry.path
        for entry in parse_entries(checkout.fields("diff-files", "-z", "--raw", "--ignore-submodules=all"))
        if entry.old_mode == entry.new_mode
        and entry.new_mode.startswith("100")
        and is_file(checkout.path, entry.path)
        and is_verbatim(checkout.path / entry.path, entry.old_id)
    }


def holding(checkout: Repo, blobs: Mapping[str, str]) -> set[str]:
    """The paths whose file is the given blob, as it is or through git's filters. An id of zeros: no file."""
    same, unsure = set(), []
    for path, blob in blobs.items():
        file, wanted = checkout.path / path, bool(blob.strip("0"))
        if not wanted or not is_file(checkout.path, path):
            if wanted == is_file(checkout.path, path):
                same.add(path)
        elif is_verbatim(file, blob):
            same.add(path)
        elif not file.is_symlink():
            unsure.append(path)
    for start in range(0, len(unsure), _PATHS_PER_CALL):
        paths = unsure[start : start + _PATHS_PER_CALL]
        filtered = checkout.run("hash-object", "--", *paths).split()
        same |= {path for path, blob in zip(paths, filtered, strict=True) if blob == blobs[path]}
    return same


def altered(checkout: Repo, index: Path) -> list[str]:
    """The tracked files that no longer are what a copy of the index says. A mere touch is no alteration."""
    against = checkout.with_env({"GIT_INDEX_FILE": str(index)})
    suspects = parse_entries(against.fields("diff-files", "-z", "--raw", "--ignore-submodules=untracked"))
    alike = {
        entry.path: entry.old_id
        for entry in suspects
        if entry.old_mode == entry.new_mode and entry.new_mode not in (ABSENT, SUBMODULE)
    }
    same = holding(against, alike)
    return [entry.path for entry in suspects if entry.path not in same]
