"""Reading and changing an office's sandbox, and what is in force."""

import os
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from office.base import paths
from office.base.errors import OfficeError
from office.base.progress import Progress, quiet
from office.base.text import start_of
from office.context import Office
from office.records.sandbox import Sandbox
from office.runtime.home import ServerHome
from office.workspace.sandbox import mechanisms
from office.workspace.sandbox.mechanisms import Means
from office.workspace.sandbox.spawn import required

_MOST_PATHS = 100
_MODES = {"on": "on", "true": "on", "yes": "on", "off": "off", "false": "off", "no": "off", "": "off"}


def values(options: Sandbox) -> dict[str, Any]:
    return {
        "sandbox.mode": options.mode or "off",
        "sandbox.write": options.write,
        "sandbox.using": options.using,
    }


def in_force(options: Sandbox) -> Means:
    return mechanisms.best(options.using) if options.on else Means("none", "sandbox.mode is off")


def server_git_is_open(office: Office) -> bool:
    """Only a server that this install has started has a git that distrusts a confined agent's worktree."""
    state = ServerHome.current().state()
    return not office.embedded or (state.pid is not None and not state.honours_fences)


def leaves_open(office: Office, means: Means) -> list[str]:
    way_out = "a way out through Paperclip's own git, for an agent that nests a repository on purpose"
    cure = "until `office server stop`" if office.embedded else "because office did not start this server"
    is_open = means.mechanism != "none" and server_git_is_open(office)
    return means.leaves_open + [f"{way_out}, {cure}"] * is_open


def set_value(office: Office, key: str, text: str, progress: Progress = quiet) -> None:
    word, options = text.strip().casefold(), office.sandbox
    if key == "sandbox.write":
        typed = [each.strip() for each in text.replace("\n", ",").split(",") if each.strip()]
        options = replace(options, write=_writable(office, typed))
    elif key == "sandbox.mode" and word in _MODES:
        options = replace(options, mode=_MODES[word])
    elif key == "sandbox.using" and word in ("auto", "landlock", ""):
        options = replace(options, using=word or "auto")
    else:
        choices = "on or off" if key == "sandbox.mode" else "auto or landlock"
        raise OfficeError("bad-config", f"{key} cannot be {start_of(text.strip(), 60)!r}.", f"Use {choices}.")
    if options.on and key != "sandbox.write":
        require_means(options, progress)
    office.store.put(Sandbox.KEY, options)


def allow(office: Office, more: list[str]) -> None:
    office.store.put(
        Sandbox.KEY, replace(office.sandbox, write=_writable(office, [*office.sandbox.write, *more]))
    )


def require_means(options: Sandbox, progress: Progress) -> Means:
    if options.using == "auto":
        mechanisms.install(progress)
    return required(options)


def why_never_writable(office: Office, path: Path) -> str | None:
    """Writing there would undo the sandbox."""
    path = Path(os.path.realpath(path))
    for name, place in (("your home", Path.home()), ("your checkout", office.folder)):
        if place.resolve().is_relative_to(path):
            return f"it holds {name}"
    own = (paths.data_dir(), paths.state_dir(), paths.config_dir(), paths.runtime_dir())
    guarded = [
        ("the repository's git folder", office.repo.common_dir),
        (".harness/", office.folder / ".harness"),
    ]
    for name, place in (*guarded, *(("office's own files", each) for each in own)):
        if path.is_relative_to(place.resolve()):
            return f"it is part of {name}"
    return "it is part of the system" if path.parts[1] in ("proc", "sys") or path == Path("/dev") else None


def _writable(office: Office, typed: list[str]) -> tuple[str, ...]:
    if len(typed) > _MOST_PATHS:
        raise OfficeError("bad-config", f"sandbox.write takes {_MOST_PATHS} paths.", "Name their parents.")
    found = [paths.typed_path(each) for each in typed]
    for path in found:
        cause = "it is not a full path" if not path.is_absolute() or "\0" in str(path) else None
        if cause := cause or why_never_writable(office, path):
            fix = "Name a folder of its own, such as ~/.cache-of-my-tool, and part several by commas."
            raise OfficeError(
                "bad-config", f"sandbox.write cannot have {start_of(str(path), 200)}: {cause}.", fix
            )
    return tuple(dict.fromkeys(map(os.path.normpath, found)))
