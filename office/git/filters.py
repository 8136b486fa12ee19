"""Filters such as LFS and git-crypt, which stand between a stored file and the one that is checked out."""

import os
import shlex
import shutil
from typing import NamedTuple

from office.git import blobs
from office.git.repo import NO_HOOKS, Repo, without_git

_KEYS = "git-crypt"
# Git ignores a filter that it was never told of, so its files stay pointers or ciphertext.
_SWITCHED_ON_BY = {"lfs": "git lfs install && git lfs pull", "git-crypt": "git-crypt unlock"}


class Obstacle(NamedTuple):
    cause: str
    fix: str


def lend_keys(home: Repo, checkout: Repo) -> None:
    """git-crypt looks for its keys in each worktree's own git folder.

    They are copied and not linked, because `git-crypt lock` in a worktree would delete the user's.
    """
    keys, copy = home.git_dir / _KEYS / "keys", checkout.git_dir / _KEYS / "keys"
    if keys.is_dir() and keys != copy:
        copy.parent.mkdir(mode=0o700, exist_ok=True)
        shutil.copytree(keys, copy, dirs_exist_ok=True)


def filtered_files(checkout: Repo) -> dict[str, str]:
    """The tracked files that have a filter, each with the filter's name."""
    paths = checkout.call("ls-files", "-z", "--", ":(exclude,attr:!filter)").out
    answers = checkout.fields("check-attr", "-z", "--stdin", "filter", stdin=paths) if paths else []
    named = zip(answers[::3], answers[2::3], strict=True)
    return {path: name for path, name in named if name not in ("unspecified", "unset", "set")}


def apply_skipped(checkout: Repo) -> None:
    """Check out again the files that a git without the user's filters wrote. No edited file is touched."""
    if not (filtered := filtered_files(checkout)):
        return
    known, skipped = _programs(checkout), []
    for line in checkout.fields("ls-files", "-z", "--stage", "-v"):
        facts, _, path = line.partition("\t")
        tag, mode, blob, _ = facts.split()
        file = checkout.path / path
        wanted = filtered.get(path) in known and tag == "H" and mode.startswith("100")
        if wanted and blobs.is_file(checkout.path, path) and blobs.is_verbatim(file, blob):
            os.utime(file, (0, 0))  # Git rewrites only a file that looks changed.
            skipped.append(path)
    if skipped:
        paths = os.fsencode("".join(f"{path}\0" for path in skipped))
        checkout.run(*NO_HOOKS, "checkout-index", "--force", "--index", "-z", "--stdin", stdin=paths)


def missing_programs(repo: Repo) -> list[Obstacle]:
    """The filters in use whose program cannot be found."""
    search, found = (without_git() | repo.env).get("PATH"), []
    programs = _programs(repo)
    for name in sorted(programs.keys() & set(filtered_files(repo).values())):
        program = programs[name]
        if program and not shutil.which(repo.path / program if "/" in program else program, path=search):
            cause = f"The git filter {name} needs {program}, which is not on PATH or not installed."
            found.append(Obstacle(cause, "Install it, then run `office` from a shell that finds it."))
    return found


def switched_off(repo: Repo) -> list[Obstacle]:
    """The well-known filters that files ask for, and that git has not been given."""
    unknown = set(filtered_files(repo).values()) - _programs(repo).keys()
    return [
        Obstacle(
            f"The git filter {name} is not set up here, so worktrees get its files as they are stored.",
            f"If agents or the check need them, run `{command}`.",
        )
        for name, command in _SWITCHED_ON_BY.items()
        if name in unknown
    ]


def _programs(repo: Repo) -> dict[str, str]:
    """The program of each filter that git knows. Empty where only a shell could tell."""
    listed = repo.run("config", "-z", "--get-regexp", r"^filter\..*\.(process|smudge|clean)$", ok=(0, 1))
    found = {}
    for entry in listed.split("\0")[:-1]:
        key, _, command = entry.partition("\n")
        if command:
            found[key.removeprefix("filter.").rpartition(".")[0]] = _first_word(command)
    return found


def _first_word(command: str) -> str:
    try:
        word = next(iter(shlex.split(command)), "")
    except ValueError:
        return ""
    return "" if set(word) & set("$`=~(){};|&<>") or word in ("if", "exec", "command", "cd", ":") else word
