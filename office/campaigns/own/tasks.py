"""A task of the campaign file as a scenario."""

import hashlib
from pathlib import Path

import msgspec

from office.base.errors import OfficeError
from office.base.paths import typed_path
from office.campaigns.file import OwnTask
from office.campaigns.judge import Judge
from office.campaigns.own.examiner import Examiner
from office.campaigns.scenario import Case, Origin, Scenario, mine
from office.git.changes import listed
from office.git.repo import Repo


def scenario_of(task: OwnTask, beside: Path) -> Scenario:
    """`beside` is the folder that a relative `repository` starts from."""
    task = resolved(task, beside)

    def rules(judge: Judge) -> None:
        trial = Examiner(task, judge.sandbox, judge.cancel).examine(judge.checkout.path, judge.answer())
        aside = f" (its changes to {listed(trial.set_aside, 5)} were set aside)" if trial.set_aside else ""
        judge.require(
            not trial.failure,
            f"the check passes with the tests that landed{aside}",
            f"{trial.failure}{aside}",
        )

    origin = Origin(task.folder, task.before)
    case = Case([mine(task.title, task.description)], rules, origin=origin, setup=task.setup)
    return Scenario(task.name, lambda _draw: case, digest_of(task), task.landed)


def resolved(task: OwnTask, beside: Path) -> OwnTask:
    """With the full path of its repository and the full ids of its commits."""
    folder = (beside / typed_path(task.repository)).resolve()
    if not (folder / ".git").exists():
        cause = f"The task {task.name} names {folder}, which is not a git repository."
        raise OfficeError("bad-config", cause, "Correct its `repository`.")
    commits = {}
    for key in ("before", "landed"):
        commits[key] = Repo(folder).resolve(getattr(task, key))
        if commits[key] is None:
            cause = f"{folder} has no commit {getattr(task, key)!r}, which the task {task.name} names."
            raise OfficeError("bad-config", cause, f"Correct its `{key}`, or remove the task.")
    return msgspec.structs.replace(task, repository=str(folder), **commits)


def digest_of(task: OwnTask) -> str:
    """Results from before a task had `code` keep their digest."""
    fields = msgspec.structs.asdict(task) | {"repository": ""}
    if not task.code:
        del fields["code"]
    return hashlib.sha256(msgspec.json.encode(fields)).hexdigest()
