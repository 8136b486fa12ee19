"""Have a change read. A review that cannot run is `unavailable`, with the cause."""

import threading
from dataclasses import dataclass

from msgspec.structs import replace

from office.agents.bundle import role_prompt
from office.agents.roles import REVIEWER
from office.base.errors import OfficeError, from_os_error
from office.base.progress import Progress, quiet
from office.base.text import counted
from office.context import Office
from office.gate.reviewers import role
from office.gate.reviewers.choice import OcrModel, RoleModel, choose, role_model
from office.gate.reviewers.meter import Meter
from office.gate.reviewers.ocr import Ocr
from office.gate.reviewers.reading import Reading, concluded
from office.git.repo import Repo
from office.git.review_copy import scratch_repo


def read_change(
    office: Office,
    task_id: str,
    base_sha: str,
    tip_sha: str,
    progress: Progress = quiet,
    cancel: threading.Event | None = None,
    brief: str = "",
) -> Reading:
    """`base_sha` is the commit of the base at which the change forks. `brief` is what the task asks for."""
    try:
        with scratch_repo(office.repo, base_sha, tip_sha) as repo:
            return _Job(office, task_id, repo, base_sha, tip_sha, brief, progress, cancel).read()
    except OfficeError as error:
        return Reading("unavailable", reason=_said(error))
    except OSError as error:
        return Reading("unavailable", reason=_said(from_os_error(error)))


def ready_reviewer(office: Office) -> str:
    """Who would read a change. Raises why a review would be unavailable. Spends no tokens."""
    chosen = choose(office)
    if not isinstance(chosen, OcrModel):
        role_prompt(office.folder, REVIEWER)
    return chosen.reviewer


def reviewer_problem(office: Office) -> str | None:
    try:
        ready_reviewer(office)
    except OfficeError as error:
        return _said(error)
    return None


@dataclass
class _Job:
    office: Office
    task_id: str
    repo: Repo
    base: str
    tip: str
    brief: str
    progress: Progress
    cancel: threading.Event | None

    def read(self) -> Reading:
        try:
            chosen = choose(self.office)
        except OfficeError as error:  # What there is to review is known without a model.
            files, skipped = role.select(self.repo, self.base, self.tip)
            return concluded("", [], skipped, read_any=False, problem=_said(error) if files else "")
        meter = Meter(self.office, self.task_id, chosen.reviewer, self.cancel)
        if meter.why_stopped:
            return concluded(chosen.reviewer, [], [], read_any=False, problem=meter.why_stopped)
        return self._by_ocr(chosen, meter) if isinstance(chosen, OcrModel) else self._by_role(chosen, meter)

    def _by_role(self, chosen: RoleModel, meter: Meter) -> Reading:
        self.progress(f"reviewing with {chosen.reviewer}")
        return role.read(self.office, self.repo, self.base, self.tip, self.brief, chosen, meter)

    def _by_ocr(self, chosen: OcrModel, meter: Meter) -> Reading:
        ocr = Ocr(self.repo, self.base, self.tip)
        try:
            wanted, skipped = ocr.select()
        except (OfficeError, OSError) as error:  # Its binary may not run on this machine.
            cause = error if isinstance(error, OfficeError) else from_os_error(error)
            return self._taken_over(Reading("unavailable", reason=cause.message))
        if not wanted:
            return concluded("ocr", [], skipped, read_any=False)
        self.progress(f"reviewing {counted(len(wanted), 'file')} with {chosen.reviewer}")
        reading = ocr.read(wanted, skipped, self.brief, chosen, meter)
        return self._taken_over(reading) if ocr.cannot_use_model and not meter.why_stopped else reading

    def _taken_over(self, failed: Reading) -> Reading:
        """The agent's harness may have what ocr lacks: a header, a certificate, another name for a model."""
        try:
            chosen = role_model(self.office)
        except OfficeError:
            return failed
        reading = self._by_role(chosen, Meter(self.office, self.task_id, chosen.reviewer, self.cancel))
        return replace(reading, ocr_problem=failed.reason)


def _said(error: OfficeError) -> str:
    return f"{error.message} {error.fix}"
