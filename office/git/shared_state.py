"""What a worktree has in common with the user's checkout, besides branches: config, hooks and the stash."""

import base64
import os
import stat
from pathlib import Path

from office.base.errors import OfficeError
from office.base.files import write_atomic
from office.git import stash
from office.git.hooks import folder_of
from office.git.repo import Repo

_SCOPES = ("local", "global")
# Git and editors write these in passing, and so does making a worktree.
_IN_PASSING = ("branch.", "submodule.", "lfs.", "gui.", "maintenance.", "safe.")
_LARGEST_HOOK = 1 << 20
_TOO_LARGE = "large"

Values = dict[str, list[str]]


def config(repo: Repo, base: str) -> Values:
    """By scope and name, such as `local user.email`."""
    found: Values = {}
    for scope in _SCOPES:
        for line in repo.call("config", f"--{scope}", "--list", "-z", ok=(0, 128)).out.split(b"\0")[:-1]:
            key, has_value, value = line.partition(b"\n")
            name = key.decode(errors="backslashreplace")
            theirs = name in (f"branch.{base}.remote", f"branch.{base}.merge")
            if theirs or not name.startswith(_IN_PASSING):
                found.setdefault(f"{scope} {name}", []).append(_packed(value if has_value else b"true"))
    return found


def set_config(repo: Repo, name: str, values: list[str]) -> None:
    scope, key = name.split(" ", 1)
    repo.run("config", f"--{scope}", "--unset-all", key, ok=(0, 5))
    for value in values:
        repo.run("config", f"--{scope}", "--add", "--", key, unpacked(value))


def hooks(repo: Repo) -> Values:
    """By path: mode and content. Hooks that are files of the checkout change with its commits."""
    named = folder_of(repo).resolve()
    folders = {repo.common_dir / "hooks", *([] if named.is_relative_to(repo.path) else [named])}
    found: Values = {}
    for path in (path for folder in folders if folder.is_dir() for path in folder.iterdir()):
        facts = path.lstat()
        if not str(path).isprintable() or path.suffix == ".sample":
            continue
        if stat.S_ISLNK(facts.st_mode):
            found[str(path)] = ["link", _packed(os.fsencode(path.readlink()))]
        elif stat.S_ISREG(facts.st_mode) and facts.st_size > _LARGEST_HOOK:
            found[str(path)] = [_TOO_LARGE, str(facts.st_mtime_ns)]
        elif stat.S_ISREG(facts.st_mode):
            found[str(path)] = [f"{stat.S_IMODE(facts.st_mode):o}", _packed(path.read_bytes())]
    return found


def is_copy(hook: list[str]) -> bool:
    """Whether this value of `hooks` holds the content."""
    return hook[0] != _TOO_LARGE


def set_hook(_repo: Repo, name: str, value: list[str]) -> None:
    path = Path(name)
    if not value:
        path.unlink(missing_ok=True)
    elif value[0] == _TOO_LARGE:
        raise OfficeError("not-fixable", f"{path} was too large to keep a copy of.", "Install it again.")
    elif value[0] == "link":
        path.unlink(missing_ok=True)
        path.symlink_to(unpacked(value[1]))
    else:
        write_atomic(path, base64.b64decode(value[1]), int(value[0], 8))


def stashed(repo: Repo) -> Values:
    """By commit, oldest first: the message."""
    return {entry.commit: [_packed(os.fsencode(entry.action))] for entry in reversed(stash.entries(repo))}


def set_stashed(repo: Repo, commit: str, value: list[str]) -> None:
    if value:
        stash.store(repo, commit, unpacked(value[0]))
    else:
        stash.set_aside(repo, commit)


def unpacked(value: str) -> str:
    return os.fsdecode(base64.b64decode(value))


def _packed(raw: bytes) -> str:
    """Git's values are bytes, and a record holds only text."""
    return base64.b64encode(raw).decode()
