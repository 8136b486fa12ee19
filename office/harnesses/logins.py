"""The keys of the user's shell, for all harnesses together.

Paperclip starts runs without the user's shell, so a key that exists only as a variable is kept in a private
file. Every probe uses that file too, so a pane and a run agree on whether an agent is ready.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress

from office.base import formats
from office.base.environment import NETWORK_VARIABLES, picked, shell_environment
from office.harnesses.environment import (
    PROVIDER_VARIABLES,
    Remembered,
    remembered,
    remembered_file,
    with_logins,
)
from office.harnesses.registry import HARNESSES

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD")
_SHORTEST_SECRET = 12


def user_environment() -> dict[str, str]:
    return with_logins(_logins(shell_environment()))


def remember_environment(forget: bool = False) -> None:
    """Keep this shell's keys for runs. A key that it lacks stays, unless `forget`."""
    path = remembered_file()
    if path.exists() and formats.load_if_whole(path, Remembered) is None:
        with suppress(FileNotFoundError):
            path.replace(path.with_suffix(".damaged"))
    before = _kept()
    lasting = (
        {} if forget else {name: value for name, value in before.items() if name not in NETWORK_VARIABLES}
    )
    after = {**lasting, **_logins(os.environ), **picked(["PATH"])}
    # A variable that is set and empty takes a kept one back.
    after = {name: value for name, value in after.items() if value}
    if after != before:
        formats.save(path, Remembered(variables=after))


def remembered_names() -> list[str]:
    return sorted(name for name in _kept() if name not in (*NETWORK_VARIABLES, "PATH"))


def secrets_in(env: Mapping[str, str]) -> list[str]:
    """Longest first. A variable that only the user's settings name may be a key under any name."""
    known = (PROVIDER_VARIABLES, *(harness.own_variables for harness in HARNESSES.values()))
    unknown = {name for name in remembered_names() if not any(each.fullmatch(name) for each in known)}
    found = {
        value
        for name, value in env.items()
        if _SECRET_NAME.search(name) or (name in unknown and not value.startswith("/"))
    }
    return sorted((value for value in found if len(value) >= _SHORTEST_SECRET), key=len, reverse=True)


def _logins(source: Mapping[str, str]) -> dict[str, str]:
    return {name: value for each in HARNESSES.values() for name, value in each.logins(source).items()}


def _kept() -> dict[str, str]:
    """In place of a damaged file, what this shell would write there."""
    kept = remembered()
    return _logins(shell_environment()) if kept is None else kept
