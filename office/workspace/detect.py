"""What a project's files say about its dependencies."""

from fnmatch import fnmatch
from pathlib import Path

from office.git import worktrees
from office.git.repo import Repo

# For each kind of project, the first file that exists decides. No command may alter a tracked file.
_VENV = "python3 -m venv .venv && .venv/bin/pip install -q"
_SETUP_STEPS = (
    {
        "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
        "yarn.lock": "yarn install --frozen-lockfile",
        "bun.lock": "bun install --frozen-lockfile",
        "bun.lockb": "bun install --frozen-lockfile",
        "package-lock.json": "npm ci",
    },
    {
        "uv.lock": "uv sync --frozen",
        "poetry.lock": "poetry install --no-interaction",
        "Pipfile.lock": "pipenv sync --dev",
        "requirements-dev.txt": f"{_VENV} -r requirements-dev.txt",
        "requirements.txt": f"{_VENV} -r requirements.txt",
    },
    {"Gemfile.lock": "bundle install"},
    {"composer.lock": "composer install --no-interaction"},
    {"mix.lock": "mix deps.get"},
)
DEPENDENCY_FILES = ("package.json", "pyproject.toml", *(name for kind in _SETUP_STEPS for name in kind))
_LOCAL_SETTINGS = (".env", ".env.*", "*.env", ".envrc", ".npmrc", "*.local", "*.local.*", "local_settings.py")


def detect_setup(folder: Path) -> str:
    """The command that installs the project's dependencies, or "" when it shows none."""
    steps = [
        step
        for kind in _SETUP_STEPS
        if (step := next((command for name, command in kind.items() if (folder / name).is_file()), None))
    ]
    return " && ".join(steps)


def ignored_to_offer(folder: Path) -> list[str]:
    """Ignored files that a worktree probably needs and that the set-up step does not make."""
    wanted = list(_LOCAL_SETTINGS)
    for kind, names in zip(_SETUP_STEPS, (["node_modules"], [".venv", "venv"]), strict=False):
        if not any((folder / name).is_file() for name in kind):
            wanted += names
    return [
        path
        for path in worktrees.ignored(Repo(folder))
        if any(fnmatch(Path(path).name, pattern) for pattern in wanted)
    ]
