"""What a merge would do, and why it cannot: the same answer for the dialog and for the merge itself."""

from dataclasses import dataclass
from typing import Any

from office.base.errors import OfficeError
from office.config.check import NO_CHECK, check_commands
from office.context import Office
from office.git import branch_move, replay
from office.git.changes import listed
from office.landing.change import Change, load_change, require_idle, require_settled
from office.landing.check import Checks
from office.landing.review import ReviewStatus, blocked, review_status
from office.landing.upstream import require_upstream
from office.records.landing import CheckResult, FailedCheck
from office.tasks.model import Task
from office.tasks.sharing import require_confirmed


@dataclass(frozen=True, kw_only=True)
class Plan:
    key: str
    change: Change  # Has branch, base, tip, commits, files, uncommitted, conflicts and harness_paths.
    target: Change  # The same, set against the upstream when it is for a pull request.
    check: list[str]  # The commands of check.sh. Empty: no check configured.
    verify: str | None
    review: ReviewStatus
    pull_request: bool  # The gated commit is pushed for a pull request, and the base stays.
    squash: bool  # What harness.toml asks for.
    sign: bool
    message: str  # For a squash, until the user edits it.
    failed_check: CheckResult | None  # Of the last attempt, while the change is still the same.
    refusal: OfficeError | None  # With the code `review-blocked`, an override lifts it.

    def lines(self) -> list[str]:
        """What a person should read before saying yes."""
        change = self.target
        lines = [
            f"branch: {change.branch}",
            f"base:   {change.base}{' (pushes, and opens a pull request)' * self.pull_request}",
            f"check:  {'; '.join(self.check) or NO_CHECK}",
            *([f"verify: {self.verify}"] if self.verify else []),
            f"review: {self.review.text}",
        ]
        return lines + ([harness_warning(change)] if change.touches_harness else [])

    def to_json(self) -> dict[str, Any]:
        change = self.target
        return {
            "key": self.key,
            "branch": change.branch,
            "base": change.base,
            "commit": change.tip,
            "check": self.check,
            "verify": self.verify,
            "review": self.review.current.verdict if self.review.current else None,
            "harness_paths": change.harness_paths,
            "conflicts": change.conflicts,
            "uncommitted": [file.path for file in change.uncommitted],
            "pull_request": self.pull_request,
            "squash": self.squash,
            "sign": self.sign,
            "message": self.message,
            "refusal": self.refusal.to_json() if self.refusal else None,
        }


def plan_merge(
    office: Office, task: Task, change: Change | None = None, pull_request: bool | None = None
) -> Plan:
    pull_request = by_pull_request(office, pull_request)
    change = change or load_change(office, task)
    checks, status = Checks.of(office, task.id), review_status(office, task, change)
    refusal, target = None, change
    try:
        if pull_request:
            target = load_change(office, task, onto=require_upstream(office))
        require_gateable(office, task, target)
        if not pull_request:
            require_landable(office, change)
        if status.current and status.blocks and not status.wants_reading:
            raise blocked(task, status.current)
    except OfficeError as error:
        refusal = error.bare()
    return Plan(
        key=task.key,
        change=change,
        target=target,
        check=check_commands(checks.script or ""),
        verify=checks.verify,
        review=status,
        pull_request=pull_request,
        squash=office.config.gate.squash,
        sign=wants_signature(office),
        message=squash_message(task, change),
        failed_check=failed_check(office, task, change),
        refusal=refusal,
    )


def require_gateable(office: Office, task: Task, change: Change) -> None:
    """Refuse what the gate would not take, wherever the change is to go afterwards."""
    key = task.key
    if change.receipt:
        raise OfficeError(
            "nothing-to-merge",
            f"{key} is already merged into {change.receipt.base} at {change.receipt.commit[:12]}.",
            "There is nothing left to do.",
        )
    require_idle(task)
    require_confirmed(task)
    if task.status == "cancelled":
        raise OfficeError(
            "nothing-to-merge", f"{key} is cancelled.", f"Bring it back with `office task take {key}` first."
        )
    require_settled(task, change)
    if paths := [file.path for file in change.uncommitted]:
        raise OfficeError(
            "dirty",
            f"{key} has uncommitted files, which the check would not see: {listed(paths)}.",
            f"Commit them with `office merge {key} --commit-leftovers`, or use --send-back.",
            files=paths,
        )
    if not change.files:
        raise nothing_to_merge(task, change)
    if change.conflicts:
        first = "Send" if change.base == office.base else "Run `office sync`, then send"
        raise OfficeError(
            "conflict",
            f"{key} conflicts with {change.base} in: {listed(change.conflicts)}.",
            f"{first} it back with `office merge {key} --send-back`, or rebase it yourself.",
            files=change.conflicts,
        )


def require_landable(office: Office, change: Change) -> None:
    """Refuse now what would stop the base from moving, before minutes are spent on the check."""
    tree = replay.combined(office.repo, change.base_tip, change.fork, change.tip).tree
    branch_move.require_movable(office.repo, change.base, change.base_tip, tree)


def nothing_to_merge(task: Task, change: Change) -> OfficeError:
    return OfficeError(
        "nothing-to-merge",
        f"{task.key} has no committed change that {change.base} lacks.",
        f"Commit in its worktree (`office task take {task.key}`), or tell its agent what is missing.",
    )


def harness_warning(change: Change) -> str:
    return f"This change touches the gate's own files: {listed(change.harness_paths)}"


def by_pull_request(office: Office, asked: bool | None) -> bool:
    return office.config.landing == "pr" if asked is None else asked


def wants_signature(office: Office) -> bool:
    return office.config.gate.sign or replay.signs_commits(office.repo)


def squash_message(task: Task, change: Change) -> str:
    own = [commit for commit in change.commits if len(commit.parents) == 1]
    if len(own) == 1:
        return f"{own[0].message}\n\nTask: {task.key}"
    subjects = "".join(f"- {commit.subject}\n" for commit in own)
    return f"{' '.join(task.title.split())}\n\n{subjects}\nTask: {task.key}"


def failed_check(office: Office, task: Task, change: Change) -> CheckResult | None:
    failed = office.store.get(FailedCheck, task.id)
    return failed.check if failed and failed.tip == change.tip and not change.receipt else None
