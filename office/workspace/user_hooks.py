"""The user's git hooks in a worktree: the same for an agent, a person and the gate."""

import os
import shutil
import threading
from pathlib import Path

from office.base.errors import OfficeError
from office.base.processes import run_streaming
from office.base.progress import Progress
from office.base.text import end_of, one_line
from office.context import Office
from office.git import hooks
from office.git.repo import Repo
from office.workspace.environment import worktree_environment
from office.workspace.sandbox.spawn import for_step

_RAN = "office-post-checkout"


def run_post_checkout(
    office: Office, checkout: Repo, progress: Progress, cancel: threading.Event | None
) -> None:
    """Once in a worktree, as `git worktree add` would. As in git, a failure leaves the worktree standing."""
    if (ran := checkout.git_dir / _RAN).exists():
        return
    if os.access(hook := hooks.folder_of(office.repo) / "post-checkout", os.X_OK):
        progress("running the post-checkout hook")
        head, said = checkout.resolve("HEAD") or "", list[str]()
        argv = ["sh", "-c", '"$0" "$@"', str(hook), "0" * len(head), head, "1"]  # It may lack a #! line.
        env = worktree_environment(office.folder, checkout.path) | checkout.env
        with for_step(office, checkout.path, "post-checkout hook", progress) as enclosure:
            ending = run_streaming(
                enclosure.command(argv),
                cwd=checkout.path,
                env=enclosure.environment(env),
                on_output=said.append,
                timeout=office.config.gate.timeout_seconds,
                cancel=cancel,
            )
        if ending.how == "cancelled":
            fix = "Start it again when you are ready."
            raise OfficeError("cancelled", "The post-checkout hook was cancelled.", fix)
        if not ending.ok:
            how = "timed out" if ending.how == "timed-out" else f"exited {ending.status}"
            progress(f"warning: The post-checkout hook {how}. {one_line(end_of(''.join(said), 300))}".strip())
    ran.touch()


def lend_generated_hooks(office: Office, checkout: Repo, progress: Progress) -> None:
    """Copy a hooks folder that no commit holds, such as husky's. Without it git skips them, silently."""
    name = hooks.folder_in_each_checkout(office.repo)
    if name is None or not hooks.can_be_copied(name):
        return
    source, target = office.folder / name, checkout.path / name
    inside = target.parent.resolve().is_relative_to(checkout.path.resolve())
    if not source.is_dir() or os.path.lexists(target) or not inside or hooks.is_tracked(office.repo, name):
        return
    progress(f"copying the hooks in {name}")
    draft = checkout.git_dir / "office-hooks"
    shutil.rmtree(draft, ignore_errors=True)
    shutil.copytree(source, draft, symlinks=True)
    _hide_from_git(draft)
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(draft, target)


def _hide_from_git(folder: Path) -> None:
    (folder / ".gitignore").unlink(missing_ok=True)  # It may be a link.
    (folder / ".gitignore").write_text("*\n")
