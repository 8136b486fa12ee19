"""Programs on PATH that are the project's own, as `npm link` and `pipx install --editable` leave them."""

import os
import shlex
import shutil
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from office.base.files import change_stamp, write_atomic
from office.workspace.redirect import Redirect
from office.workspace.stand_in import ask_python, stand_in
from office.workspace.virtualenvs import is_virtualenv, read_script, startup_files

_FOLDER = "office-programs"


def with_linked_programs(path: list[str], redirect: Redirect, shell: Mapping[str, str]) -> list[str]:
    """PATH, behind a folder that starts the worktree's version of each such program."""
    path = [entry for entry in path if Path(entry).name != _FOLDER]  # That of another worktree.
    own, moved = redirect.checkout.git_dir / _FOLDER, dict[str, Path]()
    for entry in (Path(entry) for entry in path if entry.startswith("/")):
        for home, links in _links_in(entry, change_stamp(entry)).items():
            if (place := _in_worktree(home, redirect, shell)) is not None:
                first = (
                    name for name in links if shutil.which(name, path=":".join(path)) == str(entry / name)
                )
                moved |= {name: place / links[name] for name in first}
    for name, program in moved.items():
        # A link would not do: where the change has removed the program, the shell would find the user's.
        script = os.fsencode(f'#!/bin/sh\nexec {shlex.quote(str(program))} "$@"\n')
        if read_script(own / name) != script:
            write_atomic(own / name, script, 0o700)
    return [str(own), *path] if moved else path


def _in_worktree(home: Path, redirect: Redirect, shell: Mapping[str, str]) -> Path | None:
    if not is_virtualenv(home.parent):
        return redirect.counterpart(home)
    if (place := redirect.counterpart(home)) and place.exists():
        return place
    if not any(startup_files(packages, redirect) for packages in home.parent.glob("lib/*/site-packages")):
        return None
    python = ask_python(home / "python", redirect.folder, shell)
    return stand_in(python, redirect) / "bin" if python else None


@lru_cache(maxsize=64)
def _links_in(folder: Path, _stamp: object) -> dict[Path, dict[str, str]]:
    """For each folder that links lead to, their names and the names of their targets."""
    found: dict[Path, dict[str, str]] = {}
    try:
        links = [entry for entry in os.scandir(folder) if entry.is_symlink()]
    except OSError:
        return {}
    for link in links:
        home, name = os.path.split(os.path.realpath(link))
        found.setdefault(Path(home), {})[link.name] = name
    return found
