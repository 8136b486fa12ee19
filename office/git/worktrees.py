"""Linked worktrees, and what is in one but not in a commit."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from office.base.errors import OfficeError
from office.base.paths import private_dir
from office.git import blobs, fence, filters
from office.git.changes import listed
from office.git.private_dir import PrivateDir
from office.git.repo import NO_HOOKS, Repo, branch_ref

# The reason on git's own lock of a worktree, until its files are all there.
_BEING_FILLED = "office is checking it out"
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick or revert",
    "BISECT_LOG": "bisect",
}
_KEPT_AS_REFS = ("CHERRY_PICK_HEAD", "REVERT_HEAD")  # A reftable repository has no file for these.


class Worktree(msgspec.Struct, frozen=True):
    path: Path
    head: str | None
    branch: str | None  # None: detached.
    missing: bool  # Git lists it, but its folder is gone.
    locked: bool


class Uncommitted(msgspec.Struct, frozen=True):
    path: str
    kind: str  # untracked, modified, added, deleted or unmerged


def list_worktrees(repo: Repo) -> list[Worktree]:
    """Every checkout of the repository, the main one first."""
    found = []
    for block in repo.run("worktree", "list", "--porcelain", "-z").split("\0\0")[:-1]:
        facts = dict(line.partition(" ")[::2] for line in block.split("\0"))
        if "bare" in facts:
            continue
        path = Path(facts["worktree"])
        if path == repo.git_dir:  # Git names its own folder when that is apart from the files.
            path = repo.path
        branch = facts.get("branch", "").removeprefix("refs/heads/") or None
        locked = facts.get("locked") not in (None, _BEING_FILLED)
        found.append(Worktree(path, facts.get("HEAD"), branch, not (path / ".git").exists(), locked))
    return found


def add(repo: Repo, path: Path, branch: str, base: str) -> None:
    """Have `branch` checked out at `path`. A new branch starts from the local branch `base`. Repeatable."""
    for known in list_worktrees(repo):
        if known.branch != branch and known.path.resolve() != path.resolve():
            continue
        if known.missing:
            _forget(repo, known)
        elif known.path.resolve() == path.resolve():
            finish_filling(repo, path)
            return
        else:
            raise OfficeError(
                "git",
                f"{branch} is checked out in {known.path}.",
                "Work there, or switch that checkout away.",
            )
    private_dir(path.parent)
    fence.take_down(path)  # Of a worktree that was there earlier.
    is_new = repo.tip(branch) is None
    source = ("--no-track", "-b", branch, "--", path, branch_ref(base)) if is_new else ("--", path, branch)
    repo.run(
        *NO_HOOKS, "worktree", "add", "-q", "--no-checkout", "--lock", "--reason", _BEING_FILLED, *source
    )
    try:
        finish_filling(repo, path)
    except OfficeError:
        remove(repo, path, force=True)
        if is_new:
            repo.run(*NO_HOOKS, "update-ref", "-d", branch_ref(branch))
        raise


def finish_filling(repo: Repo, path: Path) -> None:
    """Write the files of a worktree that office has only begun to check out. Any other is left alone."""
    checkout = Repo(path, repo.env)
    if _is_being_filled(checkout):
        (checkout.git_dir / "index.lock").unlink(missing_ok=True)  # A killed checkout leaves it.
        _fill(repo, checkout)
        (checkout.git_dir / "locked").unlink()


def start_again(repo: Repo, path: Path, branch: str, base: str) -> None:
    """Move a clean worktree whose branch has no commit to the tip of `base`, as if it had been made there."""
    ref = branch_ref(branch)
    repo.run("worktree", "lock", "--reason", _BEING_FILLED, "--", path)
    repo.run(*NO_HOOKS, "update-ref", "-m", f"branch: Created from {branch_ref(base)}", ref, branch_ref(base))
    # A branch that its log shows to have moved, and that the base has, counts as merged.
    repo.run(*NO_HOOKS, "reflog", "delete", f"{ref}@{{1}}")
    finish_filling(repo, path)


def set_aside(repo: Repo, branch: str, suffix: str) -> str:
    """Free a branch's name, and the path of its worktree, and lose nothing. Returns the new name."""
    for known in list_worktrees(repo)[1:]:
        if known.branch == branch and not known.missing and known.path.as_posix().endswith(f"/{branch}"):
            moved = known.path.rename(known.path.with_name(known.path.name + suffix))
            fence.follow(known.path, moved)
            repo.run("worktree", "repair", moved)  # `git worktree move` refuses submodules.
    repo.run("branch", "--move", branch, branch + suffix)
    return branch + suffix


