"""Have a change read. A review that cannot run is `unavailable`, with the cause."""

import threading

from office.agents.bundle import role_prompt
from office.agents.roles import REVIEWER
from office.base.errors import OfficeError, from_os_error
from office.base.progress import Progress, quiet
from office.base.text import counted
from office.context import Office
from office.gate.reviewers import role
from office.gate.reviewers.choice import OcrModel, choose
from office.gate.reviewers.meter import Meter
from office.gate.reviewers.ocr import Ocr
from office.gate.reviewers.reading import Reading, concluded
from office.gate.reviewers.scratch import scratch_repo
from office.git.repo import Repo
from office.runtime import programs


def read_change(
    office: Office,
    task_id: str,
    base_sha: str,
    tip_sha: str,
    progress: Progress = quiet,
    cancel: threading.Event | None = None,
) -> Reading:
    """`base_sha` is the commit of the base at which the change forks."""
    try:
        with scratch_repo(office.repo, base_sha, tip_sha) as repo:
            return _read(office, task_id, repo, base_sha, tip_sha, progress, cancel)
    except OfficeError as error:
        return Reading("unavailable", reason=_said(error))
    except OSError as error:
        return Reading("unavailable", reason=_said(from_os_error(error)))


def reviewer_problem(office: Office) -> str | None:
    """Why a review would be unavailable, with the next step. Spends no tokens."""
    try:
        if isinstance(choose(office), OcrModel):
            programs.command("ocr")
        else:
            role_prompt(office.folder, REVIEWER)
    except OfficeError as error:
        return _said(error)
    return None


def _read(
    office: Office,
    task_id: str,
    repo: Repo,
    base: str,
    tip: str,
    progress: Progress,
    cancel: threading.Event | None,
) -> Reading:
    try:
        chosen = choose(office)
    except OfficeError as error:  # What there is to review is known without a model.
        files, skipped = role.select(repo, base, tip)
        return concluded("", [], skipped, read_any=False, problem=_said(error) if files else "")
    meter = Meter(office, task_id, chosen.reviewer, cancel)
    if meter.why_stopped:
        return concluded(chosen.reviewer, [], [], read_any=False, problem=meter.why_stopped)
    if not isinstance(chosen, OcrModel):
        progress(f"reviewing with {chosen.reviewer}")
        return role.read(office, repo, base, tip, chosen, meter)
    ocr = Ocr(repo, base, tip)
    wanted, skipped = ocr.select()
    if not wanted:
        return concluded("ocr", [], skipped, read_any=False)
    progress(f"reviewing {counted(len(wanted), 'file')} with {chosen.reviewer}")
    return ocr.read(wanted, skipped, chosen, meter)


def _said(error: OfficeError) -> str:
    return f"{error.message} {error.fix}"
