"""bubblewrap and Landlock: which of them works here, and the words that start a command in it."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from office.base.enclosure import Mechanism, Rules, access_to
from office.base.errors import OfficeError
from office.base.processes import HOLDER_VARIABLE
from office.base.progress import Progress
from office.base.text import end_of, one_line
from office.runtime import programs
from office.runtime.missing import ensure_programs
from office.workspace.sandbox import landlock

NOT_INSTALLED = "bubblewrap is not installed"
_NAMESPACES = ("--unshare-user", "--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL")
# A shell finds the program, so that one which is missing is named as it is outside.
_START = ("--", "/bin/sh", "-c", 'exec "$@"', "sh")
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm")
_PROBE_SECONDS = 60
_working: set[str] = set()


@dataclass(frozen=True)
class Means:
    mechanism: Mechanism
    reason: str
    program: str = ""

    def prefix(self, rules: Rules, git_file: tuple[Path, Path] | None = None, tty: bool = False) -> list[str]:
        """`git_file` is a file, and the `.git` in whose place bubblewrap shows it."""
        if self.mechanism == "landlock":
            devices: Rules = {Path("/dev"): "hidden", **{Path("/dev", name): "write" for name in _DEVICES}}
            words = (word for path, access in (rules | devices).items() for word in (access, str(path)))
            return [sys.executable, "-I", "-S", landlock.__file__, *words, *_START]
        return [
            # Marked as a holder, it is ended last. Ended first, it would kill all inside without warning.
            *("/usr/bin/env", f"{HOLDER_VARIABLE}=confines", self.program, "--unsetenv", HOLDER_VARIABLE),
            *_NAMESPACES,
            *([] if tty else ["--new-session"]),
            *_mounts(rules),
            *(("--ro-bind", *map(str, git_file)) if git_file else ()),
            *_START,
        ]

    @property
    def leaves_open(self) -> list[str]:
        if self.mechanism == "none":
            return ["everything that you can do yourself"]
        found = ["the network, with the services on this machine", "reading all that is not hidden"]
        found.append("the package caches, which your own tools use too")
        if self.mechanism == "bubblewrap":
            return [*found, "abstract sockets, such as X11's"]
        found += ["the modes and times of your files", "the names of hidden files", "/dev/shm and terminals"]
        found.append("the worktree's .git file while a command runs, which your own git obeys")
        if landlock.abi() < landlock.SOCKETS_ABI:
            found.append("Unix sockets, so tmux can be reached, and through it everything")
        if landlock.abi() < landlock.SCOPED_ABI:
            found.append("signals to your processes")
        return found


def best(using: str = "auto") -> Means:
    if sys.platform != "linux":
        return Means("none", "bubblewrap and Landlock exist only on Linux")
    why_not = "sandbox.using is landlock"
    if using != "landlock":
        program = _bubblewrap()
        if not (why_not := _problem(program) if program else NOT_INSTALLED):
            return Means("bubblewrap", f"{program} works here", str(program))
    if (version := landlock.abi()) >= landlock.OLDEST_ABI:
        return Means("landlock", why_not)
    return Means("none", f"{why_not}, and Landlock {'is too old' if version else 'is not available'} here")


def install(progress: Progress) -> None:
    """Fetch bubblewrap where there is none. Landlock may do without it, so a failure is only said."""
    if sys.platform == "linux" and not _bubblewrap():
        try:
            ensure_programs("bwrap", progress=progress)
        except OfficeError as error:
            progress(f"warning: {error.message}")


def _bubblewrap() -> str | None:
    """The system's comes first: an AppArmor profile that allows namespaces goes by its path."""
    own = programs.folder("bwrap") / "bin/bwrap"
    system = shutil.which("bwrap", path=f"/usr/bin:{os.environ.get('PATH', '')}")
    return system or (str(own) if programs.unpacked("bwrap") else None)


def _problem(program: str) -> str:
    if program in _working:
        return ""
    command = [program, *_NAMESPACES, *_mounts({Path("/"): "read"}), *_START, "true"]
    try:
        done = subprocess.run(command, cwd="/", capture_output=True, timeout=_PROBE_SECONDS, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"bubblewrap does not start ({error})"
    if done.returncode:
        return f"bubblewrap cannot work here ({end_of(one_line(done.stderr.decode(errors='replace')), 200)})"
    _working.add(program)
    return ""


def _mounts(rules: Rules) -> Iterator[str]:
    hidden = []
    for path, access in sorted(_pinned(rules).items(), key=lambda rule: len(rule[0].parts)):
        name = str(path)
        if access in ("read", "write"):
            is_device = path.is_relative_to("/dev") and not path.is_relative_to("/dev/shm")
            if access == "read":
                kind = "--ro-bind"
            elif is_device:
                kind = "--dev-bind"
            else:
                kind = "--bind"
            yield from (f"{kind}-try", name, name)
        elif os.path.isdir(name):  # noqa: PTH112  Path.is_dir raises for what cannot be reached.
            yield from ("--tmpfs", name, *(_entries(path) if access == "settings" else ()))
            if access == "hidden":
                hidden.append(name)
        elif os.path.exists(name):  # noqa: PTH110
            yield from ("--dev-bind", os.devnull, name)
        if name == "/":
            yield from ("--dev", "/dev", "--proc", "/proc")
    for name in hidden:  # Last, because paths are bound inside. A write would otherwise seem to succeed.
        yield from ("--remount-ro", name)


def _pinned(rules: Rules) -> Rules:
    """What is guarded inside a writable folder could be renamed away with its parent. A mount cannot."""
    guarded = (path for path, access in rules.items() if access != "write" and os.path.lexists(path))
    parents = (parent for path in guarded for parent in path.parents)
    return rules | {parent: "write" for parent in parents if access_to(parent, rules) == "write"}


def _entries(folder: Path) -> Iterator[str]:
    """A folder of its own with the real entries in it: what is added there never reaches the real one."""
    for entry in (each for each in folder.iterdir() if each.suffix != ".lock"):
        with suppress(OSError):
            link = entry.readlink() if entry.is_symlink() else None
            yield from ("--symlink", str(link), str(entry)) if link else ("--ro-bind-try", *[str(entry)] * 2)
