"""Running the user's own `gh`, with its login, on the repository of a remote."""

import subprocess
from typing import TypeVar

import msgspec

from office.base.errors import OfficeError
from office.base.text import end_of
from office.git import remotes
from office.git.repo import Repo, without_git

T = TypeVar("T")

_SECONDS = 120
_QUIET = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}
_NOT_INHERITED = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_REPO", "GH_DEBUG")


class Gh:
    def __init__(self, repo: Repo, remote: str) -> None:
        self._folder = repo.path
        # HOST/OWNER/REPO. Without one, gh works it out from the folder's remotes.
        self.repository = remotes.hosted_name(repo.setting(f"remote.{remote}.url") or "")

    def json(self, kind: type[T], *words: str) -> T:
        try:
            return msgspec.json.decode(self.run(*words), type=kind)
        except msgspec.DecodeError as error:
            raise OfficeError(
                "github", f"gh gave an answer that office cannot read: {error}.", "Upgrade gh."
            ) from error

    def run(self, *words: str, stdin: str = "") -> str:
        env = {name: value for name, value in without_git().items() if name not in _NOT_INHERITED} | _QUIET
        try:
            done = subprocess.run(
                ["gh", *words, *(["--repo", self.repository] if self.repository else [])],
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
                "no-gh", "This needs gh, GitHub's command.", "Install it, then run: gh auth login"
            ) from error
        except subprocess.TimeoutExpired as error:
            raise OfficeError("github", f"gh gave no answer within {_SECONDS} s.", "Try again.") from error
        if done.returncode:
            cause = end_of(done.stderr.strip(), 1000)
            raise OfficeError("github", f"gh {' '.join(words[:2])} failed: {cause}", "See: gh auth status")
        return done.stdout
