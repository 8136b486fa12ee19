"""Keeps office's own git from obeying what a confined command has left in a worktree.

Such a command can replace the worktree's `.git`, put hooks where a relative `core.hooksPath` looks, and nest
a repository whose config names a filter. So git is told where the real git folder is, and runs no hook. Git
enters a nested repository only by starting another git, and the first that it finds is the fence's script.
"""

import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from office.base.files import write_atomic
from office.base.paths import data_dir, folder_key

_SCRIPT = """\
#!/bin/sh
[ -n "$GIT_DIR" ] && [ "$GIT_DIR" = "$OFFICE_GIT_DIR" ] && exec "$OFFICE_GIT" "$@"
unset GIT_EXEC_PATH
exec {prefix} "$OFFICE_GIT" "$@"
"""


class Fence(NamedTuple):
    folder: Path
    worktree: Path
    nested: bool  # It was asked for from a folder inside the worktree.

    @property
    def script(self) -> Path:
        return self.folder / "git"

    @property
    def git_dir(self) -> Path | None:
        """The real one, while it still is this worktree's."""
        with suppress(OSError):
            named = Path(os.fsdecode((self.folder / "git-dir").read_bytes()))
            back = named / os.fsdecode((named / "gitdir").read_bytes()).rstrip("\r\n")
            if not self.nested and back.parent.resolve() == self.worktree:
                return named
        return None

    @property
    def confines_all(self) -> bool:
        """Whether the repository's own config was in the command's reach."""
        return self.nested or not (self.folder / "git-dir").exists()

    def variables(self, env: Mapping[str, str], git_dir: Path | None) -> dict[str, str]:
        path = env.get("PATH", os.defpath)
        found = {"OFFICE_GIT": (git := shutil.which("git", path=path) or "git"), "OFFICE_GIT_DIR": ""}
        if git_dir is None:
            return found
        return found | {
            "OFFICE_GIT_DIR": str(git_dir),
            "GIT_DIR": str(git_dir),
            "GIT_WORK_TREE": str(self.worktree),
            "GIT_EXEC_PATH": str(self.folder),
            "PATH": f"{env.get('GIT_EXEC_PATH') or own_programs(git)}:{path}",
        }


def around(path: Path) -> Fence | None:
    if not (fences := root()).is_dir():
        return None
    # Step by step, because a link inside the worktree may lead out of it.
    place, parts = Path("/"), path.absolute().parts[1:]
    for depth, part in enumerate(parts, 1):
        place /= part
        place = place.resolve() if part == ".." or place.is_symlink() else place
        if (folder := fences / folder_key(place)).is_dir():
            return Fence(folder, place, nested=depth < len(parts))
    return None


def put_up(worktree: Path, git_dir: Path | None, prefix: Sequence[str]) -> None:
    """`prefix` confines a command. No `git_dir`: the repository is all in the worktree."""
    folder, script = _folder(worktree), os.fsencode(_SCRIPT.format(prefix=shlex.join(prefix)))
    files = {**({"git-dir": os.fsencode(git_dir)} if git_dir else {}), "git": script}
    draft = folder if folder.is_dir() else folder.with_suffix(f".{os.urandom(4).hex()}")
    for name, content in files.items():
        if not (draft / name).exists() or (draft / name).read_bytes() != content:
            write_atomic(draft / name, content, 0o700, durable=False)
    _point_at(draft, worktree)
    draft.rename(folder)


def follow(old: Path, new: Path) -> None:
    """After a worktree has got a longer name in the same folder."""
    if (folder := _folder(old)).is_dir():
        script = (folder / "git").read_bytes().replace(os.fsencode(old), os.fsencode(new))
        write_atomic(folder / "git", script, 0o700)
        _point_at(folder, new)
        take_down(new)
        folder.rename(_folder(new))


def take_down(worktree: Path) -> None:
    shutil.rmtree(_folder(worktree), ignore_errors=True)


def _point_at(folder: Path, worktree: Path) -> None:
    """For the server's git, a shell script, which cannot work out a fence's name."""
    (draft := folder / f"worktree.{os.urandom(4).hex()}").symlink_to(worktree.resolve())
    draft.replace(folder / "worktree")


def _folder(worktree: Path) -> Path:
    return root() / folder_key(worktree.resolve())


def root() -> Path:
    return data_dir() / "fences"


@cache
def own_programs(git: str) -> str:
    return os.fsdecode(subprocess.check_output([git, "--exec-path"], env={})).removesuffix("\n")
