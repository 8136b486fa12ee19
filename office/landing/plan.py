"""What a merge would do, and why it cannot: the same answer for the dialog and for the merge itself."""

from dataclasses import dataclass
from typing import Any

from office.base.errors import OfficeError
from office.config.check import NO_CHECK, check_commands
from office.context import Office
from office.gate.candidate import runs_of, squash_message, wants_signature
from office.gate.change import Change, load_change
from office.gate.recipe import Recipe, task_recipe
from office.gate.refusals import require_gateable, require_landable
from office.gate.review import blocked, review_status
from office.gate.review_reading import ReviewStatus
from office.gate.sensitive import OWN_FILES, sensitive_parts
from office.gate.standing import explain, passed_words, standing_run
from office.git.changes import listed
from office.landing import queue
from office.landing.upstream import require_upstream
from office.records.gate import GateRun, Sensitive, grouped
from office.records.landing import CheckResult, FailedCheck
from office.tasks.model import Task


@dataclass(frozen=True, kw_only=True)
class MergePreview:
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
    run: GateRun | None  # The check that counts for the change as it is now.
    sensitive: list[Sensitive]
    race: str | None = None  # The key of the race that it would win.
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
        lines += [f"result: {result_words(self.run, self.change)}"] if self.run else []
        return lines + self.warnings

    @property
    def failed_check(self) -> CheckResult | None:
        return self.run.check if self.run and not self.run.passed else None

    @property
    def warnings(self) -> list[str]:
        found = [f"This change {why}: {listed(paths)}" for why, paths in grouped(self.sensitive).items()]
        if self.race:
            found.append(f"Once it lands, the other attempts of {self.race} are cancelled.")
        if self.change.left_out:
            found.append(self.change.left_out_words)
        return found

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
            "sensitive": self.sensitive,
            "result": self.run.check.result if self.run else None,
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
) -> MergePreview:
    pull_request = by_pull_request(office, pull_request)
    change = change or load_change(office, task)
    checks, status = task_recipe(office, task.id, "recent"), review_status(office, task, change)
    refusal, target = None, change
    try:
        if pull_request:
            target = load_change(office, task, onto=require_upstream(office))
        require_gateable(office, task, target)
        if not pull_request:
            require_landable(office, change)
        if status.current and status.blocks and not status.wants_reading:
            raise blocked(task, status.current)
        queue.require_whole(office)
    except OfficeError as error:
        refusal = error.bare()
    return MergePreview(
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
        run=run_that_counts(office, task, change, checks),
        sensitive=sensitive_parts(office, task, change),
        race=task.parent if task.racing else None,
        refusal=refusal,
    )


def harness_warning(change: Change) -> str:
    return f"This change {OWN_FILES}: {listed(change.harness_paths)}"


def by_pull_request(office: Office, asked: bool | None) -> bool:
    return office.config.landing == "pr" if asked is None else asked


def run_that_counts(office: Office, task: Task, change: Change, recipe: Recipe) -> GateRun | None:
    if change.receipt:
        return None
    runs = runs_of(office, task.id) or _from_before_gate_runs(office, task, change, recipe)
    return standing_run(runs, change.tip, change.base_tip, recipe.digest)


def result_words(run: GateRun, change: Change) -> str:
    if not run.passed:
        return explain(run.check, change.base)
    return passed_words(run, change.base, change.base_tip)


def _from_before_gate_runs(office: Office, task: Task, change: Change, recipe: Recipe) -> list[GateRun]:
    """Such a failure does not say on which base it was. It serves until the keeper has checked again."""
    failed = office.store.get(FailedCheck, task.id)
    if not failed or (failed.check.script_sha256, failed.check.verify) != (
        recipe.script_sha256,
        recipe.verify,
    ):
        return []
    from office.gate.secrets import without_secrets  # It loads every harness, and Work loads this module.

    onto, check = change.base_tip, failed.check
    quotable = without_secrets(office, check.log)
    return [
        GateRun(
            tip=failed.tip,
            onto=onto,
            recipe=recipe.digest,
            trees=(),
            commit="",
            check=check,
            at=failed.at,
            quotable=quotable,
        )
    ]
