"""The user's own skills, extensions and MCP servers: agents have only those that their role names."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from office.agents.roles import Role
from office.base.errors import OfficeError
from office.base.text import did_you_mean
from office.harnesses.harness import Harness

T = TypeVar("T")


class Granted(NamedTuple):
    extensions: list[str]
    mcp_servers: dict[str, dict[str, Any]]


def granted(harness: Harness, role: Role) -> Granted:
    if not role.extensions and not role.mcp_servers:
        return Granted([], {})
    own = harness.extras()
    # One role may serve agents on several harnesses.
    extensions = role.extensions if harness.has_extensions else ()
    return Granted(
        list(_named(harness, "extension", extensions, own.extensions).values()),
        _named(harness, "MCP server", role.mcp_servers, own.mcp_servers),
    )


def lacking(harness: Harness, role: Role) -> dict[str, list[str]]:
    """What the user has in this harness and an agent of this role does not, by the role file's key."""
    own = harness.extras()
    names = {
        "skills": own.skills.keys() - set(role.all_skills),
        "extensions": own.extensions.keys() - set(role.extensions),
        "mcp_servers": own.mcp_servers.keys() - set(role.mcp_servers),
    }
    return {key: sorted(missing) for key, missing in names.items() if missing}


def _named(harness: Harness, kind: str, names: Sequence[str], own: Mapping[str, T]) -> dict[str, T]:
    for name in names:
        if name not in own:
            fix = did_you_mean(name, own, f"Set it up in {harness.title}, or take it out of the role.")
            raise OfficeError(
                "bad-config", f"The role names the {kind} {name!r}, which your {harness.title} lacks.", fix
            )
    return {name: own[name] for name in names}
