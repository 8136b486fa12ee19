"""A small virtualenv that has the packages of the user's own, and the source of a worktree.

A search path would not do: what a change deletes would still be found in the user's checkout. And what is
installed in a worktree goes here, so the user's environment never comes to point at a worktree.
"""

import json
import os
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from office.base.files import change_stamp
from office.base.locks import locked
from office.base.paths import folder_key
from office.workspace.redirect import Redirect
from office.workspace.virtualenvs import (
    interpreter_of,
    is_virtualenv,
    moved_script,
    read_script,
    startup_files,
)

_ANSWER_SECONDS = 30
_STAMP = "office-stand-in"
# How the .pth file of an old-style namespace package finds the folder that it is in.
_ITS_FOLDER = "sys._getframe(1).f_locals['sitedir']"
_QUESTION = """
import sys
sys.path[:] = filter(None, sys.path)
import json, site, sysconfig
user = bool(site.ENABLE_USER_SITE)
print(json.dumps([
    sys.executable,
    sys.prefix,
    "%d.%d.%d" % sys.version_info[:3],
    sysconfig.get_path("purelib", "posix_prefix", {"base": "."}),
    [site.getusersitepackages()] * user + site.getsitepackages(),
    [site.getuserbase() + "/bin"] * user + [sysconfig.get_path("scripts")],
]))
"""


@dataclass(frozen=True)
class Python:
    executable: Path
    prefix: Path
    version: str
    layout: Path  # Where a virtualenv of it has its packages.
    packages: tuple[Path, ...]
    scripts: tuple[Path, ...]

    def leads_back(self, redirect: Redirect) -> bool:
        return any(startup_files(folder, redirect) for folder in self.packages)


def ask_python(program: Path, folder: Path, shell: Mapping[str, str]) -> Python | None:
    """None when it does not run. A version manager's shim picks its interpreter by `folder`."""
    env = tuple((name, value) for name, value in shell.items() if name != "PYTHONPATH")
    if read_script(program):
        return _ask.__wrapped__(program, folder, env, None)
    return _ask(
        program, folder, env, (change_stamp(program), change_stamp(program.parents[1] / "pyvenv.cfg"))
    )


@lru_cache(maxsize=16)
def _ask(program: Path, folder: Path, env: tuple[tuple[str, str], ...], _stamp: object) -> Python | None:
    try:
        said = subprocess.run(
            [program, "-B", "-c", _QUESTION],
            cwd=folder,
            env=dict(env),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_ANSWER_SECONDS,
            check=True,
        )
        executable, prefix, version, layout, packages, scripts = json.loads(said.stdout.splitlines()[-1])
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        return None
    places = (tuple(map(Path, packages)), tuple(map(Path, scripts)))
    return Python(Path(executable), Path(prefix), version, Path(layout), *places)


def is_stand_in(path: Path) -> bool:
    return (path / _STAMP).is_file()


def stand_in(python: Python, redirect: Redirect, place: Path | None = None) -> Path:
    """Make it, or bring it up to date. By default it is kept in .git, and goes when the worktree does."""
    git_dir = redirect.checkout.git_dir
    place = place or git_dir / f"office-python-{folder_key(python.prefix)[:8]}"
    stamp = ascii((place, python, [change_stamp(path) for path in (*python.packages, *python.scripts)]))
    with locked(git_dir / "office-python.lock", f"preparing Python for {redirect.worktree}"):
        if read_script(place / _STAMP) != stamp.encode():
            _unlink_folders(place, python)
            _write(place / ".gitignore", b"*\n")
            _write(place / _STAMP, b"")
            _link_interpreter(python, place)
            _link_packages(python, place, redirect)
            _mirror_scripts(python, place)
            _write(place / _STAMP, stamp.encode())
    return place


def _unlink_folders(place: Path, python: Python) -> None:
    """A confined command may have left a link, through which office would write outside."""
    for name in (*reversed(python.layout.parents), python.layout, Path("bin")):
        if (place / name).is_symlink():
            (place / name).unlink()


def _link_interpreter(python: Python, place: Path) -> None:
    real = python.executable.resolve()
    own = re.search(rb"^home *=.*", read_script(python.prefix / "pyvenv.cfg") or b"", re.M)
    home = own[0] if own else b"home = " + os.fsencode(real.parent)
    rest = f"\ninclude-system-site-packages = false\nversion = {python.version}\n"
    _write(place / "pyvenv.cfg", home + rest.encode())
    for name in ("python", "python3", f"python{python.version.rpartition('.')[0]}"):
        _cleared(place / "bin" / name).symlink_to(real)


def _link_packages(python: Python, place: Path, redirect: Redirect) -> None:
    """Python reads no .pth file in a folder that a .pth file names, so only the redirected ones count."""
    own, theirs = place / python.layout, [folder for folder in python.packages if folder.is_dir()]
    for folder in reversed(theirs):
        for name, text in startup_files(folder, redirect, everything=True).items():
            _write(own / name, os.fsencode(text.replace(_ITS_FOLDER, ascii(str(folder)))))
    first = own / f"0-office-{folder_key(python.prefix)[:8]}.pth"  # The others may import from these folders.
    _write(first, b"".join(os.fsencode(folder) + b"\n" for folder in theirs))


def _mirror_scripts(python: Python, place: Path) -> None:
    whole, real = is_virtualenv(python.prefix), python.executable.resolve()
    for file in (file for folder in reversed(python.scripts) for file in folder.glob("*")):
        if re.fullmatch(r"python[\d.]*", file.name):
            continue
        script, mirror = read_script(file) or b"", place / "bin" / file.name
        interpreter = interpreter_of(script)
        if (interpreter and interpreter.resolve() == real) or (whole and file.name.startswith("activate")):
            _write(mirror, moved_script(script, python.prefix, place))
            mirror.chmod(file.stat().st_mode & 0o777)
        elif whole and file.is_file():
            _cleared(mirror).symlink_to(file)


def _write(path: Path, content: bytes) -> None:
    _cleared(path).write_bytes(content)


def _cleared(path: Path) -> Path:
    """Writing through an old link would change the user's own file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    return path
