"""GitHub's side of a pull request, through `gh api`.

`gh pr` asks for fields of its own, and so breaks when GitHub retires one or a token may not read it.
"""

from datetime import datetime
from typing import Generic, TypeVar
from urllib.parse import quote

import msgspec

from office.base.errors import OfficeError
from office.git.gh import Gh

T = TypeVar("T")

_MOST_PAGES = 10
_SAID = "id url body createdAt isMinimized viewerDidAuthor author { __typename login }"

OPEN_PULLS = """query($owner: String!, $name: String!, $head: String!, $base: String!) {
  viewer { login }
  repository(owner: $owner, name: $name) {
    viewerPermission
    pullRequests(headRefName: $head, baseRefName: $base, states: [OPEN], first: 100) {
      nodes { number headRepositoryOwner { login } }
    }
  }
}"""
PULL = f"""query($owner: String!, $name: String!, $number: Int!) {{
  repository(owner: $owner, name: $name) {{
    pullRequest(number: $number) {{
      number url state body headRefOid mergeable reviewDecision mergeCommit {{ oid }}
      comments(last: 100) {{ nodes {{ {_SAID} }} }}
      reviews(last: 100) {{ nodes {{ {_SAID} state submittedAt authorCanPushToRepository }} }}
      reviewThreads(last: 100) {{
        nodes {{
          isResolved path line originalLine
          comments(last: 50) {{
            nodes {{
              {_SAID} diffHunk replyTo {{ id }} pullRequestReview {{ state authorCanPushToRepository }}
            }}
          }}
        }}
      }}
    }}
  }}
}}"""
CHECKS = """query($owner: String!, $name: String!, $commit: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    object(expression: $commit) {
      ... on Commit {
        statusCheckRollup {
          contexts(first: 100, after: $after) {
            pageInfo { hasNextPage endCursor }
            nodes {
              ... on StatusContext { name: context result: state url: targetUrl title: description }
              ... on CheckRun {
                name conclusion databaseId url: detailsUrl title summary
                checkSuite { app { slug } workflowRun { event workflow { name } } }
              }
            }
          }
        }
      }
    }
  }
}"""


class _Camel(msgspec.Struct, rename="camel", kw_only=True):
    pass


class _Page(_Camel):
    has_next_page: bool = False
    end_cursor: str | None = None


class Nodes(_Camel, Generic[T]):
    nodes: list[T] = []
    page_info: _Page | None = None


class Author(_Camel):
    login: str
    kind: str = msgspec.field(default="User", name="__typename")


class _Ref(_Camel):
    id: str = ""
    oid: str = ""
    slug: str = ""
    name: str = ""


class OfReview(_Camel):
    state: str
    author_can_push_to_repository: bool


class Said(_Camel, kw_only=True):
    """A comment in the conversation or on a line, or the text of a review."""

    id: str
    body: str
    created_at: datetime
    url: str = ""
    author: Author | None = None  # None: the account is deleted.
    is_minimized: bool = False
    viewer_did_author: bool = False
    # Of a review.
    state: str = ""
    submitted_at: datetime | None = None
    author_can_push_to_repository: bool = False
    # Of a comment on a line.
    diff_hunk: str = ""
    reply_to: _Ref | None = None
    pull_request_review: OfReview | None = None

    @property
    def login(self) -> str:
        return self.author.login if self.author else "a deleted account"

    @property
    def at(self) -> datetime:
        return self.submitted_at or self.created_at


class Thread(_Camel, kw_only=True):
    path: str
    comments: Nodes[Said]
    is_resolved: bool = False
    line: int | None = None  # None: the line has changed since.
    original_line: int | None = None


class Pull(_Camel, kw_only=True):
    number: int
    url: str
    state: str  # OPEN, CLOSED or MERGED.
    head_ref_oid: str
    body: str
    mergeable: str
    review_decision: str | None
    merge_commit: _Ref | None
    comments: Nodes[Said]
    reviews: Nodes[Said]
    review_threads: Nodes[Thread]


class _WorkflowRun(_Camel):
    event: str
    workflow: _Ref


