"""Lending a worktree to a confined command, and taking back its commits. No other ref comes back."""

import fcntl
import hashlib
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from office.base.daemons import opened_lock, take
from office.base.errors import OfficeError
from office.base.files import change_stamp, write_atomic
from office.base.locks import locked
from office.base.paths import private_dir
from office.git.private_dir import PrivateDir, State, quoted, remove
from office.git.reflog import FOLLOWED
from office.git.repo import NO_HOOKS, THROWAWAY_PREFIX, Repo, branch_ref
from office.git.worktrees import operation_under_way

_LOOK_SECONDS = 0.05
_MOST_MOVES = 200
_TRUST_NO_SUMMARY = ("-c", "core.commitGraph=false", "-c", "core.multiPackIndex=false")

Moves = Sequence[tuple[str, str]]  # Each with its commit and its action.


@contextmanager
def lent(checkout: Repo, base: str, swap_git_file: bool) -> Iterator[PrivateDir]:
    """`swap_git_file`: the mechanism cannot show the command another `.git`, so the real one is replaced."""
    private = PrivateDir(checkout)
    with opened_lock(private.home / "users") as users:
        with _one_at_a_time(private):
            if take(users):
                _take_back(private)
                state = private.prepare(base)
                state.in_use = True
                private.save(state)
            fcntl.flock(users, fcntl.LOCK_SH)
            if swap_git_file:
                _name_git_dir(checkout, private.path)
        try:
            with _kept_live(private, base):
                yield private
        finally:
            with _one_at_a_time(private):
                if take(users):
                    _take_back(private)
                else:
                    _bring_branch(private)


def bring_commits(checkout: Repo) -> None:
    """Have the real branch show what a confined command has committed so far."""
    if (private := PrivateDir(checkout)).state():
        with _one_at_a_time(private):
            _bring_branch(private)


def after_kill(checkout: Repo) -> None:
    """Do what `lent` would have done at its end. A worktree that is still in use is left alone."""
    if (private := PrivateDir(checkout)).state():
        with opened_lock(private.home / "users") as users, _one_at_a_time(private):
            if take(users):
                _take_back(private)


def own_branches(checkout: Repo) -> dict[str, str]:
    """Those that a confined command has in this worktree, each with its commit."""
    refs = PrivateDir(checkout).refs().items()
    return {name.removeprefix("refs/heads/"): at for name, at in refs if name.startswith("refs/heads/")}


@contextmanager
def _kept_live(private: PrivateDir, base: str) -> Iterator[None]:
    """Commits come out as they are made, and the base goes in as it moves."""
    checkout, state, ended = private.checkout, private.state(), threading.Event()
    inside = [private.path / name for name in ("packed-refs", branch_ref((state and state.branch) or base))]
    outside = [checkout.common_dir / name for name in (branch_ref(base), "packed-refs", "reftable")]

    def watch(seen_inside: object) -> None:
        seen_outside = None
        while not ended.wait(_LOOK_SECONDS):
            try:
                if (stamp := [*map(change_stamp, outside)]) != seen_outside:
                    tip = checkout.tip(base)
                    seen_outside = stamp if not tip or private.move_base(base, tip) else None
                if (stamp := [*map(change_stamp, inside)]) != seen_inside:
                    bring_commits(checkout)
                    seen_inside = stamp
            except (OfficeError, OSError):  # If it lasts, the hand-over at the end says so.
                ended.wait(1)

    thread = threading.Thread(target=watch, args=([*map(change_stamp, inside)],), daemon=True)
    if not _is_throwaway(checkout):
        thread.start()
    try:
        yield
    finally:
        ended.set()
        if thread.ident:
            thread.join()


def _take_back(private: PrivateDir) -> None:
    checkout = private.checkout
    if not (state := private.state()) or not state.in_use or not checkout.path.is_dir():
        return
    _name_git_dir(checkout, checkout.git_dir)
    if not _is_throwaway(checkout):
        state = _bring_branch(private) or state
        if not operation_under_way(checkout):  # The next run can finish it only from where it is.
            _bring_head(private, state)
        state.head, state.moves = checkout.resolve("HEAD") or "", private.real_moves()
    state.in_use = False
    private.save(state)


