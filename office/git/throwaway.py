"""Repositories that exist for one trial, in which the user's own git settings decide nothing."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from office.git.repo import NO_HOOKS, OWN_IDENTITY, Repo

MAIN = "main"
_FIRST_SECOND = 1_750_000_000  # With fixed dates, the same commits always get the same ids.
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


class NewCommit(NamedTuple):
    """A branch that does not exist yet starts from where main is then. None deletes a file."""

    message: str
    files: Mapping[str, str | None]
    name: str = ""
    branch: str = MAIN


def create(repo: Repo, like: Path | None = None) -> None:
    """An empty repository on main, which can take the objects of the repository `like`."""
    object_format = Repo(like).run("rev-parse", "--show-object-format") if like else "sha1"
    repo.path.mkdir()
    repo.run("init", "--quiet", "--template=", f"--initial-branch={MAIN}", f"--object-format={object_format}")
    with (repo.git_dir / "config").open("a") as config:
        config.write(_SETTINGS)


def write_commits(repo: Repo, commits: Sequence[NewCommit]) -> list[str]:
    """Returns their ids."""
    stream, made = b"", {MAIN}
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
    return repo.run("fast-import", "--quiet", stdin=stream).split()


def fetch(repo: Repo, source: Path, commit: str) -> None:
    """That commit and nothing that came after it. The source is only read."""
    options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--update-shallow", "--no-recurse-submodules")
    local = ("-c", "protocol.version=2", "-c", "protocol.file.allow=always")
    repo.run(*NO_HOOKS, *local, "fetch", *options, "--", source, commit)


def check_out(repo: Repo, commit: str = MAIN) -> None:
    """Move main and the files there."""
    repo.run("reset", "--quiet", "--hard", commit, "--")


def _data(text: str) -> bytes:
    return b"data %d\n%s\n" % (len(text.encode()), text.encode())
