"""Taking back what a command in a worktree writes to the hooks and config that all checkouts share.

Installers such as pre-commit, lefthook and husky do, and name the worktree, which will soon be gone. The user
may change the same files meanwhile, so only what can be traced to the command is taken back.
"""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import msgspec

from office.base import formats
from office.base.daemons import is_held, opened_lock, take
from office.base.files import write_atomic
from office.base.locks import locked
from office.base.paths import folder_key, private_dir
from office.base.progress import Progress
from office.context import Office
from office.git import hooks, shared_state
from office.git.changes import listed
from office.git.shared_state import Values, unpacked

# What an installer asks git in order to find the hooks.
_ASKS_FOR_HOOKS = {"--git-common-dir", "--git-dir", "--absolute-git-dir", "--git-path", "core.hookspath"}


class Shared(msgspec.Struct, frozen=True):
    config: Values
    hooks: Values


class _Step(formats.Versioned, kw_only=True):
    """A command that is running in a worktree, or was when office was killed."""

    worktree: bytes
    before: Shared
    hook_folders: list[bytes]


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
            folders = (office.repo.common_dir / "hooks", hooks.folder_of(office.repo).resolve())
            step = _Step(
                worktree=os.fsencode(worktree), before=before, hook_folders=[*map(os.fsencode, folders)]
            )
            formats.save(record, step)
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


def users_own(office: Office) -> Shared:
    """The config and hooks, without what is about to be put back."""
    with _one_at_a_time(office):
        return _without_steps(_read(office), _records(office))


def left_by_killed_commands(office: Office) -> list[str]:
    """The hooks and settings that `put_back` would restore."""
    killed = [record for record in _records(office) if not is_held(record.with_suffix(".alive"))]
    if not killed:
        return []
    now = _read(office)
    return _differences(now, _without_steps(now, killed))


def naming_a_worktree(office: Office) -> list[str]:
    """The hooks and settings that lead into a task's or a check's worktree, whoever wrote them."""
    own = _without_steps(_read(office), _records(office))
    places = [str(office.worktrees_dir), str(office.store.root.resolve())]
    return [
        *(_hook_label(path) for path, hook in own.hooks.items() if any(at in _text(hook) for at in places)),
        *(_key(name) for name, values in own.config.items() if any(_names(values, at) for at in places)),
    ]


def put_back(office: Office) -> None:
    with _one_at_a_time(office):
        _take_back(office)


def _take_back(office: Office) -> tuple[Shared, list[str]]:
    """Undo what any command has changed so far. Returns the user's own state, and what was undone."""
    repo, records, now = office.repo, _records(office), _read(office)
    own = _without_steps(now, records)
    for path in _changed(now.hooks, own.hooks):
        if text := _text(now.hooks.get(path, [])):  # It may be the user's after all.
            write_atomic(repo.common_dir / "office-replaced" / Path(path).name, os.fsencode(text))
        shared_state.set_hook(repo, path, own.hooks.get(path, []))
    for name in _changed(now.config, own.config):
        shared_state.set_config(repo, name, own.config.get(name, []))
    for record in records:
        if not is_held(record.with_suffix(".alive")):
            _forget(record)
    return own, _differences(now, own)


def _without_steps(state: Shared, records: list[Path]) -> Shared:
    for record in records:
        if step := formats.load_if_whole(record, _Step):
            # Long after a kill, its git commands say nothing about who changed a file.
            running = is_held(record.with_suffix(".alive"))
            state = _without(state, step, _git_commands(record.with_suffix(".trace")) if running else [])
    return state


def _without(now: Shared, step: _Step, commands: list[list[str]]) -> Shared:
    before, place = step.before, os.fsdecode(step.worktree)
    config = dict(now.config)
    for name in _changed(now.config, before.config):
        if _names(now.config.get(name, []), place) or any(_sets(words, _key(name)) for words in commands):
            config[name] = before.config.get(name, [])
    # A folder that core.hooksPath has named only since was never compared, so it is left alone.
    changed = [
        path
        for path in _changed(now.hooks, before.hooks)
        if os.fsencode(Path(path).parent) in step.hook_folders
    ]
    installed = any(place in _text(now.hooks.get(path, [])) for path in changed) or any(
        not _ASKS_FOR_HOOKS.isdisjoint(words) for words in commands
    )
    earlier = {path: before.hooks.get(path, []) for path in changed if installed}
    restorable = {path: hook for path, hook in earlier.items() if not hook or shared_state.is_copy(hook)}
    return Shared(_present(config), _present(now.hooks | restorable))


def _read(office: Office) -> Shared:
    return Shared(shared_state.config(office.repo, office.base), shared_state.hooks(office.repo))


def _changed(one: Values, other: Values) -> list[str]:
    return sorted(name for name in one | other if one.get(name) != other.get(name))


def _differences(one: Shared, other: Shared) -> list[str]:
    return [
        *map(_hook_label, _changed(one.hooks, other.hooks)),
        *map(_key, _changed(one.config, other.config)),
    ]


def _present(values: Values) -> Values:
    return {name: value for name, value in values.items() if value}


def _hook_label(path: str) -> str:
    return f"hooks/{Path(path).name}"


def _key(name: str) -> str:
    return name.partition(" ")[2].lower()


def _text(hook: list[str]) -> str:
    return unpacked(hook[1]) if hook and shared_state.is_copy(hook) else ""


def _names(values: list[str], place: str) -> bool:
    return any(place in unpacked(value) for value in values)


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
