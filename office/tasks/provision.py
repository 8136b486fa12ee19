"""Making a fresh worktree fit to work in: submodules, ignored files, the set-up step and a port."""

import hashlib
import os
import re
import shutil
import socket
import threading
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

from office.base import formats
from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.processes import run_streaming
from office.base.progress import Progress, quiet
from office.context import Office
from office.git import submodules, worktrees
from office.git.repo import Repo, without_git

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
_DEPENDENCY_FILES = ("package.json", "pyproject.toml", *(name for kind in _SETUP_STEPS for name in kind))
_LOCAL_SETTINGS = (".env", ".env.*", "*.env", ".envrc", ".npmrc", "*.local", "*.local.*", "local_settings.py")
_PORTS = range(20000, 30000)  # Below the ports that Linux hands out by itself.
_STATE_FILE = "office.json"


class Provisioned(formats.Versioned, kw_only=True):
    """Kept in the worktree's own folder inside .git, so it goes when the worktree does."""

    port: int
    setup_stamp: str = ""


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


def provision(
    office: Office,
    worktree: Path,
    progress: Progress = quiet,
    *,
    on_output: Progress = quiet,
    cancel: threading.Event | None = None,
    marks: dict[str, str] | None = None,
    also_from: Sequence[Path] = (),
) -> dict[str, str]:
    """Prepare a worktree and return the variables to add for what runs in it. Cheap when repeated.

    `marks` go into the environment of all that it starts. Submodules may come from `also_from` too.
    """
    checkout = Repo(worktree, marks)
    with locked(checkout.git_dir / "office-setup.lock", f"setting up {worktree}", on_wait=progress):
        state = _state(checkout)
        submodules.populate(checkout, [*also_from, office.folder])
        for pattern in office.config.gate.copy:
            _copy_ignored(office.folder, checkout, pattern, progress)
        command = office.config.gate.setup.strip()
        if command and (stamp := _setup_stamp(command, worktree)) != state.setup_stamp:
            progress(f"setting up: {command}")
            env = worktree_environment(worktree) | checkout.env
            _run_setup(command, worktree, env, office.config.gate.timeout_seconds, on_output, cancel)
            formats.save(checkout.git_dir / _STATE_FILE, Provisioned(port=state.port, setup_stamp=stamp))
    return _variables(worktree, state)


def worktree_environment(worktree: Path) -> dict[str, str]:
    """The whole environment for a command in a worktree: the user's, without tokens, with its port."""
    return without_git() | _variables(worktree, _state(Repo(worktree)))


def _variables(worktree: Path, state: Provisioned) -> dict[str, str]:
    return {"OFFICE_PORT": str(state.port), "OFFICE_WORKTREE": str(worktree)}


def _state(checkout: Repo) -> Provisioned:
    own = checkout.git_dir / _STATE_FILE
    if state := formats.load(own, Provisioned):
        return state
    with locked(checkout.common_dir / "office-ports.lock", "choosing a port"):
        if state := formats.load(own, Provisioned):
            return state
        others = checkout.common_dir.glob(f"worktrees/*/{_STATE_FILE}")
        taken = {other.port for path in others if (other := formats.load(path, Provisioned))}
        # Starting from the path's digest keeps the worktrees of different projects apart too.
        start = int.from_bytes(hashlib.sha256(os.fsencode(checkout.path)).digest()) % len(_PORTS)
        candidates = (*_PORTS[start:], *_PORTS[:start])
        state = Provisioned(port=next(port for port in candidates if port not in taken and _is_free(port)))
        formats.save(own, state)
        return state


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True


def named_for_copying(folder: Path, pattern: str) -> list[Path]:
    """What one entry of `gate.copy` stands for in the adopted folder."""
    wanted = Path(pattern)
    bad_part = any(part in ("..", ".git") or ("**" in part and part != "**") for part in wanted.parts)
    if wanted.is_absolute() or not wanted.parts or bad_part:
        raise OfficeError(
            "bad-config",
            f"gate.copy names {pattern!r}, which is not a path inside the project or a glob like **/.env.",
            "Correct it in .harness/harness.toml.",
        )
    return [folder / wanted] if os.path.lexists(folder / wanted) else sorted(folder.glob(pattern))


