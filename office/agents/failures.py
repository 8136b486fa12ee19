"""Why a run failed, in plain words, even when its log is empty."""

from typing import TYPE_CHECKING

from office.base.text import start_of
from office.records.runs import RunRecord
from office.records.store import Store

if TYPE_CHECKING:
    from office.paperclip.models import Run

_NEXT_STEP = {
    "login": "Sign in with `office agent login` or renew the key, then retry.",
    "limit": "Retry once the limit has passed.",
    "credit": "Add credit there, or choose another model with `office agent set`, then retry.",
    "time": "A retry continues it. `office config set budget.run_minutes N` changes the limit.",
    "context": "Give the task to an agent with a larger model, or split it.",
    "provider": "Retry once it is back.",
    "network": "Retry once the network is back.",
}
_BY_STATUS = {
    "timed_out": "The run passed its time limit.",
    "interrupted": "Paperclip stopped during the run. A retry continues it.",
    "cancelled": "The run was stopped.",
}
_BY_CODE = {
    "agent_paused": "The agent was paused. Resuming it continues the run.",
    "process_lost": "The agent's process was lost, as after a kill or a restart. A retry continues it.",
    "workspace_validation_failed": "The project's folder is gone or is no repository. Run `office repair`.",
    "configuration_incomplete": "Paperclip lacks the base branch, or a secret. Run `office repair`.",
}
_BY_WORDS = {
    "Command is not executable": "The agent's command is missing. Run `office repair --fix`.",
    "Command not found": "The agent's command is missing. Run `office repair --fix`.",
}


def explain(store: Store, run: "Run") -> str:
    """The cause and the next step. Empty for a run that is live or has succeeded."""
    if run.live or run.status == "succeeded":
        return ""
    record = store.get(RunRecord, run.id)
    failure = record.failure if record else None
    if failure and failure.kind != "stopped":
        step = _NEXT_STEP.get(failure.kind)
        return f"{failure.message.rstrip('.')}. {step}" if step else failure.message
    if known := _BY_CODE.get(run.error_code or "") or _BY_STATUS.get(run.status):
        return known
    if record and (failure or not record.ended_at):
        return f"{failure.message if failure else 'The run was killed.'} A retry continues it."
    return _from_paperclip(run)


def _from_paperclip(run: "Run") -> str:
    from office.harnesses.registry import HARNESSES  # Every list of tasks loads this module.

    said = " ".join((run.error or "").split())
    if known := "".join(harness.explain(said) for harness in HARNESSES.values()):
        return known
    for words, sentence in _BY_WORDS.items():
        if words in said:
            return sentence
    if run.error_code == "setup_failed":
        return f"Paperclip could not prepare the worktree. {start_of(said, 400)}".strip()
    return (
        start_of(said, 400)
        or f"The run failed, and Paperclip gives no cause but {run.error_code or run.status!r}."
    )
