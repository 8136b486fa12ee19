"""A person continues an agent's conversation in the harness's own screen, in the task's worktree."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from pathlib import Path

from msgspec.structs import replace

from office.agents.bundle import build_bundle
from office.agents.conversations import conversation_lock, conversation_path
from office.agents.readiness import Equipment, equipment
from office.agents.team import launched_here
from office.base.clock import now
from office.base.environment import picked, without_paperclip
from office.base.errors import OfficeError
from office.base.locks import locked
from office.context import Office
from office.paperclip.models import Agent
from office.records.costs import OutsideRun
from office.records.runs import Usage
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
        launch = replace(launch, project=office.folder, worktree=worktree.resolve())
        # The person's own shell, with the logins that the agent had.
        env = {**without_paperclip(), **harness.environment(), **picked(["PATH"]), **variables}
        with (
            _metered(office, agent, task_id, equipped, conversation),
            confined(office, worktree, lambda: harness.places(launch, env), tty=True) as enclosure,
            harness.environment_in(enclosure, launch, env) as inside,
        ):
            return attend(enclosure.command(harness.arguments(launch)), inside, worktree)


@contextmanager
def _metered(
    office: Office, agent: Agent, task_id: str, equipped: Equipment, conversation: Path
) -> Iterator[None]:
    """The cost is recorded as unknown first, and stays so if office is killed or the harness cannot tell."""
    key, before = f"takeover-{os.urandom(8).hex()}", equipped.harness.conversation_usage(conversation)
    record = OutsideRun(
        task_id=task_id, agent_id=agent.id, at=now(), usage=None, conversation=conversation.name
    )
    office.store.put(key, record)
    try:
        yield
    finally:
        after = equipped.harness.conversation_usage(conversation)
        if before is not None and after is not None:
            usage = reduce(Usage.plus, after[len(before) :], equipped.model.no_usage())
            if usage.tokens:
                office.store.put(key, replace(record, at=now(), usage=usage))
            else:
                office.store.delete(OutsideRun, key)


def attend(command: list[str], env: Mapping[str, str], cwd: Path) -> int:
    """Run a program on this terminal. Ctrl-C is the program's, and does not end us."""
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        return subprocess.run(command, cwd=cwd, env=env, check=False).returncode
    finally:
        signal.signal(signal.SIGINT, before)
