"""An office's merged tasks as tasks of a campaign."""

from collections.abc import Sequence

from office.base.errors import OfficeError
from office.base.progress import Progress
from office.campaigns.file import OwnTask
from office.campaigns.own.examiner import Examiner
from office.config.check import read_check
from office.context import Office
from office.gate.sensitive import is_test
from office.git import changes
from office.records.landing import Receipt
from office.records.tasks import Verify
from office.tasks.lookup import get_task


def from_merged(
    office: Office, keys: Sequence[str], progress: Progress
) -> tuple[list[OwnTask], dict[str, str]]:
    """The merged tasks that can be judged, of `keys` or of all, and why each of the others cannot."""
    receipts = office.store.all(Receipt)
    chosen = [get_task(office, key).id for key in keys] or sorted(
        receipts, key=lambda at: receipts[at].landed_at
    )
    fit, skipped = [], {}
    for task_id, typed in zip(chosen, keys or chosen, strict=True):
        if task_id not in receipts:
            skipped[typed] = "it is not merged"
            continue
        key = receipts[task_id].key
        progress(f"trying the check before and after {key}")
        try:
            task = _own_task(office, task_id, receipts[task_id])
            judged = task.check or task.verify
            problem = (
                Examiner(task, office.sandbox).why_unfit()
                if judged
                else "it has no check and no verify command"
            )
        except OfficeError as error:
            if error.code in ("unreachable", "unauthorized"):
                raise
            problem = error.message
        if problem:
            skipped[key] = problem
        elif task not in fit:
            fit.append(task)
    return fit, skipped


def _own_task(office: Office, task_id: str, receipt: Receipt) -> OwnTask:
    task, verify = get_task(office, task_id), office.store.get(Verify, task_id)
    changed = (entry.path for entry in changes.entries(office.repo, receipt.before, receipt.commit))
    return OwnTask(
        name=task.key,
        title=task.title,
        description=task.description,
        repository=str(office.folder),
        before=receipt.before,
        landed=receipt.commit,
        tests=tuple(filter(is_test, changed)),
        setup=office.config.gate.setup,
        check=read_check(office.folder) or "",
        verify=verify.command if verify else "",
    )
