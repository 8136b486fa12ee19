"""Committing what is left in a task's worktree."""

from office.base.processes import run_streaming
from office.context import Office
from office.git import worktrees
from office.git.repo import TIMEOUT_SECONDS, Repo
from office.workspace.environment import worktree_environment
from office.workspace.sandbox.spawn import confined, fence_in

_COMMIT = 'git add --all && exec git commit -q --cleanup=whitespace --message="$0"'


def commit_everything(office: Office, checkout: Repo, message: str) -> str:
    """The user's hooks run the worktree's own scripts, so where there is a sandbox they run in it."""
    fence_in(office, checkout.path)
    if not office.sandbox.on:
        return worktrees.commit_everything(checkout, message)
    checkout.require_identity()
    said, env = list[str](), worktree_environment(office.folder, checkout.path)
    with confined(office, checkout.path) as enclosure:
        argv, env = enclosure.command(["sh", "-c", _COMMIT, message]), enclosure.environment(env)
        ending = run_streaming(
            argv, cwd=checkout.path, env=env, on_output=said.append, timeout=TIMEOUT_SECONDS
        )
    if not ending.ok:
        raise checkout.failure(("commit",), "".join(said).strip() or f"exit status {ending.status}")
    return checkout.head()
