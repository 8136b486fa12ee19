"""GitHub's side of a pull request, through the user's own `gh` and its login."""

import msgspec

from office.git.gh import Gh
from office.git.repo import Repo
from office.records.remotes import Checks

_GOOD = {"SUCCESS", "NEUTRAL", "SKIPPED"}
_UNFINISHED = {"", "PENDING", "EXPECTED"}


class _Check(msgspec.Struct):
    """A check run has a conclusion, once it has ended. A commit status has a state."""

    conclusion: str | None = None
    state: str | None = None


class _Commit(msgspec.Struct):
    oid: str


class Pull(msgspec.Struct, rename="camel"):
    number: int
    url: str
    state: str  # OPEN, CLOSED or MERGED.
    head_ref_oid: str = ""
    body: str = ""
    is_cross_repository: bool = False
    merge_commit: _Commit | None = None
    status_check_rollup: list[_Check] | None = None

    @property
    def checks(self) -> Checks:
        results = {check.conclusion or check.state or "" for check in self.status_check_rollup or ()}
        if results - _GOOD - _UNFINISHED:
            return "failing"
        return "pending" if results & _UNFINISHED else "passing" if results else "none"


FIELDS = ",".join(Pull.__struct_encode_fields__)


class GitHub:
    def __init__(self, repo: Repo, remote: str) -> None:
        self._gh = Gh(repo, remote)
        self.repository = self._gh.repository

    def find_open(self, head: str, base: str) -> Pull | None:
        """A fork may have a branch of the same name, and that one is not ours."""
        words = ("pr", "list", "--head", head, "--base", base, "--state", "open", "--json", FIELDS)
        return next(
            (pull for pull in self._gh.json(list[Pull], *words) if not pull.is_cross_repository), None
        )

    def view(self, number_or_url: int | str) -> Pull:
        return self._gh.json(Pull, "pr", "view", str(number_or_url), "--json", FIELDS)

    def create(self, head: str, base: str, title: str, body: str) -> Pull:
        words = ("pr", "create", "--head", head, "--base", base, "--title", title, "--body-file", "-")
        return self.view(self._gh.run(*words, stdin=body).strip().rpartition("\n")[2])

    def set_body(self, number: int, body: str) -> Pull:
        self._gh.run("pr", "edit", str(number), "--body-file", "-", stdin=body)
        return self.view(number)