def remove(repo: Repo, path: Path, force: bool = False) -> None:
    """Remove a worktree and keep its branch. Without `force`, uncommitted files make it refuse."""
    if not force and (path / ".git").exists() and (files := uncommitted(path)):
        raise OfficeError(
            "dirty",
            f"{path} has uncommitted files: {listed([file.path for file in files])}.",
            "Commit them or delete them first.",
        )
    # Moved aside in one step, so that a kill cannot leave half a worktree that looks like edits.
    aside = path.with_name(f".{path.name}.removing")
    _remove_tree(aside)
    for known in list_worktrees(repo):
        if known.path.resolve() != path.resolve():
            continue
        if known.locked or (path / ".git").is_dir():
            raise OfficeError(
                "git", f"{path} is locked, or is the main checkout.", "See: git worktree list --verbose"
            )
        if not known.missing:
            path.rename(aside)
        _forget(repo, known)
        _remove_tree(aside)
        fence.take_down(path)


def add_detached(repo: Repo, path: Path, commit: str) -> Repo:
    """A throwaway checkout of all of a commit, whatever the user's sparse patterns and hooks."""
    private_dir(path.parent)
    whole = ("-c", "core.sparseCheckout=false")
    repo.run(*NO_HOOKS, *whole, "worktree", "add", "-q", "--no-checkout", "--detach", "--", path, commit)
    checkout = Repo(path, repo.env)
    _fill(repo, checkout, *whole)
    return checkout


def discard_detached(repo: Repo, path: Path) -> None:
    """Remove a throwaway checkout in any state, half made too. Its folder's name must be unique."""
    entry = repo.common_dir / "worktrees" / path.name
    (entry / "gitdir").unlink(missing_ok=True)  # First: from then on, a git that lists worktrees skips it.
    _remove_tree(entry)
    _remove_tree(path)
    fence.take_down(path)


def uncommitted(worktree: Path) -> list[Uncommitted]:
    """What differs from HEAD, ignored files aside."""
    checkout = Repo(worktree)
    if _is_being_filled(checkout):
        return []
    entries = checkout.fields(
        "status", "--porcelain=v1", "-z", "--untracked-files=all", "--ignore-submodules=none", "--no-renames"
    )
    if any(entry.startswith(" M") for entry in entries):
        unedited = blobs.modified_in_name_only(checkout)
        entries = [entry for entry in entries if entry[:2] != " M" or entry[3:] not in unedited]
    kinds: dict[str, str] = {}
    for entry in entries:  # A file that is untracked, and staged for deletion, is listed twice.
        kinds[entry[3:]] = "modified" if entry[3:] in kinds else _kind(entry[:2])
    staged = any(entry[0] not in " ?" for entry in entries)
    if staged and "unmerged" not in kinds.values() and _only_index_is_behind(checkout):
        return []
    return [Uncommitted(path, kind) for path, kind in kinds.items()]


def tree_of_files(checkout: Repo) -> str:
    """The tree that committing everything would make. The checkout's own index is left alone."""
    with _index_copy(checkout) as scratch:
        scratch.run(*NO_HOOKS, "-c", "core.safecrlf=false", "add", "--all")
        return scratch.run(*NO_HOOKS, "write-tree")


def ignored(repo: Repo) -> list[str]:
    """The ignored files and folders of a checkout, without what is inside those folders."""
    found = repo.fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return [path.removesuffix("/") for path in found]


def operation_under_way(checkout: Repo) -> str | None:
    """The git operation that has stopped halfway in this checkout."""
    in_reftable = _KEPT_AS_REFS if (checkout.git_dir / "reftable").is_dir() else ()
    for mark, name in _OPERATIONS.items():
        if (checkout.git_dir / mark).exists() or (mark in in_reftable and _has_own_ref(checkout, mark)):
            return name
    return confined_operation(checkout)


