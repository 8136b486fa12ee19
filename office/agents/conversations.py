"""An agent has one conversation per task, which every run continues and a person can take over."""

import uuid
from pathlib import Path

from office.base.paths import private_dir
from office.records.store import Store


def conversation_path(store: Store, task_id: str, agent_id: str, harness: str) -> Path:
    name = uuid.uuid5(uuid.NAMESPACE_URL, f"office:{task_id}:{agent_id}:{harness}")
    return private_dir(store.root / "conversations") / str(name)


def conversation_lock(store: Store, task_id: str) -> Path:
    """Held by whoever is at work in the task's worktree: a run, or a person who has taken over."""
    return store.lock_path(f"conversation-{task_id}")
