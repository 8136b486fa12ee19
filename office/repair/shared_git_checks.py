"""Checks of what a run may have changed beyond its worktree: the base, git's config, hooks and the stash."""

from collections.abc import Callable, Iterator
from functools import partial

from office.context import Office
from office.git.stash import KEPT_UNDER
from office.landing import shared_changes
from office.landing.undo import keep_bypass, undo
from office.records.branches import Bypass, Part
from office.repair.context import Context
from office.repair.rows import Row
from office.tasks.lookup import get_task


def check_bypasses(context: Context) -> Iterator[Row]:
    office = context.office
    for found in (bypasses := office.store.all(Bypass)).values():
        yield Row(
            f"bypass by {found.key}",
            "fail",
            f"{found.key} bypassed the gate: {found.words}. Nothing lands by itself meanwhile.",
            f"`office undo {found.key}` puts {found.base} back; with --keep it stays as it is.",
            offer=partial(undo, office, found.key, context.progress),
            keep=partial(_keep, office, found.key),
        )
    if not bypasses:
        yield Row("bypass", "ok", "no run has moved the base")


def check_part(part: Part) -> Callable[[Context], Iterator[Row]]:
    def check(context: Context) -> Iterator[Row]:
        office, name = context.office, f"changed {part}"
        if not (found := shared_changes.standing(office, part)):
            yield Row(name, "ok", "no change during a run waits for you")
            return
        detail, keep = shared_changes.describe(part, found), partial(shared_changes.keep, office, part)
        put_back = partial(shared_changes.put_back, office, part)
        fix = f"`office repair --put-back {part}` undoes that; `office repair --keep {part}` lets it stand."
        if part == "stash":  # No entry is lost either way.
            fix += f" An entry that was added is kept under {KEPT_UNDER}/."
            yield Row(name, "warn", detail, fix, put_back, keep=keep)
        else:
            yield Row(name, "warn", detail, fix, offer=put_back, keep=keep)

    return check


def _keep(office: Office, key: str) -> None:
    keep_bypass(office, get_task(office, key))
