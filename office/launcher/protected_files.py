"""Files that a harness writes only with a person's approval. No person is at a run, so the task asks."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from office.launcher.wake import Wake
from office.paperclip import requests
from office.paperclip.issues import get_issue, set_status

ALLOW, REFUSE = "Allow it", "Refuse it"
_QUESTION = "This file sets up tools, so the agent's harness writes it only with your approval: "


def approved(wake: Wake, worktree: Path) -> list[Path]:
    """Read from the words that the person saw, so that no other file can be meant."""
    return [worktree / name for name, allowed in _decisions(wake).items() if allowed]


def ask_about(wake: Wake, worktree: Path, refused: Iterable[Path], since: datetime) -> bool:
    """Whether there was anything to ask. The answer starts the next run, also of a closed task."""
    inside = {
        path.relative_to(worktree) for path in map(Path.resolve, refused) if path.is_relative_to(worktree)
    }
    names = {
        str(path) for path in inside if ".git" not in path.parts and not _written(worktree / path, since)
    }
    names = names and names - _decisions(wake).keys()
    if not names or (status := get_issue(wake.api, wake.task_id).status) == "cancelled":
        return False
    if status == "done":
        set_status(wake.api, wake.task_id, "in_progress")
    prompts = [_QUESTION + name for name in sorted(names)]
    requests.ask_to_choose(wake.api, wake.task_id, prompts, (ALLOW, REFUSE))
    set_status(wake.api, wake.task_id, "in_review")
    return True


def _decisions(wake: Wake) -> dict[str, bool]:
    return {
        question.removeprefix(_QUESTION): said == [ALLOW]
        for request in requests.list_interactions(wake.api, wake.task_id)
        for question, said in request.answered
        if request.resolved_by_user_id and question.startswith(_QUESTION)
    }


def _written(path: Path, since: datetime) -> bool:
    """The agent has a shell, and may have found another way."""
    return path.exists() and path.stat().st_mtime >= since.timestamp()
