"""What an import has filed, so that the next one files none of it again."""

from datetime import datetime

from office.records.store import Record


class Imported(Record, kw_only=True):
    """One entry of a list. It is written before its task is filed, under the token of that filing."""

    KIND = "imports"
    source: str  # The list's name.
    title: str
    fingerprint: str  # Of its title and description, or of its GitHub issue.
    at: datetime
    task_id: str | None = None  # None: the filing has not ended.


class GitHubIssue(Record, kw_only=True):
    """The issue that a task was imported from, and that its pull request closes. Keyed by task id."""

    KIND = "github-issues"
    url: str
