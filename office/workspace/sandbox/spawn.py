"""The one way in which an agent, a set-up step or a check is started in a worktree."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from office.base.enclosure import OPEN, Enclosure, Rules
from office.base.errors import OfficeError
from office.base.paths import private_dir, short_temporary_parent
from office.base.progress import Progress
from office.context import Office
from office.git import fence, hand_over
from office.git.repo import Repo
from office.records.sandbox import Sandbox
from office.workspace.sandbox import places
from office.workspace.sandbox.mechanisms import Means, best
from office.workspace.shared_git import shared_git_kept

# What office keeps for the worktree in its git folder, and its commands write to.
_BUILT_IN_GIT_DIR = ("office-cargo-target", "office-witness")


def required(options: Sandbox) -> Means:
    """A sandbox that was asked for is never dropped."""
    if (means := best(options.using)).mechanism == "none":
        raise no_sandbox(means)
    return means


def no_sandbox(means: Means) -> OfficeError:
    return OfficeError(
        "no-sandbox",
        f"The sandbox is asked for, and nothing can confine a command: {means.reason}.",
        "To run agents and checks without one: office config set sandbox.mode off",
        reason=means.reason,
    )


def rules_of(office: Office) -> Rules:
    """All but what belongs to one worktree or one run."""
    return _rules(office.sandbox, [office.folder, office.repo.common_dir])


def fence_in(office: Office, worktree: Path) -> None:
    """Before office's own git touches a worktree in which confined commands will run."""
    checkout = Repo(worktree)
    if office.sandbox.on:
        hand_over.after_kill(checkout)
        rules = places.for_nested_git(worktree.resolve(), [office.folder, office.repo.common_dir])
        fence.put_up(worktree, checkout.git_dir, required(office.sandbox).prefix(rules))
    elif fence.around(worktree):
        hand_over.after_kill(checkout)
        fence.take_down(worktree)


@contextmanager
def confined(
    office: Office, worktree: Path, also: Callable[[], Rules] = dict, tty: bool = False
) -> Iterator[Enclosure]:
    """The worktree's sandbox, if the office has one. `also` is what this command needs besides."""
    if not (office.sandbox.on and fence.around(worktree)):
        fence_in(office, worktree)
    if not office.sandbox.on:
        yield OPEN
        return
    means, checkout = required(office.sandbox), Repo(worktree := worktree.resolve())
    built = [private_dir(checkout.git_dir / name) for name in _BUILT_IN_GIT_DIR]
    built += (each for each in checkout.git_dir.glob("office-python-*") if each.is_dir())
    with hand_over.lent(checkout, office.base, swap_git_file=means.mechanism == "landlock") as private:
        rules = rules_of(office) | _resolved(also()) | places.given("write", [worktree, private.path, *built])
        with _enclosure(means, rules, (private.git_file, worktree / ".git"), tty) as enclosure:
            yield enclosure


@contextmanager
def for_step(office: Office, worktree: Path, what: str, progress: Progress) -> Iterator[Enclosure]:
    """For a set-up step, a hook or a check. With no sandbox, what it does to the shared git is undone."""
    with confined(office, worktree) as enclosure:
        if enclosure.confines:
            yield enclosure
        else:
            with shared_git_kept(office, worktree, what, progress) as watched:
                yield Enclosure(variables=watched)


@contextmanager
def in_own_repository(
    options: Sandbox, repository: Path, also: Callable[[], Rules] = dict
) -> Iterator[Enclosure]:
    """For a repository that exists only for the command, `.git` and all."""
    if not options.on:
        yield OPEN
        return
    means, repository = required(options), repository.resolve()
    fence.put_up(repository, None, means.prefix(places.for_nested_git(repository, [])))
    with _enclosure(means, _rules(options, []) | _resolved(also()) | {repository: "write"}) as enclosure:
        yield enclosure


@contextmanager
def for_reader(office: Office, folder: Path, also: Callable[[], Rules]) -> Iterator[Enclosure]:
    """For an agent that only reads `folder`."""
    if not office.sandbox.on:
        yield OPEN
        return
    rules = places.usual([]) | _resolved(also()) | places.given("read", [folder])
    with _enclosure(required(office.sandbox), rules) as enclosure:
        yield enclosure


def _rules(options: Sandbox, read: list[Path]) -> Rules:
    allowed = [Path(path) for path in options.write]
    for path in allowed:
        with suppress(OSError):  # What is missing cannot be granted.
            path.mkdir(parents=True)
    return places.usual(read) | places.given("write", allowed)


def _resolved(rules: Rules) -> Rules:
    return {path.resolve(): access for path, access in rules.items()}


@contextmanager
def _enclosure(
    means: Means, rules: Rules, git_file: tuple[Path, Path] | None = None, tty: bool = False
) -> Iterator[Enclosure]:
    with tempfile.TemporaryDirectory("", "t", short_temporary_parent(), ignore_cleanup_errors=True) as folder:
        rules = places.without_sockets(rules | places.given("write", [Path(folder)]))
        yield Enclosure(means.mechanism, means.prefix(rules, git_file, tty), {"TMPDIR": folder})
