"""Copying ignored files from the adopted folder into a worktree."""

import os
import re
import shutil
from pathlib import Path

from office.base.errors import OfficeError
from office.base.progress import Progress
from office.git.repo import Repo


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
        if not os.path.lexists(target) and inside and _is_ignored(checkout, name, source.is_dir()):
            progress(f"copying {name}")
            _copy(source, target, folder, checkout.path)


def _is_ignored(checkout: Repo, name: Path, is_folder: bool) -> bool:
    for inner in name.parents[:-1]:  # git answers for a submodule's files only inside it.
        if (checkout.path / inner / ".git").exists():
            return _is_ignored(Repo(checkout.path / inner), name.relative_to(inner), is_folder)
    asked = os.fsencode(f"./{name}/" if is_folder else f"./{name}") + b"\0"
    return checkout.call("check-ignore", "-z", "--stdin", stdin=asked, ok=(0, 1, 128)).status == 0


def _copy(source: Path, target: Path, folder: Path, worktree: Path) -> None:
    """Copy under another name first, so that an interrupted copy is never taken for a whole one."""
    partial = Repo(worktree).git_dir / "office-copy"
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    if source.is_dir():
        shutil.copytree(source, partial / "copy", symlinks=True)
        _repoint_virtualenv(partial / "copy", folder, worktree)
    else:
        shutil.copy2(source, partial / "copy", follow_symlinks=source.exists())
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(partial / "copy", target)


def _repoint_virtualenv(copy: Path, folder: Path, worktree: Path) -> None:
    """A copied virtualenv would go on importing the user's checkout, and so check the wrong code."""
    if not (copy / "pyvenv.cfg").is_file():
        return
    packages = "lib/*/site-packages"
    own = re.compile(re.escape(os.fsencode(folder)) + rb"(?![\w.-])")  # Not /code/app-common.
    for pattern in ("bin/*", f"{packages}/*.pth", f"{packages}/*.egg-link", f"{packages}/_*editable*.py"):
        for file in copy.glob(pattern):
            if file.is_file() and not file.is_symlink() and b"\0" not in (content := file.read_bytes()):
                file.write_bytes(own.sub(lambda _: os.fsencode(worktree), content))
