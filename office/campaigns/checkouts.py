"""The repository of a run, and commands run in it."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from office.base.errors import OfficeError
from office.base.processes import run_streaming
from office.base.text import end_of, plain_line
from office.campaigns.scenario import Case, Origin
from office.git import throwaway
from office.git.repo import Repo, without_git
from office.git.throwaway import NewCommit
from office.records.sandbox import Sandbox
from office.workspace.environment import stand_in_for_virtualenvs, variables
from office.workspace.sandbox.spawn import in_own_repository
from office.workspace.set_up import hide_what_was_installed

COMMAND_SECONDS = 1800
_START = NewCommit("Start the project", {"README.md": "# Project\n"})
_TAIL = 300
_RULER = re.compile(r"([=_*~-])\1{3,}")


def create(repo: Repo, case: Case) -> dict[str, str]:
    """Make the repository, on main. Returns the ids of the named commits."""
    if case.origin:
        copy_at(repo, case.origin)
        return {}
    throwaway.create(repo)
    commits = [_START, *case.commits]
    ids = throwaway.write_commits(repo, commits)
    throwaway.check_out(repo)
    return {commit.name: found for commit, found in zip(commits, ids, strict=True) if commit.name}


def copy_at(repo: Repo, origin: Origin) -> None:
    throwaway.create(repo, origin.repository)
    throwaway.fetch(repo, *origin)
    throwaway.check_out(repo, origin.commit)


@dataclass(frozen=True)
class Commands:
    """Runs commands in `repo`. `original` is the user's checkout, whose code they must not pick up."""

    repo: Repo
    original: Path | None
    sandbox: Sandbox | None = None
    cancel: threading.Event | None = None

    def variables(self) -> dict[str, str]:
        return variables(self.original, self.repo.path) if self.original else {}

    def set_up(self, command: str) -> str | None:
        """How the set-up step failed, or None when it passed."""
        if not command.strip():
            if self.original:
                stand_in_for_virtualenvs(self.original, self.repo)
            return None
        failure = self.run(["sh", "-c", command])
        hide_what_was_installed(self.repo)
        return failure and f"the set-up step {failure}"

    def run(self, argv: Sequence[str | Path]) -> str | None:
        """How the command failed, or None when it passed."""
        tail, env = "", without_git() | self.variables() | self.repo.env

        def keep(text: str) -> None:
            nonlocal tail
            tail = (tail + text)[-50 * _TAIL :]  # Cut again once its colours are gone.

        with in_own_repository(self.sandbox or Sandbox(), self.repo.path) as enclosure:
            ending = run_streaming(
                enclosure.command(argv),
                cwd=self.repo.path,
                env=enclosure.environment(env),
                on_output=keep,
                timeout=COMMAND_SECONDS,
                cancel=self.cancel,
            )
        if ending.how == "cancelled":
            raise OfficeError("cancelled", "The run was stopped.", "Run the campaign again to go on.")
        how = f"exited {ending.status}" if ending.how == "exited" else f"ran for over {COMMAND_SECONDS} s"
        said = end_of(_RULER.sub(r"\1\1\1", plain_line(tail)), _TAIL)
        return None if ending.ok else f"{how}: {said or 'no output'}"
