"""What a project's files say about its dependencies. No command that is detected alters a tracked file."""

import json
import os
import shlex
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from office.git import index, worktrees
from office.git.repo import Repo
from office.workspace.detect_python import is_python_project, python_setup, text_of

VIRTUALENVS = (".venv", "venv")
_NODE_SETUP = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "bun.lockb": "bun install --frozen-lockfile",
    "package-lock.json": "npm ci",
    "pnpm-workspace.yaml": "pnpm install --no-lockfile",
}
_OTHER_SETUP = {
    "Gemfile.lock": "bundle install",
    "composer.lock": "composer install --no-interaction",
    "mix.lock": "mix deps.get",
}
DEPENDENCY_FILES = (
    *("package.json", "pyproject.toml", "setup.py", "setup.cfg", "uv.lock", "poetry.lock", "Pipfile.lock"),
    *("*requirements*.txt", "requirements/*.txt", *_NODE_SETUP, *_OTHER_SETUP),
)
_MANIFESTS = ("Cargo.toml", "go.mod", "pom.xml", "gradlew", "mix.exs", "Gemfile", "composer.json")
_NOT_THE_PRODUCT = (
    ".*",
    "doc*",
    "example*",
    "sample*",
    "test*",
    "bench*",
    "vendor",
    "third*",
    "node_modules",
)
_LOCAL_SETTINGS = (".env", ".env.*", "*.env", ".envrc", ".npmrc", "*.local", "*.local.*", "local_settings.py")


def parts_of(folder: Path) -> list[Path]:
    """The folder, and if it is no project itself, the projects one folder down."""
    if _is_project(folder):
        return [folder]
    found = [
        part
        for part in sorted(folder.glob("*/"))
        if not any(fnmatch(part.name, pattern) for pattern in _NOT_THE_PRODUCT)
        and os.access(part, os.R_OK | os.X_OK)
        and not part.is_symlink()
        and not (part / ".git").exists()
        and _is_project(part)
    ]
    if found and (folder / ".git").exists():  # No worktree has what git does not track.
        found = [part for part in found if index.is_tracked(Repo(folder), part.name)]
    return [folder, *found]


def inside(part: Path, folder: Path, command: str) -> str:
    name = f"./{part.name}" if part.name.startswith("-") else part.name
    return command if part == folder else f"(cd {shlex.quote(name)} && {command})"


def detect_setup(folder: Path) -> str:
    """The command that installs the project's dependencies, or "" when it shows none."""
    found = []
    for part in parts_of(folder):
        others = (command for name, command in _OTHER_SETUP.items() if (part / name).is_file())
        if steps := list(filter(None, (_node_setup(part), python_setup(part), *others))):
            found.append(inside(part, folder, " && ".join(steps)))
    return " && ".join(found)


def ignored_to_offer(folder: Path) -> list[str]:
    """Ignored files that a worktree probably needs and that the set-up step does not make."""
    parts, wanted = parts_of(folder), list(_LOCAL_SETTINGS)
    wanted += [] if any(map(_node_setup, parts)) else ["node_modules"]
    wanted += [] if any(map(python_setup, parts)) else VIRTUALENVS
    return [
        path
        for path in worktrees.ignored(Repo(folder))
        if any(fnmatch(Path(path).name, pattern) for pattern in wanted)
    ]


def node_test_script(folder: Path) -> str:
    scripts = _package(folder).get("scripts")
    script = str(scripts.get("test") or "").strip() if isinstance(scripts, dict) else ""
    return "" if "no test specified" in script else script  # What `npm init` writes.


def node_workspaces(folder: Path) -> bool:
    return bool(_package(folder).get("workspaces")) or (folder / "pnpm-workspace.yaml").is_file()


def _is_project(folder: Path) -> bool:
    """A package.json or pyproject.toml that only configures tools makes none."""
    by_manifest = any((folder / name).is_file() for name in _MANIFESTS)
    return (
        by_manifest or bool(node_test_script(folder)) or node_workspaces(folder) or is_python_project(folder)
    )


def _node_setup(folder: Path) -> str | None:
    if locked := next((step for name, step in _NODE_SETUP.items() if (folder / name).is_file()), None):
        return locked
    needs = any(map(_package(folder).get, ("dependencies", "devDependencies", "workspaces")))
    return "npm install --no-package-lock" if needs else None


def _package(folder: Path) -> dict[str, Any]:
    try:
        found = json.loads(text_of(folder / "package.json"))
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}