def _copy_ignored(folder: Path, checkout: Repo, pattern: str, progress: Progress) -> None:
    for source in named_for_copying(folder, pattern):
        name = source.relative_to(folder)
        target = checkout.path / name
        inside = target.parent.resolve().is_relative_to(checkout.path.resolve())
        # What git does not ignore there would stand in for a file that the change lacks, or be committed.
        if not os.path.lexists(target) and inside and _is_ignored(checkout, name, source.is_dir()):
            progress(f"copying {name}")
            _copy(source, target, folder, checkout.path)


def _is_ignored(checkout: Repo, name: Path, is_folder: bool) -> bool:
    for inner in name.parents[:-1]:  # git answers for a submodule's files only inside it.
        if (checkout.path / inner / ".git").exists():
            return _is_ignored(Repo(checkout.path / inner), name.relative_to(inner), is_folder)
    asked = os.fsencode(f"./{name}/" if is_folder else f"./{name}") + b"\0"
    return checkout.call("check-ignore", "-z", "--stdin", stdin=asked, ok=(0, 1, 128)).status == 0


def _copy(source: Path, target: Path, folder: Path, worktree: Path) -> None:
    """Copy under another name first, so that an interrupted copy is never taken for a whole one."""
    partial = Repo(worktree).git_dir / "office-copy"
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    if source.is_dir():
        shutil.copytree(source, partial / "copy", symlinks=True)
        _repoint_virtualenv(partial / "copy", folder, worktree)
    else:
        shutil.copy2(source, partial / "copy", follow_symlinks=source.exists())
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(partial / "copy", target)


def _repoint_virtualenv(copy: Path, folder: Path, worktree: Path) -> None:
    """A copied virtualenv would go on importing the user's checkout, and so check the wrong code."""
    if not (copy / "pyvenv.cfg").is_file():
        return
    packages = "lib/*/site-packages"
    own = re.compile(re.escape(os.fsencode(folder)) + rb"(?![\w.-])")  # Not /code/app-common.
    for pattern in ("bin/*", f"{packages}/*.pth", f"{packages}/*.egg-link", f"{packages}/_*editable*.py"):
        for file in copy.glob(pattern):
            if file.is_file() and not file.is_symlink() and b"\0" not in (content := file.read_bytes()):
                file.write_bytes(own.sub(lambda _: os.fsencode(worktree), content))


def _setup_stamp(command: str, worktree: Path) -> str:
    digest = hashlib.sha256(command.encode())
    for name in _DEPENDENCY_FILES:
        if (worktree / name).is_file():
            digest.update((worktree / name).read_bytes())
    return digest.hexdigest()


def _run_setup(
    command: str,
    worktree: Path,
    env: dict[str, str],
    timeout: float,
    on_output: Progress,
    cancel: threading.Event | None,
) -> None:
    last = ""

    def keep(text: str) -> None:
        nonlocal last
        last = (last + text)[-2000:]
        on_output(text)

    ending = run_streaming(
        ["sh", "-c", command], cwd=worktree, env=env, on_output=keep, timeout=timeout, cancel=cancel
    )
    if ending.how == "cancelled":
        raise OfficeError("cancelled", "The set-up step was cancelled.", "Start it again when you are ready.")
    if not ending.ok:
        how = (
            f"ran past its limit of {timeout:g} s" if ending.how == "timed-out" else f"exited {ending.status}"
        )
        raise OfficeError(
            "setup-failed",
            f"The set-up step ({command}) {how}.\n{last}".strip(),
            "Mend it, or change it with: office config set gate.setup COMMAND",
            how=ending.how,
        )