def confined_operation(checkout: Repo) -> str | None:
    """One that a confined command began. The person's own git does not see it."""
    private = PrivateDir(checkout)
    found = next((name for mark, name in _OPERATIONS.items() if os.path.lexists(private.path / mark)), None)
    return found if found and private.is_current() else None


def branch_left_for_operation(checkout: Repo) -> str | None:
    """The branch to which a rebase or a bisect will come back."""
    for name in ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"):
        if (mark := checkout.git_dir / name).is_file():
            return mark.read_text(errors="surrogateescape").strip().removeprefix("refs/heads/")
    return None


def commit_everything(checkout: Repo, message: str) -> str:
    """Commit all uncommitted files as the user would, with their hooks and signature."""
    checkout.require_identity()
    checkout.run("add", "--all")
    checkout.run("commit", "-q", "--cleanup=whitespace", "--file=-", stdin=message.encode())
    return checkout.head()


def _fill(repo: Repo, checkout: Repo, *settings: str) -> None:
    filters.lend_keys(repo, checkout)
    try:
        checkout.run(*NO_HOOKS, *settings, "reset", "-q", "--hard", "--no-recurse-submodules")
    except OfficeError as error:
        if missing := filters.missing_programs(repo):
            raise OfficeError("git", *missing[0]) from error
        raise


def _is_being_filled(checkout: Repo) -> bool:
    try:
        return (checkout.git_dir / "locked").read_bytes().strip() == _BEING_FILLED.encode()
    except FileNotFoundError:
        return False


def _forget(repo: Repo, known: Worktree) -> None:
    """Drop git's entry for a folder that is gone. A second --force passes office's own lock."""
    repo.run("worktree", "remove", *["--force"] * (1 if known.locked else 2), "--", known.path)


def _has_own_ref(checkout: Repo, name: str) -> bool:
    """A branch or a tag of that name does not count."""
    return checkout.call("show-ref", "--verify", "--quiet", name, ok=None).status == 0


def _only_index_is_behind(checkout: Repo) -> bool:
    """Paperclip brings back a remote run's commits and files, but leaves the index at an earlier commit."""
    if not checkout.resolve("HEAD"):
        return False
    with _index_copy(checkout) as scratch:
        indexed = scratch.run(*NO_HOOKS, "write-tree")
    trees = checkout.run("rev-list", "-n1000", "--no-commit-header", "--format=%T", "HEAD", "--").split()
    return indexed in trees and tree_of_files(checkout) == trees[0]


@contextmanager
def _index_copy(checkout: Repo) -> Iterator[Repo]:
    with tempfile.TemporaryDirectory() as folder:
        with suppress(FileNotFoundError):
            shutil.copy2(checkout.git_dir / "index", folder)
        yield checkout.with_env({"GIT_INDEX_FILE": str(Path(folder, "index"))})


def _kind(code: str) -> str:
    if code == "??":
        return "untracked"
    if "U" in code or code in ("AA", "DD"):
        return "unmerged"
    if "D" in code:
        return "deleted"
    return "added" if "A" in code else "modified"


def _remove_tree(path: Path) -> None:
    """What cannot be deleted, such as a container's files, is set aside so that it is in nobody's way."""
    _delete(path)
    if os.path.lexists(path):
        path.rename(path.with_name(f"undeletable-{os.urandom(4).hex()}"))


def _delete(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    if path.is_dir() and not path.is_symlink():  # Some build tools leave folders that cannot be written.
        with suppress(OSError):
            path.chmod(0o700)
            for child in path.iterdir():
                _delete(child)
        shutil.rmtree(path, ignore_errors=True)


def switch_if_possible(checkout: Repo, branch: str) -> None:
    checkout.run(*NO_HOOKS, "switch", "-q", "--no-guess", branch, ok=(0, 1, 128))


def follow_moved_repository(repo: Repo) -> None:
    """Each worktree still names the old place."""
    repo.run("worktree", "repair", ok=(0, 1))
