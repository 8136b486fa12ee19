"""Taking back what a command in a worktree writes to the hooks and config that all checkouts share.

Installers such as pre-commit, lefthook and husky do, and name the worktree, which will soon be gone. The user
may change the same files meanwhile, so only what can be traced to the command is taken back.
"""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from office.base import formats
from office.base.daemons import is_held, opened_lock, take
from office.base.locks import locked
from office.base.paths import folder_key, private_dir
from office.base.progress import Progress
from office.context import Office
from office.git import shared_files
from office.git.changes import listed
from office.git.shared_files import Shared

# What an installer asks git in order to find the hooks.
_ASKS_FOR_HOOKS = {"--git-common-dir", "--git-dir", "--absolute-git-dir", "--git-path", "core.hookspath"}


class _Step(formats.Versioned, kw_only=True):
    """A command that is running in a worktree, or was when office was killed."""

    worktree: bytes
    before: Shared


@contextmanager
def shared_git_kept(
    office: Office, worktree: Path, what: str, progress: Progress
) -> Iterator[dict[str, str]]:
    """Gives the variables for the command, by which its git commands are told from the user's."""
    record = private_dir(_folder(office)) / f"{os.urandom(6).hex()}.json"
    with opened_lock(record.with_suffix(".alive")) as life:
        with _one_at_a_time(office):
            take(life)
            before, _ = _take_back(office)  # Or another command's hook would count as the user's.
            formats.save(record, _Step(worktree=os.fsencode(worktree), before=before))
        try:
            yield {"GIT_TRACE2": str(record.with_suffix(".trace")), "GIT_TRACE2_BRIEF": "1"}
        finally:
            with _one_at_a_time(office):
                _, names = _take_back(office)
                _forget(record)
            if names:
                progress(
                    f"The {what} changed what your checkout shares, so this was put back: {listed(names)}"
                )


def left_by_killed_commands(office: Office) -> list[str]:
    """The hooks and settings that `put_back` would restore."""
    killed = [record for record in _records(office) if not is_held(record.with_suffix(".alive"))]
    if not killed:
        return []
    now = shared_files.read(office.repo)
    return shared_files.differences(now, _without_steps(now, killed))


def naming_a_worktree(office: Office) -> list[str]:
    """The hooks and settings that lead into a task's or a check's worktree, whoever wrote them."""
    now = _without_steps(shared_files.read(office.repo), _records(office))
    places = [os.fsencode(place) for place in (office.worktrees_dir, office.store.root.resolve())]
    texts = {name: file.content for name, file in now.files.items()}
    texts |= {key: b"\n".join(values) for key, values in now.settings.items()}
    return sorted(name for name, text in texts.items() if any(place in text for place in places))


def put_back(office: Office) -> None:
    with _one_at_a_time(office):
        _take_back(office)


def _take_back(office: Office) -> tuple[Shared, list[str]]:
    """Undo what any command has changed so far. Returns the user's own state, and what was undone."""
    records, now = _records(office), shared_files.read(office.repo)
    own = _without_steps(now, records)
    shared_files.write(office.repo, now, own, keep_in=office.repo.common_dir / "office-replaced")
    for record in records:
        if not is_held(record.with_suffix(".alive")):
            _forget(record)
    return own, shared_files.differences(now, own)


def _without_steps(state: Shared, records: list[Path]) -> Shared:
    for record in records:
        if step := formats.load(record, _Step):
            # Long after a kill, its git commands say nothing about who changed a file.
            running = is_held(record.with_suffix(".alive"))
            state = _without(state, step, _git_commands(record.with_suffix(".trace")) if running else [])
    return state


def _without(now: Shared, step: _Step, commands: list[list[str]]) -> Shared:
    before, place = step.before, step.worktree
    # A folder that core.hooksPath has named only since was never compared, so it is left alone.
    unknown = {name: file for name, file in now.files.items() if str(Path(name).parent) not in before.folders}
    files = before.files | unknown
    new_files = (file for name, file in now.files.items() if file != files.get(name))
    installed_hooks = any(place in file.content for file in new_files) or any(
        not _ASKS_FOR_HOOKS.isdisjoint(words) for words in commands
    )
    settings = dict(now.settings)
    for key in now.settings.keys() | before.settings.keys():
        names_worktree = any(place in value for value in now.settings.get(key, ()))
        if names_worktree or any(_sets(words, key.lower()) for words in commands):
            settings[key] = before.settings.get(key, [])
    kept = {key: values for key, values in settings.items() if values}
    return Shared(files if installed_hooks else now.files, kept, now.folders)


def _sets(words: list[str], key: str) -> bool:
    unsets = not {"--unset", "--unset-all", "unset"}.isdisjoint(words)
    return "config" in words and key in (words if unsets else words[:-1])


def _git_commands(trace: Path) -> list[list[str]]:
    try:
        with trace.open(errors="replace") as lines:
            started = {line for line in lines if line.startswith("start ")}
    except FileNotFoundError:
        return []
    return [line.lower().split() for line in started]


def _records(office: Office) -> list[Path]:
    return sorted(_folder(office).glob("*.json"))


def _forget(record: Path) -> None:
    for suffix in (".json", ".trace", ".alive"):
        record.with_suffix(suffix).unlink(missing_ok=True)


def _folder(office: Office) -> Path:
    return office.store.root.absolute() / "shared-git" / folder_key(office.folder)


def _one_at_a_time(office: Office) -> AbstractContextManager[None]:
    return locked(office.store.lock_path("shared-git"), "putting git's hooks back")
