"""Laying files over a tree, in memory."""

import os
import tempfile
from collections.abc import Iterable

from office.git.changes import Entry
from office.git.repo import NO_HOOKS, OWN_IDENTITY, Repo


def with_files(repo: Repo, tree: str, files: Iterable[Entry]) -> str:
    """The tree with the new side of each entry, in place of whatever had its path."""
    listing = "".join(f"{file.new_mode} {file.new_id}\t{file.path}\0" for file in files)
    with tempfile.TemporaryDirectory() as folder:
        scratch = repo.with_env({"GIT_INDEX_FILE": f"{folder}/index"})
        scratch.run(*NO_HOOKS, "read-tree", "--no-sparse-checkout", tree)
        scratch.run(*NO_HOOKS, "update-index", "--replace", "-z", "--index-info", stdin=os.fsencode(listing))
        return scratch.run(*NO_HOOKS, "write-tree")


def scratch_commit(repo: Repo, tree: str, parent: str, message: str) -> str:
    """One that is only for checking out, and on no branch."""
    return repo.with_env(OWN_IDENTITY).run("commit-tree", "--no-gpg-sign", "-p", parent, "-m", message, tree)
