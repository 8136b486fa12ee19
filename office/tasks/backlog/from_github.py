"""A repository's open issues as a list of tasks, and the way from such a task back to its issue."""

import re
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from office.base.errors import OfficeError
from office.base.text import require_utf8
from office.context import Office
from office.git import remotes
from office.git.gh import Gh
from office.records.imports import GitHubIssue
from office.tasks.backlog.entries import MOST_TASKS, Entry, Row, TaskList, checked_entry
from office.tasks.model import Task

_ISSUE_URL = r"https://(?P<host>[^/\s]+)/(?P<repository>[\w.-]+/[\w.-]+)/issues/(?P<number>\d+)"
# First in the description, since a list of tasks has only the start of each.
_LINK_LINE = re.compile(f"GitHub issue: (?P<url>{_ISSUE_URL})$", re.MULTILINE)


class _Issue(msgspec.Struct):
    number: int
    title: str
    url: str
    body: str | None = None


def read_github(office: Office, labels: Sequence[str] = ()) -> TaskList:
    """The open issues that have all of these labels, oldest first."""
    upstream = remotes.upstream_of(office.repo, office.base)
    gh = Gh.of_remote(office.repo, upstream.remote if upstream else "origin")
    words = ["issue", "list", "--state", "open", "--limit", str(MOST_TASKS + 1)]
    for label in labels:
        words += ["--label", require_utf8(label)]
    found = gh.json(list[_Issue], *words, "--json", ",".join(_Issue.__struct_fields__))
    if len(found) > MOST_TASKS:
        message = f"GitHub has over {MOST_TASKS:,} such issues, which is the limit."
        raise OfficeError("too-large", message, "Take them a label at a time.")
    entries = [_entry(issue) for issue in sorted(found, key=lambda issue: issue.number)]
    return TaskList(gh.repository, entries)


def linked_issue(description: str) -> str | None:
    found = _LINK_LINE.match(description)
    return found["url"] if found else None


def closing_line(office: Office, task: Task, repository: str) -> str | None:
    """What makes a pull request in HOST/OWNER/REPO close the task's issue. None: it has no issue."""
    record = office.store.get(GitHubIssue, task.id)
    url = record.url if record else linked_issue(task.description)  # A teammate's import left no record here.
    if not url or not (issue := re.fullmatch(_ISSUE_URL, url)):
        return None
    is_here = f"{issue['host']}/{issue['repository']}".casefold() == repository.casefold()
    return f"Closes {'' if is_here else issue['repository']}#{issue['number']}"


def _entry(issue: _Issue) -> Entry:
    description = f"GitHub issue: {issue.url}\n\n{issue.body or ''}"
    values = {"id": f"#{issue.number}", "title": issue.title, "description": description}
    try:
        return replace(checked_entry(Row(0, values)), github_issue=issue.url)
    except OfficeError as error:
        raise OfficeError(error.code, f"{issue.url}: {error.message}", error.fix) from error
