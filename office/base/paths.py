"""Where office keeps its own files."""

import os
import sys
from pathlib import Path
from typing import Literal

APP = "paperclip-office"
_LONGEST_TEMPORARY = 30  # A socket's whole path may have about 100 bytes, and test tools nest folders.

# What a process needs in order to find the same folders as the one that started it.
LOCATION_VARIABLES = (
    "HOME",
    "OFFICE_HOME",
    "OFFICE_RUNTIME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_CACHE_HOME",
)


def data_dir() -> Path:
    """What must not be lost: the embedded server, records, worktrees, tokens."""
    return _home_part("data")


def state_dir() -> Path:
    """What panes share and can do without: the chosen task, drafts, logs."""
    return _home_part("state")


def office_state_dir(folder: Path) -> Path:
    return state_dir() / "offices" / folder_key(folder)


def keeper_dir(office_state: Path) -> Path:
    return office_state / "keeper"


def folder_key(folder: Path) -> str:
    import hashlib  # It loads OpenSSL, which `office attach` can do without.

    return hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]


def typed_path(typed: str | Path) -> Path:
    """`~` is expanded. `~name` of no user stays as it is, where pathlib would raise."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111


def config_dir() -> Path:
    return _home_part("config")


def runtime_dir() -> Path:
    """The pinned programs. Several homes can share one."""
    return _from_variable("OFFICE_RUNTIME") or _standard("cache") / "runtime"


def in_runtime(name: str) -> Path:
    """OFFICE_RUNTIME may name a folder that holds other things, so office's own names have a prefix."""
    return runtime_dir() / f"office-{name}"


def short_temporary_parent() -> str:
    """TMPDIR, unless a folder in it could not hold a Unix socket."""
    own = os.environ.get("TMPDIR", "")
    fits = own.startswith("/") and len(os.fsencode(own)) <= _LONGEST_TEMPORARY and os.access(own, os.W_OK)
    return own if fits else "/tmp"


def private_dir(path: Path) -> Path:
    """Create a folder, and each missing parent, that only this user can enter."""
    if not path.is_dir():
        private_dir(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def _home_part(kind: Literal["data", "state", "config"]) -> Path:
    home = _from_variable("OFFICE_HOME")
    return home / kind if home else _standard(kind)


def _from_variable(name: str) -> Path | None:
    value = os.environ.get(name, "").strip()
    return typed_path(value).absolute() if value else None


def _standard(kind: str) -> Path:
    import platformdirs.macos
    import platformdirs.unix

    # On macOS too, where the usual folder has a space in its name, which many build tools cannot bear.
    folders: platformdirs.PlatformDirsABC = platformdirs.unix.Unix(APP)
    if sys.platform == "darwin" and (earlier := platformdirs.macos.MacOS(APP)).user_data_path.is_dir():
        folders = earlier  # Worktrees and agents know that place by its path.
    return Path(getattr(folders, f"user_{kind}_dir"))
