"""A repository's own history as tasks: the commits whose tests fail before and pass after."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from office.adoption.detect import detect_check
from office.base.errors import OfficeError
from office.base.progress import Progress
from office.base.text import plain_line, plain_text, start_of, storable
from office.campaigns.checkouts import copy_at
from office.campaigns.cleanup import tracked
from office.campaigns.file import OwnTask
from office.campaigns.own.blend import inline_tests_changed
from office.campaigns.own.examiner import FAILS_AS_LANDED, Examiner
from office.campaigns.own.protected import looks_like_settings
from office.campaigns.scenario import Origin
from office.config.check import read_check
from office.context import Office, binding_around
from office.gate.sensitive import is_test
from office.git import changes, trees
from office.git.changes import Commit
from office.git.repo import Repo, find_root
from office.records.sandbox import Sandbox
from office.workspace.detect import VIRTUALENVS, detect_setup
from office.workspace.virtualenvs import is_virtualenv

NOT_BOTH = "it does not change both code and tests"
_MOST_READ = 2000
_FAILURES_IN_A_ROW = 10
_MOST_NAMES = 20
_PROSE = re.compile(r"(?i)\.(md|rst|adoc)$|(^|/)(changes|changelog|news|history|authors|licen[cs]e)(\.txt)?$")
_TRAILER = re.compile(r"(?im)^([\w-]+-by|change-id):.*\n?")
_NAME = re.compile(r"\b[A-Za-z_]\w{2,60}\b", re.ASCII)
_RULES = (
    "The project's own tests for this change will judge it. They replace the tests that you write, and your "
    "changes to dependencies and to build or test settings are set aside."
)


class Project(NamedTuple):
    """Without a check, each commit is tried with the one that its files show."""

    folder: Path
    check: str = ""
    setup: str = ""
    sandbox: Sandbox | None = None


class Found(NamedTuple):
    tasks: list[OwnTask]
    skipped: dict[str, str]
    stopped: str = ""  # Why the older commits were not looked at.


def project_around(here: Path) -> Project:
    """The office there, or else just the repository."""
    if binding := binding_around(here):
        office = Office(binding)
        return Project(
            office.folder, read_check(office.folder) or "", office.config.gate.setup, office.sandbox
        )
    return Project(find_root(here))


def from_history(project: Project, span: str, most: int, progress: Progress) -> Found:
    """Newest first, until there are `most`. Ctrl-C keeps those that were found."""
    repo, found, failures = Repo(project.folder), Found([], {}), 0
    commits = changes.in_range(repo, span, _MOST_READ + 1)
    try:
        for commit in commits[:_MOST_READ]:
            if len(found.tasks) == most:
                return found._replace(stopped=f"--most is {most}")
            if failures == _FAILURES_IN_A_ROW:
                return found._replace(stopped=f"{failures} commits in a row do not pass their own tests here")
            name = commit.sha[:10]
            if not commit.parents or not (tests := _tests_beside_code(repo, commit)):
                found.skipped[name] = NOT_BOTH if commit.parents else "it has no commit before it"
                continue
            progress(f"trying the check before and after {name} {start_of(plain_line(commit.subject), 50)}")
            task, problem = _fit_task(project, _task(project, name, commit, tests))
            failures = failures + 1 if problem and problem.startswith(FAILS_AS_LANDED) else 0
            if problem:
                found.skipped[name] = problem
            else:
                found.tasks.append(replace(task, description=_description(repo, commit, tests)))
    except KeyboardInterrupt:
        if not found.tasks:
            raise
        return found._replace(stopped="it was interrupted")
    return found._replace(stopped=f"only {_MOST_READ:,} are read" if len(commits) > _MOST_READ else "")


def _tests_beside_code(repo: Repo, commit: Commit) -> list[str]:
    """The files with tests that it adds or changes, if it changes code too."""
    tests, has_code = [], False
    for entry in changes.entries(repo, commit.parents[0], commit.sha):
        if looks_like_settings(entry.path):
            continue
        if is_test(entry.path):
            tests += [entry.path] if entry.new_mode != changes.ABSENT else []
        elif entry.path.endswith(".rs"):
            code, inline = inline_tests_changed(repo, commit.parents[0], commit.sha, entry)
            tests, has_code = tests + [entry.path] * inline, has_code or code
        else:
            has_code |= not _PROSE.search(entry.path)
    return tests if has_code else []


def _task(project: Project, name: str, commit: Commit, tests: list[str]) -> OwnTask:
    return OwnTask(
        name=name,
        title=start_of(plain_line(commit.subject), 200) or f"Commit {name}",
        repository=str(project.folder),
        before=commit.parents[0],
        landed=commit.sha,
        tests=tuple(storable(path) for path in tests if is_test(path)),
    )


def _fit_task(project: Project, bare: OwnTask) -> tuple[OwnTask, str | None]:
    """With the first commands that work for it, or else with why the last ones did not."""
    task, problem = bare, None
    try:
        for check, setup in _commands(project, bare.landed):
            task = replace(bare, check=check, setup=setup)
            problem = Examiner(task, project.sandbox).why_unfit()
            if not (problem and problem.startswith(FAILS_AS_LANDED)):
                break
    except OfficeError as error:
        if error.code != "git":
            raise
        return task, error.message
    return task, problem if task.check else "no check is configured, and its files show none"


def _commands(project: Project, commit: str) -> Iterator[tuple[str, str]]:
    """Today's check and set-up step, then that commit's, since a project changes its tools."""
    if project.check:
        yield project.check, project.setup
    with tracked(None, on_server=False) as resources:
        repo = Repo(resources.folder / "repository", resources.tree)
        copy_at(repo, Origin(project.folder, commit))
        shown, setup = detect_check(repo.path), detect_setup(repo.path)
    if shown and not (setup == project.setup and all(command in project.check for command in shown)):
        yield " && ".join(shown), setup
    if shown and setup and any(is_virtualenv(project.folder / name) for name in VIRTUALENVS):
        yield " && ".join(shown), ""  # What was pinned then may not run any more, and the user's own does.


def _description(repo: Repo, commit: Commit, tests: list[str]) -> str:
    message = start_of(_TRAILER.sub("", plain_text(commit.message)).strip(), 20_000)
    names = _new_names(repo, commit, tests)
    needed = f"The tests use these names, which the project does not have yet: {', '.join(names)}."
    return "\n\n".join(filter(None, (message, needed if names else "", _RULES)))


def _new_names(repo: Repo, commit: Commit, tests: list[str]) -> list[str]:
    """What the change brings in and its tests rely on. No right answer could guess these."""
    in_tests, in_code = set[str](), set[str]()
    for changed in changes.diff(repo, commit.parents[0], commit.sha, context=0):
        path = changed.file.path
        added = " ".join(line.text for hunk in changed.hunks for line in hunk.lines if line.kind == "added")
        if is_test(path):
            in_tests.update(_NAME.findall(added))
        elif path in tests:
            code, _, inline = added.partition("#[test]")
            in_code.update(_NAME.findall(code))
            in_tests.update(_NAME.findall(inline))
        elif not (_PROSE.search(path) or looks_like_settings(path)):
            in_code.update(_NAME.findall(f"{path} {added}"))
    in_paths = _NAME.findall(" ".join(trees.paths(repo, commit.parents[0])))
    shared = (in_tests & in_code).difference(in_paths)
    return sorted(shared - trees.words_in(repo, commit.parents[0], shared))[:_MOST_NAMES]
