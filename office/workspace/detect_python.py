"""How a Python project installs what its tests need."""

import re
import shutil
import tomllib
from collections.abc import Container
from pathlib import Path
from typing import Any

from office.base.environment import shell_environment
from office.base.errors import OfficeError
from office.base.files import read_typed_text

_PIP = ".venv/bin/pip install -q"
_FOR_TESTS = ("test", "tests", "testing", "dev", "development", "local")  # The smallest set first.
_FILES_FOR_TESTS = tuple(
    shape.format(name)
    for name in _FOR_TESTS
    for shape in ("requirements/{}.txt", "requirements-{}.txt", "requirements_{}.txt", "{}-requirements.txt")
)
_FILES_TO_RUN = ("requirements.txt", *(f"requirements/{name}.txt" for name in ("base", "common", "main")))
_TESTS = ("pytest.ini", "conftest.py", "test_*.py", "test*/**/test_*.py", "test*/**/*_test.py")
_LOCKS = {"uv.lock": "uv", "poetry.lock": "poetry", "Pipfile.lock": "pipenv"}


def text_of(path: Path) -> str:
    try:
        return read_typed_text(path)
    except OfficeError:  # A file that cannot be read shows nothing.
        return ""


def is_python_project(folder: Path) -> bool:
    by_file = any((folder / name).is_file() for name in (*_LOCKS, *_FILES_TO_RUN, *_FILES_FOR_TESTS))
    return by_file or _is_installable(folder) or "poetry" in _table(folder, "tool")


def uses_pytest(folder: Path) -> bool:
    settings = "\n".join(text_of(folder / name) for name in ("pyproject.toml", "setup.cfg", "tox.ini"))
    configured = re.search(r"^\[(tool[.:])?pytest", settings, re.M)
    return bool(configured) or any(next(folder.glob(pattern), None) for pattern in _TESTS)


def python_manager(folder: Path) -> str | None:
    """None also where the user has no such program, and works in a virtualenv that they have activated."""
    manager, shell = _named_manager(folder), shell_environment()
    if manager and shell.get("VIRTUAL_ENV") and not shutil.which(manager, path=shell.get("PATH")):
        return None
    return manager


def _named_manager(folder: Path) -> str | None:
    by_lock = next((manager for name, manager in _LOCKS.items() if (folder / name).is_file()), None)
    return by_lock or (
        "poetry" if _table(folder, "tool", "poetry").keys() & {"group", "dependencies"} else None
    )


def python_setup(folder: Path) -> str | None:
    extra, group = _for_tests(_extras(folder)), _for_tests(_table(folder, "dependency-groups"))
    match python_manager(folder):
        case "uv":
            flags = (f" --extra {extra}" if extra else "") + (
                f" --group {group}" if group not in (None, "dev") else ""
            )
            return f"uv sync --frozen{flags}"
        case "poetry":
            group = _for_tests(_table(folder, "tool", "poetry", "group")) or group
            optional = _table(folder, "tool", "poetry", "group", group or "").get("optional") is True
            return (
                "poetry install --no-interaction"
                + (f" --extras {extra}" if extra else "")
                + (f" --with {group}" if optional else "")
            )
        case "pipenv":
            return "pipenv sync --dev"
    # pip would not install what the lock file pins, so the activated virtualenv serves.
    return None if _named_manager(folder) else _with_pip(folder, extra, group)


def _with_pip(folder: Path, extra: str | None, group: str | None) -> str | None:
    files = [
        found
        for names in (_FILES_TO_RUN, _FILES_FOR_TESTS)
        if (found := next((name for name in names if (folder / name).is_file()), None))
    ]
    # Apart, because a file with hashes takes nothing else beside it.
    steps = [" ".join(f"-r {name}" for name in files)] if files else []
    if group:
        steps += ["'pip>=25.1'", f"--group {group}"]
    if (steps or extra) and _is_installable(folder):
        steps.append(f"-e '.[{extra}]'" if extra else "-e .")
    if not steps:
        return None
    named = "\n".join(text_of(folder / name) for name in files) + repr(_extras(folder).get(extra or ""))
    named += repr(_table(folder, "dependency-groups")) if group else ""
    if uses_pytest(folder) and "pytest" not in named:
        steps.append("pytest")
    return " && ".join(["python3 -m venv .venv", *(f"{_PIP} {step}" for step in steps)])


def _is_installable(folder: Path) -> bool:
    """An application lists dependencies under [project] too, and often cannot be built."""
    settings = _table(folder)
    with_source = "project" in settings and (folder / "src").is_dir()
    return "build-system" in settings or with_source or (folder / "setup.py").is_file()


def _extras(folder: Path) -> dict[str, Any]:
    declared = _table(folder, "project", "optional-dependencies") or _table(
        folder, "tool", "poetry", "extras"
    )
    older = "".join(
        text_of(folder / name).partition("extras_require")[2] for name in ("setup.cfg", "setup.py")
    )
    return declared or dict.fromkeys(
        re.findall(r"""(?:^|["'])(\w+)(?:["']\s*:\s*[\[(\w]|\s*=)""", older, re.M), older
    )


def _for_tests(names: Container[str]) -> str | None:
    return next((name for name in _FOR_TESTS if name in names), None)


def _table(folder: Path, *keys: str) -> dict[str, Any]:
    try:
        found: Any = tomllib.loads(text_of(folder / "pyproject.toml"))
    except (ValueError, RecursionError):
        return {}
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    return found if isinstance(found, dict) else {}
