"""The pinned programs: where each one is, and how to run it."""

import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from office.base import paths
from office.base.errors import OfficeError

INSTALLED_MARK = ".installed"
NOT_OFFERED_MARK = ".not-offered"


class Pin(NamedTuple):
    title: str
    version: str
    entry: str
    # Optional packages that it cannot do without. The others are left out: they are most of the download.
    native: tuple[str, ...] = ()
    without_it: str = ""  # What happens where there is no build of it. Empty: it is needed.


PINS = {
    "paperclip": Pin(
        "Paperclip",
        "2026.916.1",
        "paperclipai/dist/index.js",
        ("@embedded-postgres/{platform}", "@img/sharp-{platform}", "@img/sharp-libvips-{platform}"),
    ),
    "pi": Pin("Pi", "1.10.0", "@earendil-works/pi-coding-agent/dist/bundle/cli.js"),
    # The binary itself, because ocr's own starter looks for updates and installs them.
    "ocr": Pin(
        "ocr",
        "1.12.4",
        "@alibaba-group/ocr-{platform}/bin/opencodereview",
        ("@alibaba-group/ocr-{platform}",),
        "the reviewer role reads changes",
    ),
}
FOR_EVERY_OFFICE = ("pi", "ocr", "tmux")  # Also with a server of the user's own.


def installed(name: str) -> bool:
    if name == "tmux" and shutil.which("tmux"):
        return True
    if name == "pi" and not _has_pi_starter():
        return False
    return unpacked(name) and (name not in PINS or _is_native(name) or unpacked("node"))


def not_offered(name: str) -> bool:
    """The registry had no build of it for this machine, and office can do without it."""
    return (folder(name) / NOT_OFFERED_MARK).exists()


def unpacked(name: str) -> bool:
    """Whether the program's own files are all there, whatever else it may lack."""
    entry = _entry(name) if name in PINS else folder(name) / "bin" / name
    return (folder(name) / INSTALLED_MARK).exists() and entry.exists()


def pi_starter() -> tuple[Path, str]:
    """The path and text of the one-word command for Pi. The path stays the same from version to version."""
    root = paths.runtime_dir()
    node, entry = (f'"${{0%/*}}/../{path.relative_to(root)}"' for path in (node_path(), _entry("pi")))
    return paths.in_runtime("bin") / "pi", f'#!/bin/sh\nexec {node} {entry} "$@"\n'


def command(name: str) -> list[str]:
    """The first words of the command line that runs a pinned program."""
    _require(name)
    return [str(_entry(name))] if _is_native(name) else [str(node_path()), str(_entry(name))]


def node_path() -> Path:
    return folder("node") / "bin/node"


def folder(name: str) -> Path:
    return paths.in_runtime(f"{name}-{PINS[name].version}" if name in PINS else name)


def modules(name: str) -> Path:
    return folder(name) / "node_modules"


def title(name: str) -> str:
    if name in PINS:
        return f"{PINS[name].title} {PINS[name].version}"
    return {"node": "Node 24", "bwrap": "bubblewrap"}.get(name, name)


def platform() -> str:
    """This machine, as the names of npm's native packages spell it."""
    machine = os.uname().machine
    processor = {"x86_64": "x64", "aarch64": "arm64", "arm64": "arm64"}.get(machine)
    if sys.platform not in ("linux", "darwin") or not processor:
        raise OfficeError(
            "unsupported",
            f"The programs that office installs are not built for {sys.platform} on {machine}.",
            "Use Linux or macOS on x86-64 or 64-bit Arm.",
        )
    return f"{sys.platform}-{processor}"


def _entry(name: str) -> Path:
    return modules(name) / PINS[name].entry.format(platform=platform())


def _has_pi_starter() -> bool:
    path, text = pi_starter()
    return path.exists() and path.read_text() == text


def _is_native(name: str) -> bool:
    return not PINS[name].entry.endswith(".js")


def _require(name: str) -> None:
    if not installed(name):
        raise OfficeError(
            "not-installed",
            f"{title(name)} is not installed in {paths.runtime_dir()}.",
            "Run `office repair --fix`.",
        )
