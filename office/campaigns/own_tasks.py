"""A user's merged tasks as scenarios, judged by the project's check and the tests that landed with them."""

import hashlib
import re
import threading
from collections.abc import Sequence
from pathlib import Path

import msgspec

from office.base.errors import OfficeError
from office.base.paths import typed_path
from office.base.progress import Progress
from office.campaigns import checkouts
from office.campaigns.cleanup import tracked
from office.campaigns.file import OwnTask
from office.campaigns.judge import Judge
from office.campaigns.scenario import Case, Origin, Scenario, mine
from office.campaigns.state import MAIN
from office.config.check import place_check, read_check
from office.context import Office
from office.git import changes
from office.git.repo import Repo
from office.records.landing import Receipt
from office.records.sandbox import Sandbox
from office.records.tasks import Verify
from office.tasks.lookup import get_task

_SET_UP = "set-up step"
_TEST_FILE = re.compile(
    r"(^|/)(tests?|specs?|__tests__|testdata|e2e)/"
    r"|(^|/)(test[_.-][^/]*|conftest\.py)$|[._-](tests?|spec)\.\w+$|[a-z]Tests?\.\w+$"
)


def scenario_of(task: OwnTask, beside: Path) -> Scenario:
    """`beside` is the folder that a relative `repository` starts from."""
    task = _resolved(task, beside)

    def rules(judge: Judge) -> None:
        judge.advanced()
        failure = check_failure(
            task, judge.checkout, judge.after.branches[MAIN].tip, judge.cancel, judge.sandbox
        )
        if failure and failure.startswith(f"the {_SET_UP}"):
            failure = _after_failed_set_up(task, judge)
        judge.require(not failure, "the check passes with the tests that landed", str(failure))

    origin = Origin(Path(task.repository), task.before)
    case = Case([mine(task.title, task.description)], rules, origin=origin, setup=task.setup)
    digest = hashlib.sha256(msgspec.json.encode(msgspec.structs.replace(task, repository=""))).hexdigest()
    return Scenario(task.name, lambda _draw: case, digest)


def _after_failed_set_up(task: OwnTask, judge: Judge) -> str | None:
    """It may have been the network, which counts for no one: try what landed, then the arm's again."""
    if failure := check_failure(task, Repo(Path(task.repository)), task.landed, judge.cancel, judge.sandbox):
        raise OfficeError("setup-failed", f"Even for what landed, {failure}", "Run the campaign again.")
    return check_failure(task, judge.checkout, judge.after.branches[MAIN].tip, judge.cancel, judge.sandbox)


def check_failure(
    task: OwnTask,
    source: Repo,
    commit: str,
    cancel: threading.Event | None = None,
    sandbox: Sandbox | None = None,
) -> str | None:
    """Why `commit` of `source` fails, with every test as it landed in place of its own. None: it passes."""
    with tracked(None, on_server=False) as resources:
        repo, own = Repo(resources.folder / "repository", resources.tree), Path(task.repository)
        checkouts.copy_at(repo, Origin(source.path, commit))
        checkouts.fetch(repo, Origin(own, task.landed))
        _put_in_tests(repo, task)
        steps = [(_SET_UP, ["sh", "-c", task.setup]), ("verify command", ["sh", "-c", task.verify])]
        if task.check.strip():
            place = repo.path / f".office-check-{resources.folder.name}"
            steps.insert(1, ("check", place_check(own, task.check, place)))
        for name, argv in steps:
            if failure := checkouts.run_in(repo, argv, cancel, sandbox):
                return f"the {name} {failure}"
    return None


def why_unfit(task: OwnTask, beside: Path, sandbox: Sandbox | None = None) -> str | None:
    """A judge must tell the landed work from no work."""
    task = _resolved(task, beside)
    source = Repo(Path(task.repository))
    if failure := check_failure(task, source, task.landed, sandbox=sandbox):
        return f"what landed does not pass in a fresh checkout: {failure}"
    if not check_failure(task, source, task.before, sandbox=sandbox):
        return "its tests and the check pass without the change, so they cannot judge it"
    return None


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
                why_unfit(task, office.folder, office.sandbox)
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
        tests=tuple(filter(_TEST_FILE.search, changed)),
        setup=office.config.gate.setup,
        check=read_check(office.folder) or "",
        verify=verify.command if verify else "",
    )


def _resolved(task: OwnTask, beside: Path) -> OwnTask:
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


def _put_in_tests(repo: Repo, task: OwnTask) -> None:
    """The arm's own tests go, so that none can be weakened or can switch the others off."""

    def tests_in(commit: str) -> bytes:
        paths = repo.call("ls-tree", "-rz", "--name-only", commit).out.split(b"\0")
        named = tuple(f"{path.rstrip('/')}/" for path in task.tests)
        texts = ((path, path.decode(errors="replace")) for path in paths)
        return b"\0".join(
            path for path, text in texts if _TEST_FILE.search(text) or f"{text}/".startswith(named)
        )

    listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
    if own := tests_in("HEAD"):
        repo.run("--literal-pathspecs", "rm", "--quiet", "--force", *listed, stdin=own)
    if landed := tests_in(task.landed):
        repo.run("--literal-pathspecs", "checkout", "--quiet", task.landed, *listed, stdin=landed)
