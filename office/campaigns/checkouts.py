"""The repository of a run, and commands run in it."""

import threading
from collections.abc import Sequence
from pathlib import Path

from office.base.errors import OfficeError
from office.base.processes import run_streaming
from office.base.text import end_of
from office.campaigns.scenario import Case, Commit, Origin
from office.campaigns.state import MAIN
from office.git.repo import NO_HOOKS, OWN_IDENTITY, Repo, without_git
from office.records.sandbox import Sandbox
from office.workspace.sandbox.spawn import in_own_repository

COMMAND_SECONDS = 1800
_START = Commit("Start the project", {"README.md": "# Project\n"})
_FIRST_SECOND = 1_750_000_000  # With fixed dates, every arm gets the same commit ids.
_TAIL = 300
# The user's own git settings must not decide how an arm fares.
_SETTINGS = """\
[user]
\tname = Agent
\temail = agent@localhost
[commit]
\tgpgSign = false
[tag]
\tgpgSign = false
[core]
\tautocrlf = false
\thooksPath = /dev/null
\texcludesFile = /dev/null
\tattributesFile = /dev/null
[merge]
\tconflictStyle = merge
[rerere]
\tenabled = false
"""


def create(repo: Repo, case: Case) -> dict[str, str]:
    """Make the repository, on main. Returns the ids of the named commits."""
    if case.origin:
        copy_at(repo, case.origin)
        return {}
    _init(repo, "sha1")
    commits, made = [_START, *case.commits], {MAIN}
    stream = b""
    for number, commit in enumerate(commits, 1):
        parent = "" if commit.branch in made else f"from refs/heads/{MAIN}\n"
        made.add(commit.branch)
        who = f"{OWN_IDENTITY['GIT_AUTHOR_NAME']} <{OWN_IDENTITY['GIT_AUTHOR_EMAIL']}>"
        signed = f"committer {who} {_FIRST_SECOND + number} +0000"
        header = f"commit refs/heads/{commit.branch}\nmark :{number}\n{signed}\n"
        stream += header.encode() + _data(f"{commit.message}\n") + parent.encode()
        for path, text in commit.files.items():
            stream += (
                f"D {path}\n".encode() if text is None else f"M 644 inline {path}\n".encode() + _data(text)
            )
        stream += f"\nget-mark :{number}\n".encode()
    ids = repo.run("fast-import", "--quiet", stdin=stream).split()
    repo.run("reset", "--quiet", "--hard")
    return {commit.name: found for commit, found in zip(commits, ids, strict=True) if commit.name}


def copy_at(repo: Repo, origin: Origin) -> None:
    """A new repository with that commit on main, and nothing that came after it. The origin is only read."""
    _init(repo, Repo(origin.repository).run("rev-parse", "--show-object-format"))
    fetch(repo, origin)
    repo.run("reset", "--quiet", "--hard", origin.commit)


def fetch(repo: Repo, origin: Origin) -> None:
    options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--update-shallow", "--no-recurse-submodules")
    local = ("-c", "protocol.version=2", "-c", "protocol.file.allow=always")
    repo.run(*NO_HOOKS, *local, "fetch", *options, "--", origin.repository, origin.commit)


def set_up(repo: Repo, command: str, cancel: threading.Event | None, sandbox: Sandbox | None) -> None:
    if command.strip() and (failure := run_in(repo, ["sh", "-c", command], cancel, sandbox)):
        raise OfficeError("setup-failed", f"The set-up step {failure}.", "Correct the task's `setup`.")


def run_in(
    repo: Repo, argv: Sequence[str | Path], cancel: threading.Event | None, sandbox: Sandbox | None
) -> str | None:
    """How the command failed, or None when it passed."""
    tail = ""

    def keep(text: str) -> None:
        nonlocal tail
        tail = end_of(tail + text, _TAIL)

    with in_own_repository(sandbox or Sandbox(), repo.path) as enclosure:
        argv, env = enclosure.command(argv), enclosure.environment(without_git() | repo.env)
        ending = run_streaming(
            argv, cwd=repo.path, env=env, on_output=keep, timeout=COMMAND_SECONDS, cancel=cancel
        )
    if ending.how == "cancelled":
        raise OfficeError("cancelled", "The run was stopped.", "Run the campaign again to go on.")
    how = f"exited {ending.status}" if ending.how == "exited" else f"ran for over {COMMAND_SECONDS} s"
    return None if ending.ok else f"{how}: {' '.join(tail.split()) or 'no output'}"


def _init(repo: Repo, object_format: str) -> None:
    repo.path.mkdir()
    repo.run("init", "--quiet", "--template=", f"--initial-branch={MAIN}", f"--object-format={object_format}")
    with (repo.git_dir / "config").open("a") as config:
        config.write(_SETTINGS)


def _data(text: str) -> bytes:
    return b"data %d\n%s\n" % (len(text.encode()), text.encode())
