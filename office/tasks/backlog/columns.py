"""What people and trackers call the fields of a task."""

import re
from collections.abc import Sequence

# For each field, the best name first.
_NAMES = {
    "title": ("title", "tasktitle", "summary", "taskname", "subject", "task", "name"),
    "id": ("id", "taskid", "issuekey"),
    "description": ("description", "body", "details", "notes"),
    "blockers": ("blockers", "blocker", "blockedby", "dependson", "dependencies"),
    "verify": ("verify", "verifycommand"),
    "priority": ("priority",),
}


def positions(names: Sequence[str]) -> dict[str, int]:
    """Where each field stands among `names`, whatever their letter case, spaces and signs."""
    plain = [_plain(name) for name in names]
    found = {}
    for field, known in _NAMES.items():
        if best := next((name for name in known if name in plain), None):
            found[field] = plain.index(best)
    return found


def repeated(names: Sequence[str]) -> str | None:
    """A field's name that stands twice, so that nobody can say which is meant."""
    plain = [_plain(name) for name in names]
    return next((names[at].strip() for at in positions(names).values() if plain.count(plain[at]) > 1), None)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
