"""The command of a project's agents. Its path never changes, and its content follows the install."""

import os
import shlex
import sys
from pathlib import Path

from office.base.environment import picked
from office.base.files import write_atomic
from office.base.paths import LOCATION_VARIABLES, typed_path
from office.context import Office
from office.harnesses.environment import TOOL_VARIABLES
from office.harnesses.logins import remember_environment

_VARIABLES = (*LOCATION_VARIABLES, *TOOL_VARIABLES, "PYTHONPATH", "TMPDIR")


def shim_path(office: Office) -> Path:
    return office.store.root / "launcher"


def shim_is_current(office: Office) -> bool:
    path = shim_path(office)
    return os.access(path, os.X_OK) and path.read_bytes().endswith(os.fsencode(_start_line(office)))


def write_shim(office: Office) -> Path:
    """Make runs start this install of office, with the tools and keys of this shell."""
    if office.start_server:  # A command has the user's shell; a pane has only what tmux gave it.
        remember_environment()
    values = picked(_VARIABLES) | {"HOME": str(Path.home())}
    for name in values.keys() & {"OFFICE_HOME", "OFFICE_RUNTIME"}:
        values[name] = values[name].strip() and str(typed_path(values[name].strip()).absolute())
    lines = [
        "#!/bin/sh\n# Paperclip starts this for each run. office writes it again whenever it is opened.\n",
        f"unset {' '.join(_VARIABLES)}\n",
        *(f"export {name}={shlex.quote(value)}\n" for name, value in sorted(values.items())),
        _start_line(office),
    ]
    path, content = shim_path(office), os.fsencode("".join(lines))
    if not shim_is_current(office) or path.read_bytes() != content:
        write_atomic(path, content, 0o700)
    return path


def _start_line(office: Office) -> str:
    return f'exec {shlex.join([sys.executable, "-P", "-m", "office.launcher", str(office.folder)])} "$@"\n'
