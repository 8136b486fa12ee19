"""Reading a folder from a branch that is not checked out."""

import os
import tempfile
from pathlib import Path

from office.git import objects
from office.git.repo import Repo


def branches_with(repo: Repo, path: str) -> dict[str, str]:
    """The text of the file `path` on each local branch that has it."""
    with objects.reading(repo) as reader:
        found = {name: reader.file(tip, path) for name, tip in repo.branch_tips().items()}
    return {name: os.fsdecode(content) for name, content in found.items() if content is not None}


def object_at(repo: Repo, ref: str, path: str) -> str | None:
    return repo.run("rev-parse", "--verify", "-q", f"{ref}:{path}", ok=(0, 1)) or None


def export(repo: Repo, tree: str, into: Path) -> None:
    """Write a tree's files into a folder, touching neither the index nor the checkout."""
    with tempfile.TemporaryDirectory() as scratch:
        apart = repo.with_env({"GIT_INDEX_FILE": f"{scratch}/index"})
        apart.run("-c", "core.sparseCheckout=false", "read-tree", tree)
        apart.run("checkout-index", "--all", f"--prefix={into}/")
