"""A person continues an agent's conversation in the harness's own screen, in the task's worktree."""

import signal
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from office.agents.bundle import build_bundle
from office.agents.conversations import conversation_lock, conversation_path
from office.agents.readiness import equipment
from office.agents.team import launched_here
from office.base.environment import picked, without_paperclip
from office.base.errors import OfficeError
from office.base.locks import locked
from office.context import Office
from office.paperclip.models import Agent
from office.workspace.sandbox.spawn import confined

HAND_BACK = (
    "The person had this conversation for a while and hands it back. Go on from where it stands now, "
    "commit the work, then close the task."
)


def require_conversation(office: Office, agent: Agent, task_id: str, worktree: Path | None) -> Path:
    """The worktree, once it is certain that there is something to take over."""
    if not launched_here(office, agent):
        message = f"{agent.name} is not started by this office, which so has none of its conversations."
        raise OfficeError("unmanaged", message, "Take the task by hand with `office task take`.")
    harness = equipment(office, agent).harness
    begun = harness.has_conversation(conversation_path(office.store, task_id, agent.id, harness.name))
    if not begun or worktree is None or not worktree.is_dir():
        message = f"{agent.name} has no conversation in a worktree of this task."
        raise OfficeError("no-conversation", message, "Wait for its first run, or use `office task take`.")
    return worktree


def converse(office: Office, agent: Agent, task_id: str, worktree: Path, variables: Mapping[str, str]) -> int:
    """Give this terminal to the harness until the person leaves it. No run of the task starts meanwhile."""
    equipped = equipment(office, agent)
    harness = equipped.harness
    with (
        locked(conversation_lock(office.store, task_id), "in this task's conversation", timeout=60),
        tempfile.TemporaryDirectory(prefix="office-takeover-") as scratch,
    ):
        bundle = build_bundle(office.folder, equipped.role, Path(scratch, "bundle"))
        conversation = conversation_path(office.store, task_id, agent.id, harness.name)
        launch = equipped.launch(agent, bundle.prompt_file, Path(scratch), conversation, interactive=True)
        # The person's own shell, with the logins that the agent had.
        env = {**without_paperclip(), **harness.environment(), **picked(["PATH"]), **variables}
        with (
            confined(office, worktree, lambda: harness.places(launch, env), tty=True) as enclosure,
            harness.environment_in(enclosure, launch, env) as inside,
        ):
            return attend(enclosure.command(harness.arguments(launch)), inside, worktree)


def attend(command: list[str], env: Mapping[str, str], cwd: Path) -> int:
    """Run a program on this terminal. Ctrl-C is the program's, and does not end us."""
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        return subprocess.run(command, cwd=cwd, env=env, check=False).returncode
    finally:
        signal.signal(signal.SIGINT, before)