def _bring_branch(private: PrivateDir) -> State | None:
    checkout, state = private.checkout, private.state()
    if not state or not state.in_use or not state.branch:
        return state
    ref = branch_ref(state.branch)
    if (tip := private.refs().get(ref)) in (None, state.tip):
        return state
    log = private.log(ref)
    moves = _fetched(private, _ending_at(log[state.logged.get(ref, 0) :], str(tip)))
    commits, at = [commit for commit, _ in moves], checkout.tip(state.branch)
    if commits[-1:] != [tip] or at not in (state.tip, *commits):  # Somebody has moved it outside.
        return state
    for commit, action in moves[0 if at == state.tip else commits.index(str(at)) + 1 :]:
        checkout.run(*NO_HOOKS, "update-ref", "-m", action or FOLLOWED, ref, commit, str(at))
        at = commit
    _reset_index(checkout)
    state.tip, state.logged[ref] = str(tip), len(log)
    private.save(state)
    return state


def _bring_head(private: PrivateDir, state: State) -> None:
    """Work that is not on the branch comes back as a detached HEAD, where office looks for stray work."""
    checkout = private.checkout
    on, head = private.head(private.refs())
    news = private.log("HEAD")[state.logged.get("HEAD", 0) :]
    ref = branch_ref(state.branch) if state.branch else None
    on_branch = ref is not None and on == ref and head == state.tip
    wandered = any(action.startswith("checkout: ") for _, action in news)
    if not head or (on_branch and not wandered) or (not news and head == state.head):
        return
    was_on = checkout.current_branch()
    for commit, action in _fetched(private, _ending_at(news, head)):
        checkout.run(*NO_HOOKS, "update-ref", "--no-deref", "-m", action or FOLLOWED, "HEAD", commit)
    if on_branch and was_on:
        checkout.run(*NO_HOOKS, "symbolic-ref", "HEAD", branch_ref(was_on))
    _reset_index(checkout)


def _ending_at(moves: Moves, commit: str) -> Moves:
    """The log may be off, cut or behind its ref."""
    return [
        *moves[-_MOST_MOVES:],
        *([] if moves and moves[-1][0] == commit else [(commit, "commit: inside")]),
    ]


def _fetched(private: PrivateDir, moves: Moves) -> Moves:
    """The moves whose commit exists. The real repository then has it, with each object hashed anew."""
    checkout = private.checkout
    both = checkout.with_env({"GIT_ALTERNATE_OBJECT_DIRECTORIES": quoted(private.path / "objects")})
    asked = "".join(f"{commit}\n" for commit, _ in moves).encode()
    kinds = both.run("cat-file", "--batch-check=%(objecttype)", stdin=asked).split("\n")
    moves = [move for move, kind in zip(moves, kinds, strict=True) if kind == "commit"]
    wanted = [*(commit for commit, _ in moves), *(f"^{tip}" for tip in set(checkout.branch_tips().values()))]
    options = ("-q", "--revs", "--stdout", "--window=0", "--no-use-bitmap-index", "--compression=0")
    pack = both.call(*_TRUST_NO_SUMMARY, "pack-objects", *options, stdin="\n".join([*wanted, ""]).encode())
    _copy_large_files(private)
    checkout.run("unpack-objects", "-q", stdin=pack.out)
    return moves


def _copy_large_files(private: PrivateDir) -> None:
    """Those of LFS, which names each by its sha256."""
    if not (files := list(private.path.glob("lfs/objects/*/*/*"))):
        return
    checkout = private.checkout
    store = checkout.common_dir / (checkout.setting("lfs.storage", "path") or "lfs") / "objects"
    for file in files:
        target = store / file.name[:2] / file.name[2:4] / file.name
        if len(file.name) != 64 or not file.name.isalnum() or target.exists() or not file.is_file():
            continue
        draft, digest = private_dir(store.parent / "tmp") / f"office-{os.urandom(6).hex()}", hashlib.sha256()
        with file.open("rb") as source, draft.open("wb") as copy:
            while chunk := source.read(1 << 20):
                digest.update(chunk)
                copy.write(chunk)
        if digest.hexdigest() == file.name:
            target.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(target)
        draft.unlink(missing_ok=True)


def _reset_index(checkout: Repo) -> None:
    """The files are as the command left them, so only the index is behind."""
    checkout.run(*NO_HOOKS, "reset", "-q", "--no-refresh")


def _name_git_dir(checkout: Repo, git_dir: Path) -> None:
    marker, text = checkout.path / ".git", b"gitdir: %s\n" % os.fsencode(git_dir)
    with suppress(OSError):
        if marker.is_file() and not marker.is_symlink() and marker.read_bytes() == text:
            return
    if marker.is_dir():
        remove(marker)
    write_atomic(marker, text, 0o644, durable=not _is_throwaway(checkout))


def _is_throwaway(checkout: Repo) -> bool:
    return checkout.path.name.startswith(THROWAWAY_PREFIX)


def _one_at_a_time(private: PrivateDir) -> AbstractContextManager[None]:
    return locked(private.home / "lock", "taking commits out of the sandbox")
