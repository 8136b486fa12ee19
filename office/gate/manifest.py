"""The sha256 manifest of a change's paths, and the proof that a checkout holds exactly those bytes."""

import hashlib
import shutil
from pathlib import Path

from office.base.text import storable
from office.git import blobs, changes, objects
from office.git.changes import ABSENT, SUBMODULE, Entry
from office.git.repo import Repo
from office.records.landing import ManifestEntry

Manifest = dict[Entry, str | None]


def build(repo: Repo, old: str, new: str) -> Manifest:
    entries = changes.entries(repo, old, new)
    files = [entry.new_id for entry in entries if entry.new_mode not in (ABSENT, SUBMODULE)]
    digests = objects.sha256_of_blobs(repo, files)
    for entry in entries:
        if entry.new_mode == SUBMODULE:
            digests[entry.new_id] = hashlib.sha256(entry.new_id.encode()).hexdigest()
    return {entry: digests.get(entry.new_id) for entry in entries}


def for_receipt(manifest: Manifest) -> list[ManifestEntry]:
    return [ManifestEntry(storable(entry.path), entry.new_mode, digest) for entry, digest in manifest.items()]


class Seal:
    """Made on a fresh checkout, to tell later which tracked files are no longer the commit's."""

    def __init__(self, checkout: Repo, manifest: Manifest, index_copy: Path) -> None:
        self._checkout, self._manifest, self._index = checkout, manifest, index_copy
        # What runs in the checkout can rewrite its index, and so hide an edit from `git status`.
        shutil.copy2(checkout.git_dir / "index", index_copy)

    def broken(self) -> list[str]:
        return sorted({*self._differing(), *blobs.altered(self._checkout, self._index)})

    def _differing(self) -> set[str]:
        root = self._checkout.path
        unlike = {
            entry.path: entry.new_id
            for entry, digest in self._manifest.items()
            if entry.new_mode not in (ABSENT, SUBMODULE)
            and not (blobs.is_file(root, entry.path) and blobs.file_digest(root / entry.path) == digest)
        }
        # Line endings and filters such as LFS make a checked-out file differ from its blob.
        return unlike.keys() - blobs.holding(self._checkout, unlike)
