"""The environment of whatever runs in a worktree: the user's own, led away from their checkout."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from office.base.environment import NETWORK_VARIABLES
from office.base.paths import LOCATION_VARIABLES
from office.git import index
from office.git.index import is_ignored
from office.git.repo import Repo, without_git
from office.workspace.detect import VIRTUALENVS, parts_of
from office.workspace.full_paths import FullPaths
from office.workspace.linked_programs import with_linked_programs
from office.workspace.ports import state_of
from office.workspace.redirect import Redirect
from office.workspace.stand_in import Python, ask_python, is_stand_in, stand_in
from office.workspace.virtualenvs import is_virtualenv

_SEARCH_PATH = re.compile(r"(|PYTHON|MYPY|NODE_|CLASS|C|GEM_|LUA_C?|\w*(LIBRARY|INCLUDE|CONFIG)_)PATH|\w+LIB")
_ACTIVATED = ("VIRTUAL_ENV", "CONDA_PREFIX")
_LEFT_ALONE = (*LOCATION_VARIABLES, *NETWORK_VARIABLES, *_ACTIVATED, "PWD", "OLDPWD", "TMPDIR", "TMUX", "_")
# These would otherwise leave a virtualenv in the user's cache for every worktree and every check.
_IN_PROJECT = {"poetry.lock": "POETRY_VIRTUALENVS_IN_PROJECT", "Pipfile.lock": "PIPENV_VENV_IN_PROJECT"}


def worktree_environment(folder: Path, worktree: Path) -> dict[str, str]:
    """The whole environment for a command in a worktree of `folder`. It has no tokens."""
    return without_git() | variables(folder, worktree)


def variables(folder: Path, worktree: Path) -> dict[str, str]:
    """Only those that differ from the user's."""
    checkout, shell = Repo(worktree), without_git()
    redirect = Redirect(folder, checkout)
    found = {name: _redirected(name, value, redirect) for name, value in shell.items()}
    path = found.get("PATH", os.defpath).split(":")
    if has_python(Repo(folder)) or has_python(checkout):
        path, activated = _with_python(path, redirect, shell)
        found |= activated
    found["PATH"] = ":".join(with_linked_programs(path, redirect, shell))
    for lock, switch in _IN_PROJECT.items():
        if any((part / lock).is_file() for part in parts_of(worktree)):
            found[switch] = "true"
    if shell.get("CARGO_TARGET_DIR", "").startswith(
        "/"
    ):  # Cargo would take another checkout's build for this one's.
        found["CARGO_TARGET_DIR"] = str(checkout.git_dir / "office-cargo-target")
    changed = {name: value for name, value in found.items() if value != shell.get(name)}
    return changed | {"OFFICE_PORT": str(state_of(checkout).port), "OFFICE_WORKTREE": str(worktree)}


def has_python(checkout: Repo) -> bool:
    return bool(index.tracked(checkout, "*.py"))


def stand_in_for_virtualenvs(folder: Path, checkout: Repo) -> None:
    """Where the user has a virtualenv in their folder, the worktree gets one, for `.venv/bin/pytest`."""
    shell, redirect = without_git(), Redirect(folder, checkout)
    active = shutil.which("python3", path=shell.get("PATH"))
    if active and is_virtualenv(prefix := Path(active).parents[1]) and redirect.inner(prefix) is None:
        return  # They work in another.
    for source in (part / name for part in parts_of(folder) for name in VIRTUALENVS):
        place = checkout.path / source.relative_to(folder)
        free = is_stand_in(place) or not os.path.lexists(place)
        inside = place.parent.is_dir() and place.resolve().is_relative_to(checkout.path.resolve())
        if (
            is_virtualenv(source)
            and free
            and inside
            and (python := ask_python(source / "bin/python", folder, shell))
        ):
            stand_in(python, redirect, place)


def _redirected(name: str, value: str, redirect: Redirect) -> str:
    if name in _LEFT_ALONE or name.startswith("OFFICE_") or "/" not in value:
        return value

    def moved(entry: str) -> str:
        if (inner := redirect.inner(entry)) is None:
            return entry
        # The slashes of a URL such as sqlite:////path stay as many.
        place = "/" * (len(entry) - len(entry.lstrip("/")) - 1) + str(redirect.worktree / inner)
        if os.path.lexists(place):
            return place
        if _is_installed(Path(entry)):
            return entry
        # Code that the worktree lacks must not be found. A file of settings or a database may.
        kept = not _SEARCH_PATH.fullmatch(name) and is_ignored(redirect.checkout, inner, Path(entry).is_dir())
        return entry if kept else place

    value = ":".join(map(moved, value.split(":")))
    has_options = value.startswith("-") or " " in value or "=" in value  # As NODE_OPTIONS and CFLAGS do.
    return FullPaths(redirect).redirected(value) if has_options else value


def _is_installed(path: Path) -> bool:
    return any(is_virtualenv(each) or (each / "conda-meta").is_dir() for each in (path, *path.parents))


def _with_python(
    path: list[str], redirect: Redirect, shell: Mapping[str, str]
) -> tuple[list[str], dict[str, str]]:
    """PATH with a stand-in before each Python that needs one, and the variables that activate the first."""
    path, activated = list(path), dict[str, str]()
    for entry, python in _pythons(redirect.folder, shell):
        active = any(
            os.path.realpath(shell.get(name) or "/-") == str(python.prefix.resolve()) for name in _ACTIVATED
        )
        shared = (active and is_virtualenv(python.prefix)) or redirect.inner(python.prefix) is not None
        if python.prefix.resolve().is_relative_to(redirect.worktree.resolve()):
            continue
        if shared or python.leads_back(redirect):
            place, theirs = stand_in(python, redirect), {entry, *map(str, python.scripts)}
            copied = redirect.counterpart(entry)
            at = next((at for at, each in enumerate(path) if each in theirs), None)
            if at is None and str(copied) in path:
                at = path.index(str(copied)) + 1
            if at is not None:
                path.insert(at, str(place / "bin"))
            if active:
                own = redirect.counterpart(python.prefix)
                activated.setdefault("VIRTUAL_ENV", str(own if own and is_virtualenv(own) else place))
    if own := next(
        (redirect.worktree / name for name in VIRTUALENVS if is_virtualenv(redirect.worktree / name)), None
    ):
        return [str(own / "bin"), *(each for each in path if each != str(own / "bin"))], {
            "VIRTUAL_ENV": str(own)
        }
    return path, activated


def _pythons(folder: Path, shell: Mapping[str, str]) -> Iterator[tuple[str, Python]]:
    """Those that the user's shell would start, each with the folder in which it is found."""
    programs = [shutil.which(name, path=shell.get("PATH")) for name in ("python3", "python")]
    programs += [f"{prefix}/bin/python" for name in _ACTIVATED if (prefix := shell.get(name))]
    found = {Path(program).parent: Path(program) for program in programs if program and program[0] == "/"}
    for entry, program in found.items():
        if python := ask_python(program, folder, shell):
            yield str(entry), python
