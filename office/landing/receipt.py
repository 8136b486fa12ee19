"""A receipt, in words."""

from msgspec.structs import replace

from office.base.clock import local_time
from office.base.enclosure import left_open
from office.base.errors import OfficeError
from office.config.check import NO_CHECK
from office.context import Office
from office.gate.review_reading import summary
from office.records.landing import Receipt
from office.tasks.model import Task

_MOST_MIRRORED_PATHS = 2000
_MOST_MIRRORED_SKILL_FILES = 1000


def require_receipt(office: Office, task: Task) -> Receipt:
    if receipt := office.store.get(Receipt, task.id):
        return receipt
    raise OfficeError(
        "not-merged", f"{task.key} is not merged.", f"See why with: office merge {task.key} --plan"
    )


def for_others(receipt: Receipt) -> Receipt:
    """The copy for the task. The check's output stays here, for it may hold what .env does."""
    receipt = replace(receipt, earlier=None, check=receipt.check and replace(receipt.check, log=""))
    if sum(len(given.files) for given in receipt.skills.values()) > _MOST_MIRRORED_SKILL_FILES:
        skills = {
            run_id: replace(given, files=[file for file in given.files if file.in_prompt])
            for run_id, given in receipt.skills.items()
        }
        note = "This copy lists only those files of skills that were in a prompt."
        receipt = replace(
            receipt,
            skills=skills,
            notes=[*receipt.notes, note] if skills != receipt.skills else receipt.notes,
        )
    if len(receipt.manifest) <= _MOST_MIRRORED_PATHS:
        return receipt
    # Paperclip refuses a large request, and the task could then never be closed.
    note = f"The manifest of {len(receipt.manifest):,} paths is in git: git notes --ref=office show"
    return replace(receipt, manifest=[], notes=[*receipt.notes, f"{note} {receipt.commit}"])


def merged_words(receipt: Receipt) -> str:
    return f"merged into {receipt.base} at {receipt.commit[:12]}"


def summary_lines(receipt: Receipt) -> list[str]:
    through = [f"pull request: {receipt.pull_request}"] if receipt.pull_request else []
    return [merged_words(receipt), *through, *verdict_lines(receipt), *receipt.notes]


def verdict_lines(receipt: Receipt) -> list[str]:
    if receipt.check:
        flaky = ", on its second try (flaky)" if receipt.check.flaky else ""
        lines = [f"check: {'passed' if receipt.check.result == 'passed' else NO_CHECK}{flaky}"]
    else:
        lines = ["check: not run on this commit, which was made outside office"]
    return (
        lines + _sandbox_lines(receipt) + ([f"review: {summary(receipt.review)}"] if receipt.review else [])
    )


def _sandbox_lines(receipt: Receipt) -> list[str]:
    checked = [receipt.check.sandbox] if receipt.check and receipt.check.result == "passed" else []
    parts = {"agent": sorted(set(receipt.sandboxes.values())), "check": checked}
    used = {each for found in parts.values() for each in found}
    if used <= {"none"}:
        return []
    each = "; ".join(f"{part}: {' and '.join(found)}" for part, found in parts.items() if found)
    still_open = left_open(*used, server_git=receipt.server_git_open)
    return [f"sandbox: {min(used) if len(used) == 1 else each} ({still_open})"]


def receipt_lines(receipt: Receipt) -> list[str]:
    landed = f"landed: {local_time(receipt.landed_at)}{', as one commit' if receipt.squashed else ''}"
    landed += ", by itself" if receipt.by_itself else ""
    return [*summary_lines(receipt), landed, *evidence_lines(receipt)]


def evidence_lines(receipt: Receipt) -> list[str]:
    lines = [
        f"before: {receipt.before}",
        f"commit: {receipt.commit}",
        *([f"checked: {receipt.checked_commit}, which has the same files"] if receipt.checked_commit else []),
        f"patch-id: {receipt.patch_id}",
        *([f"verify: {receipt.check.verify}"] if receipt.check and receipt.check.verify else []),
    ]
    if receipt.check and not _sandbox_lines(receipt):
        lines.append("sandbox: none")
    for run_id, given in receipt.skills.items():
        skills = ", ".join(dict.fromkeys(file.skill for file in given.files)) or "no skills"
        lines.append(f"run {run_id[:8]}: role {given.role}, {skills}, prompt {given.prompt_sha256[:12]}")
    return lines + [f"{entry.sha256 or 'deleted':<64}  {entry.path}" for entry in receipt.manifest]