class _Suite(_Camel):
    app: _Ref | None = None
    workflow_run: _WorkflowRun | None = None


class Check(_Camel, kw_only=True):
    """A check run has a conclusion, once it has ended. A commit status has a result."""

    name: str
    conclusion: str | None = None
    result: str | None = None
    database_id: int | None = None  # Grows with each run.
    url: str | None = None
    title: str | None = None
    summary: str | None = None
    check_suite: _Suite | None = None

    @property
    def outcome(self) -> str:
        return self.conclusion or self.result or "PENDING"

    @property
    def app(self) -> str:
        return self.check_suite.app.slug if self.check_suite and self.check_suite.app else ""

    @property
    def workflow(self) -> tuple[str, str]:
        """Its name, and the event that started it."""
        run = self.check_suite.workflow_run if self.check_suite else None
        return (run.workflow.name, run.event) if run else ("", "")


class _Listed(_Camel):
    number: int
    head_repository_owner: Author | None = None


class _Rollup(_Camel):
    contexts: Nodes[Check | None]


class _Commit(_Camel):
    status_check_rollup: _Rollup | None = None


class _Repository(_Camel):
    viewer_permission: str | None = None
    pull_requests: Nodes[_Listed] | None = None
    pull_request: Pull | None = None
    object: _Commit | None = None


class _Data(_Camel):
    repository: _Repository
    viewer: Author | None = None


class _Permission(msgspec.Struct):
    permission: str


class Access(msgspec.Struct):
    """Where the signed-in user stands with a repository and a branch."""

    login: str
    may_push: bool
    open_pulls: dict[str, int]  # By the owner of the branch, in lower case. Forks may use the same name.


def standing(gh: Gh, head: str, base: str) -> Access:
    found = gh.query(_Data, OPEN_PULLS, head=head, base=base)
    listed = found.repository.pull_requests.nodes if found.repository.pull_requests else []
    return Access(
        login=found.viewer.login if found.viewer else "",
        may_push=found.repository.viewer_permission not in ("READ", "TRIAGE"),  # An app has none.
        open_pulls={
            owner.login.casefold(): it.number for it in listed if (owner := it.head_repository_owner)
        },
    )


def view(gh: Gh, number: int) -> Pull:
    if pull := gh.query(_Data, PULL, number=number).repository.pull_request:
        return pull
    raise OfficeError("github", f"{gh.repository} has no pull request #{number}.", "See: gh auth status")


def checks(gh: Gh, commit: str) -> list[Check]:
    """Every run, also those that a later one has replaced. `commit` may be a branch."""
    found: list[Check] = []
    after = None
    for _ in range(_MOST_PAGES):
        answer = gh.query(_Data, CHECKS, commit=commit, after=after).repository.object
        if not answer or not answer.status_check_rollup:
            return found
        page = answer.status_check_rollup.contexts
        found += filter(None, page.nodes)
        if not page.page_info or not page.page_info.has_next_page:
            return found
        after = page.page_info.end_cursor
    raise OfficeError("github", f"It has over {len(found):,} checks.", "See them on GitHub.")


def create(gh: Gh, head: str, base: str, title: str, body: str) -> int:
    """`head` is OWNER:BRANCH."""
    return gh.rest(
        _Listed, "POST", "pulls", {"head": head, "base": base, "title": title, "body": body}
    ).number


def set_body(gh: Gh, number: int, body: str) -> None:
    gh.rest(_Listed, "PATCH", f"pulls/{number}", {"body": body})


def may_write(gh: Gh, login: str) -> bool:
    """GitHub tells only those who may write themselves. To others, nobody is known to."""
    try:
        found = gh.rest(_Permission, "GET", f"collaborators/{quote(login, safe='')}/permission")
    except OfficeError as error:
        if "HTTP 403" in error.message or "HTTP 404" in error.message:
            return False
        raise
    return found.permission in ("admin", "write")


def job_log(gh: Gh, check: Check) -> str:
    """Empty for a check that is no job of GitHub Actions, or whose log cannot be had."""
    try:
        return gh.download(f"actions/jobs/{check.database_id}/logs") if check.app == "github-actions" else ""
    except OfficeError:
        return ""
