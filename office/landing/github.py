"""GitHub's side of a pull request, through the user's own `gh` and its login."""

import subprocess
from typing import TypeVar

import msgspec

from office.base.errors import OfficeError
from office.base.text import end_of
from office.git import remotes
from office.git.repo import Repo, without_git
from office.records.remotes import Checks

T = TypeVar("T")

_SECONDS = 120
_QUIET = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}
_NOT_INHERITED = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_REPO", "GH_DEBUG")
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
        self._folder = repo.path
        name = remotes.hosted_name(repo.setting(f"remote.{remote}.url") or "")
        self._which = ["--repo", name] if name else []  # Else gh works it out from the folder's remotes.

    def find_open(self, head: str, base: str) -> Pull | None:
        """A fork may have a branch of the same name, and that one is not ours."""
        words = ("list", "--head", head, "--base", base, "--state", "open", "--json", FIELDS)
        return next((pull for pull in self._json(list[Pull], *words) if not pull.is_cross_repository), None)

    def view(self, number_or_url: int | str) -> Pull:
        return self._json(Pull, "view", str(number_or_url), "--json", FIELDS)

    def create(self, head: str, base: str, title: str, body: str) -> Pull:
        words = ("create", "--head", head, "--base", base, "--title", title, "--body-file", "-")
        return self.view(self._run(*words, stdin=body).strip().rpartition("\n")[2])

    def set_body(self, number: int, body: str) -> Pull:
        self._run("edit", str(number), "--body-file", "-", stdin=body)
        return self.view(number)

    def _json(self, kind: type[T], *words: str) -> T:
        try:
            return msgspec.json.decode(self._run(*words), type=kind)
        except msgspec.DecodeError as error:
            raise OfficeError(
                "github", f"gh gave an answer that office cannot read: {error}.", "Upgrade gh."
            ) from error

    def _run(self, *words: str, stdin: str = "") -> str:
        env = {name: value for name, value in without_git().items() if name not in _NOT_INHERITED} | _QUIET
        try:
            done = subprocess.run(
                ["gh", "pr", *words, *self._which],
                cwd=self._folder,
                env=env,
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_SECONDS,
                start_new_session=True,
                check=False,
            )
        except FileNotFoundError as error:
            raise OfficeError(
                "no-gh", "Pull requests need gh, GitHub's command.", "Install it, then run: gh auth login"
            ) from error
        except subprocess.TimeoutExpired as error:
            raise OfficeError("github", f"gh gave no answer within {_SECONDS} s.", "Try again.") from error
        if done.returncode:
            cause = end_of(done.stderr.strip(), 1000)
            raise OfficeError("github", f"gh pr {words[0]} failed: {cause}", "See: gh auth status")
        return done.stdout
