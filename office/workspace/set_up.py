"""Running the project's set-up step."""

import hashlib
import threading
from pathlib import Path

from office.base.enclosure import Enclosure
from office.base.errors import OfficeError
from office.base.files import write_atomic
from office.base.processes import run_streaming
from office.base.progress import Progress
from office.base.text import end_of, unseen_in_command
from office.git import index
from office.git.repo import Repo
from office.workspace.detect import DEPENDENCY_FILES, VIRTUALENVS


def setup_stamp(command: str, checkout: Repo) -> str:
    digest, patterns = hashlib.sha256(command.encode()), (f":(glob)**/{name}" for name in DEPENDENCY_FILES)
    for name in index.tracked(checkout, *patterns):
        if (checkout.path / name).is_file():
            digest.update((checkout.path / name).read_bytes())
    return digest.hexdigest()


def hide_what_was_installed(checkout: Repo) -> None:
    """A project need not ignore what only this step makes, and it must not count as uncommitted work."""
    for name in index.untracked(checkout):
        made = checkout.path / name
        if name.endswith("/") and (made.name in (*VIRTUALENVS, "node_modules") or made.suffix == ".egg-info"):
            write_atomic(made / ".gitignore", "*\n", 0o644, durable=False)  # Never through a link.


def run_setup(
    command: str,
    worktree: Path,
    enclosure: Enclosure,
    env: dict[str, str],
    timeout: float,
    on_output: Progress,
    cancel: threading.Event | None,
) -> None:
    last = ""

    def keep(text: str) -> None:
        nonlocal last
        last = end_of(last + text, 2000)
        on_output(text)

    argv, env = enclosure.command(["sh", "-c", command]), enclosure.environment(env)
    ending = run_streaming(argv, cwd=worktree, env=env, on_output=keep, timeout=timeout, cancel=cancel)
    if ending.how == "cancelled":
        raise OfficeError("cancelled", "The set-up step was cancelled.", "Start it again when you are ready.")
    if not ending.ok:
        how = (
            f"ran past its limit of {timeout:g} s" if ending.how == "timed-out" else f"exited {ending.status}"
        )
        if unseen := unseen_in_command(command):
            how += f", and it holds {unseen}"
        raise OfficeError(
            "setup-failed",
            f"The set-up step ({command}) {how}.\n{last}".strip(),
            "Mend it, or change it with: office config set gate.setup COMMAND",
            how=ending.how,
        )
