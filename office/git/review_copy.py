"""A throwaway repository in which nothing that a change commits can steer its own review.

It borrows the project's objects and starts with no files, so no rule file, `.gitattributes` or `.gitignore`
of the change is in force, nor any setting of the user's git.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from office.base.paths import folder_key
from office.git import partial_clones
from office.git.repo import Repo

RULES_FOLDER = ".opencodereview"
NO_GIT_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}


@contextmanager
def scratch_repo(source: Repo, base: str, tip: str) -> Iterator[Repo]:
    """For the change from `base` to `tip`. The folder above it is private too, and goes with it."""
    partial_clones.fetch_change(source, base, tip, also=RULES_FOLDER)
    with tempfile.TemporaryDirectory(prefix=_prefix(source)) as parent:
        repo = Repo(Path(parent, "change"), NO_GIT_SETTINGS)
        repo.path.mkdir()
        hashing = source.run("rev-parse", "--show-object-format")
        # A link arrives as a small text file, so it cannot lead a reviewer out of the checkout.
        settings = {"core.symlinks": "false", "core.attributesFile": os.devnull}
        repo.create(settings, f"--object-format={hashing}")
        alternates = repo.git_dir / "objects" / "info" / "alternates"
        alternates.write_bytes(os.fsencode(source.common_dir / "objects") + b"\n")
        with suppress(FileNotFoundError):
            shutil.copy(source.common_dir / "shallow", repo.git_dir)
        yield repo


def discard_leftovers(source: Repo) -> None:
    """The copies of a process that was killed. No review of this folder may be under way."""
    with suppress(OSError):  # On a full disk there is no usable temporary folder.
        for left in Path(tempfile.gettempdir()).glob(f"{_prefix(source)}*"):
            shutil.rmtree(left, ignore_errors=True)


def _prefix(source: Repo) -> str:
    return f"office-review-{folder_key(source.path)}-"


def check_out(repo: Repo, commit: str, *pathspecs: str) -> None:
    """Write those of the commit's files that match. None may. What a partial clone lacks is left out."""
    repo.run("read-tree", commit)
    absent = partial_clones.absent_blobs(repo, commit)
    lines = (line.partition("\t") for line in repo.fields("ls-files", "-z", "--stage", "--", *pathspecs))
    paths = "".join(f"{path}\0" for facts, _, path in lines if facts.split()[1] not in absent)
    repo.run("checkout-index", "-z", "--stdin", stdin=os.fsencode(paths))
    # Git falls back on the index for attributes.
    repo.run("read-tree", "--empty")
