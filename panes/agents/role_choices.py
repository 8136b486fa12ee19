"""The roles as the rows of a picker."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from panes.shared.dialogs import Choice
from panes.shared.theme import BAD, line

if TYPE_CHECKING:
    from office.agents.bundle import RoleStatus


def role_choices(roles: Iterable["RoleStatus"]) -> list[Choice[str]]:
    from panes.agents.render import skills_words

    return [
        Choice(it.name, it.name, line((f"refused: {it.problem}", BAD)) if it.error else skills_words(it))
        for it in roles
    ]
