"""Paths that lead into another checkout of the repository, and where they lead in a worktree."""

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path

from office.base.paths import data_dir, runtime_dir
from office.git.repo import Repo


class Redirect:
    """Any other checkout counts, not only the adopted folder: a person may merge from a task's shell."""

    def __init__(self, folder: Path, checkout: Repo) -> None:
        self.folder, self.checkout, self.worktree = folder, checkout, checkout.path
        common = checkout.common_dir.resolve()
        roots = {folder, self.worktree, *([common.parent] if common.name == ".git" else [])}
        for entry in common.glob("worktrees/*/gitdir"):
            with suppress(OSError):
                roots.add((entry.parent / os.fsdecode(entry.read_bytes().rstrip(b"\n"))).parent)
        self._own, self._home = self.worktree.resolve(), Path.home().resolve()
        self._others = {root.resolve() for root in roots} - {self._own}
        self._not_source = {self._own, common, data_dir().resolve(), runtime_dir().resolve()}

    def inner(self, path: str | Path) -> Path | None:
        """Its name inside the other checkout that holds it, by whatever links."""
        if not str(path).startswith("/") or "\0" in str(path):
            return None
        real = Path(os.path.realpath(path))
        for root in (real, *real.parents):
            if root in self._others:
                name = real.relative_to(root)
                # A repository of dotfiles holds all of the user's tools, and no worktree has those.
                lacking = self._home.is_relative_to(root) and not (self.worktree / name).exists()
                return None if lacking else name
            if root in self._not_source:
                break
        return None

    def counterpart(self, path: str | Path) -> Path | None:
        return None if (name := self.inner(path)) is None else self.worktree / name


def with_moved_path(script: bytes, old: Path, new: Path) -> bytes:
    """A shell script that names `new` for `old`, quoted where it has to be."""

    def moved(found: re.Match[bytes]) -> bytes:
        before = script[script.rfind(b"\n", 0, found.start()) + 1 : found.start()]
        if before.count(b"'") % 2:
            return os.fsencode(str(new).replace("'", "'\\''"))
        if before.count(b'"') % 2:
            return os.fsencode(re.sub(r'(["$`\\])', r"\\\1", str(new)))
        return os.fsencode(shlex.quote(str(new)))

    return re.sub(re.escape(os.fsencode(old)) + rb"(?![\w.-])", moved, script)  # Not /code/app-common.
