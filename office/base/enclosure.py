"""What a command is started in: a sandbox, or nothing."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from office.base.environment import without_paperclip

Mechanism = Literal["bubblewrap", "landlock", "none"]
# private: hidden, with an empty folder of its own in that place where the mechanism can give one.
# settings: readable, and a program may make its lock folders in it.
Access = Literal["read", "write", "hidden", "private", "settings"]
# A path has the access of the nearest rule above it.
Rules = dict[Path, Access]

# These lead to programs that would act outside on the command's behalf.
_WAYS_OUT = (
    *("TMUX", "TMUX_PANE", "TMUX_TMPDIR", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"),
    *("SSH_AUTH_SOCK", "SSH_AGENT_PID", "GPG_AGENT_INFO"),
)


class Enclosure(msgspec.Struct, frozen=True):
    mechanism: Mechanism = "none"
    prefix: Sequence[str] = ()
    variables: Mapping[str, str] = {}

    @property
    def confines(self) -> bool:
        return self.mechanism != "none"

    def command(self, argv: Sequence[str | Path]) -> list[str]:
        return [*self.prefix, *map(str, argv)]

    def environment(self, env: Mapping[str, str]) -> dict[str, str]:
        if self.confines:  # With a run's own key, an agent could change how Paperclip starts it.
            env = {name: value for name, value in without_paperclip(env).items() if name not in _WAYS_OUT}
        return {**env, **self.variables}


OPEN = Enclosure()


def left_open(*mechanisms: Mechanism, server_git: bool) -> str:
    """In a few words. `office sandbox` has all of it."""
    more = ", file modes and on older kernels sockets" if "landlock" in mechanisms else ""
    return "still open: the network, reading, caches" + (", Paperclip's git" if server_git else "") + more


def access_to(path: Path, rules: Rules) -> Access:
    return next(rules[place] for place in (path, *path.parents) if place in rules)
