"""Changes to the user's git config, hooks and stash during a run: noticing them, and putting them back.

Who made one cannot be told, for the user goes on working meanwhile.
"""

from contextlib import AbstractContextManager
from datetime import timedelta
from pathlib import Path

from msgspec.structs import replace

from office.base.clock import now
from office.base.locks import locked
from office.base.text import storable
from office.context import Office
from office.git import shared_state
from office.git.changes import listed
from office.git.shared_state import Values, unpacked
from office.records import timeline
from office.records.branches import Difference, Part, RunWatch, SharedChanges, SharedState
from office.workspace.shared_git import users_own

PARTS: tuple[Part, ...] = ("config", "hooks", "stash")
_KEPT_FOR = timedelta(days=14)  # As long as git keeps a stash entry that was dropped.
_SETTERS = {
    "config": shared_state.set_config,
    "hooks": shared_state.set_hook,
    "stash": shared_state.set_stashed,
}
# The value of any other setting may hold a token.
_SHOWN = ("user.", "core.", "commit.", "pull.", "push.", "init.")


def look(office: Office) -> SharedState:
    return {part: _read(office, part) for part in PARTS}


def notice(office: Office, watch: RunWatch) -> list[str]:
    """Record what differs from how the run found it, and say so."""
    told = []
    for part, before in watch.shared.items():
        after = _read(office, part)
        with _lock(office):
            found, news = _recent(office, part), {}
            for name in (name for name in before | after if before.get(name) != after.get(name)):
                was, is_now, known = before.get(name, []), after.get(name, []), found.get(name)
                if known and known.before == is_now:  # It was put back during this run.
                    continue
                if part == "stash" and not was and not _is_from(watch, is_now):
                    continue
                keys = [watch.key]
                if known and (known.after == was or (known.before, known.after) == (was, is_now)):
                    was, keys = known.before, list(dict.fromkeys([*known.keys, watch.key]))
                news[name] = Difference(before=was, after=is_now, keys=keys, at=now())
            if not news:
                continue
            office.store.put(part, SharedChanges(found=found | news))
        told.append(words := f"{describe(part, news)} See `office repair`.")
        cause = (part, [(name, each.after) for name, each in news.items()], watch.process)
        task = (watch.task_id, watch.key)
        # People use their own stash all day.
        timeline.record(office.store, cause, "needs-you", words, task, "quiet" if part == "stash" else "ring")
    return told


def standing(office: Office, part: Part) -> dict[str, Difference]:
    """What is still as the run left it. Whatever the user has changed since is theirs."""
    found = _recent(office, part)
    present = _read(office, part) if found else {}
    return {name: each for name, each in found.items() if present.get(name, []) == each.after}


def put_back(office: Office, part: Part) -> None:
    with _lock(office):
        for name, each in standing(office, part).items():
            _SETTERS[part](office.repo, name, each.before)
            if part == "stash":  # Popping it afterwards must not bring the warning back.
                found = _recent(office, part)
                office.store.put(part, SharedChanges(found=found | {name: replace(each, after=["put back"])}))


def keep(office: Office, part: Part) -> None:
    with _lock(office):
        office.store.delete(SharedChanges, part)


def describe(part: Part, found: dict[str, Difference]) -> str:
    keys = ", ".join(dict.fromkeys(key for each in found.values() for key in each.keys))
    what = listed([_one(part, name, each) for name, each in found.items()], 5)
    return storable(
        f"Your git {part} changed during a run of {keys}: {what}. "
        "office cannot tell if that was you or the agent."
    )


def _one(part: Part, name: str, each: Difference) -> str:
    if not each.before:
        how = "added"
    elif not each.after:
        how = "removed"
    else:
        how = "changed"
    if part == "hooks":
        return f"{Path(name).name} was {how}"
    if part == "stash":
        return f"'{unpacked((each.before or each.after)[0])}' was {how}"
    scope, key = name.split(" ", 1)
    # The middle of a name may be an address with a password in it.
    label = f"{'global ' * (scope == 'global')}{key.partition('.')[0] + '.…' if '@' in key else key}"
    if not key.startswith(_SHOWN) or "command" in key:
        return f"{label} was {how}"
    was, is_now = (repr(unpacked(side[-1])) if side else "not set" for side in (each.before, each.after))
    return f"{label} is {is_now}, and was {was}"


def _is_from(watch: RunWatch, entry: list[str]) -> bool:
    """An entry that a run leaves on top is the one that the user's next `git stash pop` takes."""
    return f" {watch.branch}: " in unpacked(entry[0])


def _read(office: Office, part: Part) -> Values:
    if part == "stash":
        return shared_state.stashed(office.repo)
    own = users_own(office)  # What another worktree's set-up has installed is not this run's doing.
    return own.config if part == "config" else own.hooks


def _recent(office: Office, part: Part) -> dict[str, Difference]:
    stored = office.store.get(SharedChanges, part) or SharedChanges()
    return {name: each for name, each in stored.found.items() if now() - each.at < _KEPT_FOR}


def _lock(office: Office) -> AbstractContextManager[None]:
    return locked(office.store.lock_path("shared-changes"), "looking at git's config, hooks and stash")
