"""Reading a folder from a branch that is not checked out."""

import os
import tempfile
from pathlib import Path

from office.git.repo import Repo, branch_ref


def branches_with(repo: Repo, path: str) -> dict[str, str]:
    """The text of the file `path` on each local branch that has it."""
    names = list(repo.branch_tips())
    asked = "".join(f"{branch_ref(name)}:{path}\n" for name in names)
    found = repo.run("cat-file", "--batch-check=%(objecttype) %(objectname)", stdin=os.fsencode(asked))
    blobs = {
        name: line[5:]
        for name, line in zip(names, found.split("\n"), strict=False)
        if line.startswith("blob ")
    }
    texts = {blob: repo.run("cat-file", "blob", blob) for blob in set(blobs.values())}
    return {name: texts[blob] for name, blob in blobs.items()}


def object_at(repo: Repo, ref: str, path: str) -> str | None:
    return repo.run("rev-parse", "--verify", "-q", f"{ref}:{path}", ok=(0, 1)) or None


def export(repo: Repo, tree: str, into: Path) -> None:
    """Write a tree's files into a folder, touching neither the index nor the checkout."""
    with tempfile.TemporaryDirectory() as scratch:
        apart = repo.with_env({"GIT_INDEX_FILE": f"{scratch}/index"})
        apart.run("-c", "core.sparseCheckout=false", "read-tree", tree)
        apart.run("checkout-index", "--all", f"--prefix={into}/")
