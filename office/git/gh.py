"""Running the user's own `gh`, with its login."""

import subprocess
from typing import Generic, TypeVar

import msgspec

from office.base.errors import OfficeError
from office.base.text import end_of
from office.git import remotes
from office.git.repo import Repo, without_git

T = TypeVar("T")

_SECONDS = 120
_QUIET = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}
_WITH_ESCAPES = "--allow-escape-sequences"
_NOT_INHERITED = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_REPO", "GH_DEBUG")


class _Answer(msgspec.Struct, Generic[T]):
    data: T


class _Named(msgspec.Struct):
    url: str


class _Refusal(msgspec.Struct):
    """gh prints only the heading of a REST error. The causes are in the body."""

    errors: list[dict[str, object] | str] = []


class Gh:
    def __init__(self, repo: Repo, repository: str) -> None:
        """`repository` is HOST/OWNER/REPO."""
        self._repo, self.repository = repo, repository
        self.host, self.owner, self.name = repository.split("/")

    @classmethod
    def of_remote(cls, repo: Repo, remote: str) -> "Gh":
        """Where the remote's address names no repository, gh works one out from the folder."""
        name = remotes.repository_of(repo, remote)
        name = name or remotes.hosted_name(_decoded(_Named, _run(repo, "repo", "view", "--json", "url")).url)
        if not name:
            fix = f"See its address with: git remote get-url {remote}"
            raise OfficeError("github", f"The remote {remote} is not a repository on GitHub.", fix)
        return cls(repo, name)

    def json(self, kind: type[T], *words: str) -> T:
        return _decoded(kind, _run(self._repo, *words, "--repo", self.repository))

    def query(self, kind: type[T], query: str, **variables: object) -> T:
        """It gets `$owner` and `$name` too."""
        body = {"query": query, "variables": {"owner": self.owner, "name": self.name, **variables}}
        return _decoded(_Answer[kind], self._api("POST", "graphql", body)).data  # type: ignore[valid-type]

    def rest(self, kind: type[T], method: str, route: str, body: object = None) -> T:
        """`route` is below the repository's own."""
        return _decoded(kind, self._api(method, f"repos/{self.owner}/{self.name}/{route}", body))

    def download(self, route: str) -> str:
        """A text, colours and all. A new gh wants a flag for those, which an old one does not know."""
        whole = f"repos/{self.owner}/{self.name}/{route}"
        try:
            return self._api("GET", whole, None)
        except OfficeError as error:
            if _WITH_ESCAPES not in error.message:
                raise
            return self._api("GET", whole, None, _WITH_ESCAPES)

    def _api(self, method: str, route: str, body: object, *flags: str) -> str:
        words = ["api", route, "--hostname", self.host, "--method", method, *flags]
        if body is None:
            return _run(self._repo, *words)
        return _run(self._repo, *words, "--input", "-", stdin=msgspec.json.encode(body).decode())


def _decoded(kind: type[T], text: str) -> T:
    try:
        return msgspec.json.decode(text, type=kind)
    except msgspec.DecodeError as error:
        raise OfficeError(
            "github", f"gh gave an answer that office cannot read: {error}.", "Upgrade gh."
        ) from error


def _run(repo: Repo, *words: str, stdin: str = "") -> str:
    env = {name: value for name, value in without_git().items() if name not in _NOT_INHERITED} | _QUIET
    try:
        done = subprocess.run(
            ["gh", *words],
            cwd=repo.path,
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
            "no-gh", "This needs gh, GitHub's command.", "Install it, then run: gh auth login"
        ) from error
    except subprocess.TimeoutExpired as error:
        raise OfficeError("github", f"gh gave no answer within {_SECONDS} s.", "Try again.") from error
    if done.returncode:
        said = done.stderr.strip().removeprefix("gh: ")
        cause = " ".join([said, *(each for each in _causes(done.stdout) if each not in said)])
        raise OfficeError(
            "github", f"gh {' '.join(words[:2])} failed: {end_of(cause, 1000)}", "See: gh auth status"
        )
    return done.stdout


def _causes(body: str) -> list[str]:
    try:
        errors = msgspec.json.decode(body, type=_Refusal).errors
    except msgspec.DecodeError:
        return []
    return [str(each.get("message", each) if isinstance(each, dict) else each) for each in errors]
