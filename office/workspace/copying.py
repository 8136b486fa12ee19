"""Copying ignored files from the adopted folder into a worktree."""

import os
import shutil
from pathlib import Path

from office.base.errors import OfficeError
from office.base.progress import Progress
from office.git.index import is_ignored
from office.git.repo import Repo
from office.workspace.redirect import Redirect, with_moved_path
from office.workspace.virtualenvs import repoint_copy, rewrite_script


def named_for_copying(folder: Path, pattern: str) -> list[Path]:
    """What one entry of `gate.copy` stands for in the adopted folder."""
    wanted = Path(pattern)
    bad_part = any(part in ("..", ".git") or ("**" in part and part != "**") for part in wanted.parts)
    if wanted.is_absolute() or not wanted.parts or bad_part:
        raise OfficeError(
            "bad-config",
            f"gate.copy names {pattern!r}, which is not a path inside the project or a glob like **/.env.",
            "Correct it in .harness/harness.toml.",
        )
    return [folder / wanted] if os.path.lexists(folder / wanted) else sorted(folder.glob(pattern))


def copy_ignored(folder: Path, checkout: Repo, pattern: str, progress: Progress) -> None:
    for source in named_for_copying(folder, pattern):
        name = source.relative_to(folder)
        target = checkout.path / name
        inside = target.parent.resolve().is_relative_to(checkout.path.resolve())
        # What git does not ignore there would stand in for a file that the change lacks, or be committed.
        if not os.path.lexists(target) and inside and is_ignored(checkout, name, source.is_dir()):
            progress(f"copying {name}")
            _copy(source, target, folder, checkout.path)


def _copy(source: Path, target: Path, folder: Path, worktree: Path) -> None:
    """Copy under another name first, so that an interrupted copy is never taken for a whole one."""
    partial = Repo(worktree).git_dir / "office-copy"
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    if source.is_dir():
        shutil.copytree(source, partial / "copy", symlinks=True)
        _repoint(partial / "copy", source, target, Redirect(folder, Repo(worktree)))
    else:
        shutil.copy2(source, partial / "copy", follow_symlinks=source.exists())
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(partial / "copy", target)


def _repoint(copy: Path, source: Path, target: Path, redirect: Redirect) -> None:
    """Links, virtualenvs and pnpm's scripts would otherwise go on loading the user's checkout."""
    for place, folders, files in os.walk(copy):
        inner = Path(place).relative_to(copy)
        if "pyvenv.cfg" in files:
            repoint_copy(Path(place), source / inner, target / inner, redirect)
        for name in (*folders, *files):
            if os.path.islink(path := f"{place}/{name}"):  # noqa: PTH114  There can be very many.
                _repoint_link(Path(path), source / inner / name, source, redirect)
            elif inner.name == ".bin":
                rewrite_script(
                    Path(path), lambda script: with_moved_path(script, redirect.folder, redirect.worktree)
                )


def _repoint_link(link: Path, original: Path, source: Path, redirect: Redirect) -> None:
    named = Path(os.path.normpath(original.parent / link.readlink()))
    if link.readlink().is_absolute() or not named.is_relative_to(source):
        # One to a library beside the project, or to ignored data in it, keeps the target that it had.
        name = redirect.inner(original)
        if (
            name
            and "node_modules" not in original.parts
            and is_ignored(redirect.checkout, name, original.is_dir())
        ):
            name = None
        link.unlink()
        link.symlink_to(redirect.worktree / name if name else named)
