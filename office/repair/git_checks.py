"""Checks of the repository: git itself, the base, the identity, filters, hooks, and locks left by a kill."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from office.base.text import did_you_mean
from office.context import BRANCH_PREFIXES, Office
from office.git import worktrees
from office.repair.context import Context
from office.repair.rows import Row, listed
from office.workspace import shared_git
from office.workspace.obstacles import obstacles

# Editors and shell prompts take git's locks for moments, some of them without any git process.
_SETTLE_SECONDS = 2.0
# Only git's own: other programs keep lock files here that are meant to stay.
_LOCKED_FILES = ("index", "*HEAD", "config", "packed-refs", "shallow")
_GIT_THAT_LOCKS_NOTHING = {"cat-file", "fsmonitor--daemon", "credential-cache--daemon"}


def check_git(context: Context) -> Iterator[Row]:
    repo = context.office.repo
    if problem := repo.version_problem():
        yield Row("git", "fail", problem, "Install a newer git.")
    elif not (context.folder / ".git").exists():
        yield Row("git", "fail", f"{context.folder} is no longer a git repository.", "Put its .git back.")
    else:
        yield Row("git", "ok", f"repository in {repo.common_dir}")


def check_base(context: Context) -> Iterator[Row]:
    office = context.office
    if tip := office.repo.tip(office.base):
        yield Row("base branch", "ok", f"{office.base} at {tip[:12]}")
        return
    others = [name for name in office.repo.branch_tips() if not name.startswith(BRANCH_PREFIXES)]
    hint = did_you_mean(office.base, others, f"There is {listed(others, 3)}." if others else "")
    fix = f"Name another with `office config set base BRANCH`. {hint}".strip()
    yield Row("base branch", "fail", f"The base branch {office.base} does not exist.", fix)


def check_identity(context: Context) -> Iterator[Row]:
    if problem := context.office.repo.identity_problem():
        fix = "Run `git config --global user.name NAME` and `git config --global user.email EMAIL`."
        yield Row("git identity", "warn", f"Git cannot commit here, so a rebase would fail. {problem}", fix)
    else:
        yield Row("git identity", "ok", "git can commit here")


def check_fitness(context: Context) -> Iterator[Row]:
    """Whether a worktree can be what the user's own git would make."""
    if found := obstacles(context.office):
        yield Row(
            "checkouts", "warn", " ".join(each.cause for each in found), " ".join(each.fix for each in found)
        )
    else:
        yield Row("checkouts", "ok", "worktrees get your filters, hooks and settings")


def check_hooks(context: Context) -> Iterator[Row]:
    office = context.office
    if names := shared_git.left_by_killed_commands(office):
        detail = f"A command in a worktree changed {listed(names)}, and was killed before that was put back."
        yield Row("git hooks", "warn", detail, "Put yours back.", lambda: shared_git.put_back(office))
    elif names := shared_git.naming_a_worktree(office):
        detail = f"These name a worktree of office's, and fail once it is gone: {listed(names)}."
        yield Row("git hooks", "warn", detail, f"Install your hooks again in {office.folder}.")
    else:
        yield Row("git hooks", "ok", "none leads into a worktree")


def check_locks(context: Context) -> Iterator[Row]:
    def remove() -> None:
        for lock in stale_locks(context.office):
            lock.unlink(missing_ok=True)

    if stale := stale_locks(context.office):
        detail = f"A git that is no longer running left its lock: {listed([str(lock) for lock in stale])}."
        yield Row("git locks", "fail", detail, "Delete the stale locks.", remove)
    else:
        yield Row("git locks", "ok", "none is stale")


def stale_locks(office: Office) -> list[Path]:
    """Locks that have lain still for a while, and that no git at work in this repository can have taken."""
    shared = office.repo.common_dir
    patterns = (
        "refs/**/*.lock",
        "reftable/*.lock",
        "worktrees/*/reftable/*.lock",
        *(f"{at}{name}.lock" for at in ("", "worktrees/*/") for name in _LOCKED_FILES),
    )
    # One that is a link is a merge's own, and says how that merge is to be finished.
    made = _times([lock for pattern in patterns for lock in shared.glob(pattern) if not lock.is_symlink()])
    if not made:
        return []
    time.sleep(min(_SETTLE_SECONDS, max(0, max(made.values()) + _SETTLE_SECONDS - time.time())))
    places = [shared, *(worktree.path for worktree in worktrees.list_worktrees(office.repo))]
    oldest_git = min(_git_starts(places), default=float("inf"))
    still = _times(list(made))
    return sorted(lock for lock, at in made.items() if still.get(lock) == at and at + 2 < oldest_git)


def _times(files: list[Path]) -> dict[Path, float]:
    found = {}
    for file in files:
        with suppress(FileNotFoundError):
            found[file] = file.stat().st_mtime
    return found


def _git_starts(places: list[Path]) -> Iterator[float]:
    for process in psutil.process_iter(["name", "cmdline", "cwd", "create_time"]):
        name, words, folder = process.info["name"] or "", process.info["cmdline"] or [], process.info["cwd"]
        if name.partition("-")[0] == "git" and _GIT_THAT_LOCKS_NOTHING.isdisjoint(words):
            inside = folder and any(Path(folder).is_relative_to(place) for place in places)
            if inside or any(str(place) in word for word in words for place in places):
                yield process.info["create_time"]
