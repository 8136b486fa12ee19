"""Reading stored blobs and commits, through one git process that GitPython keeps open.

GitPython's own classes for objects refuse a repository with SHA-256 ids, so its streams are used.
"""

import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, TYPE_CHECKING

from office.base.errors import OfficeError
from office.base.text import one_line
from office.git.repo import Repo, not_installed

if TYPE_CHECKING:
    from git import Git

_CHUNK = 1 << 20
_FOUND = re.compile(rb"[0-9a-f]{40,64} (\w+) (\d+)\n")


class Reader:
    """Not for two threads at once."""

    def __init__(self, repo: Repo, requests: IO[bytes], replies: IO[bytes]) -> None:
        self._repo, self._requests, self._replies = repo, requests, replies

    def file(self, commit: str, path: str) -> bytes | None:
        """None when nothing is at the path, or a folder or a submodule."""
        content = self._open(f"{commit}:{path}", "blob")
        return None if content is None else content.read()

    def blob(self, name: str) -> bytes:
        return self._require(name, "blob").read()

    def commit(self, commit: str) -> bytes:
        """Its headers, an empty line, and its message."""
        return self._require(commit, "commit").read()

    def sha256(self, blob: str) -> str:
        """The blob is streamed, so its size does not matter."""
        content, digest = self._require(blob, "blob"), hashlib.sha256()
        while chunk := content.read(_CHUNK):
            digest.update(chunk)
        return digest.hexdigest()

    def _require(self, name: str, kind: str) -> "Git.CatFileContentStream":
        if (content := self._open(name, kind)) is None:
            raise self._repo.failure(("cat-file",), f"the object {name} cannot be read")
        return content

    def _open(self, name: str, kind: str) -> "Git.CatFileContentStream | None":
        """The caller must read the stream to its end."""
        from git import Git

        asked = os.fsencode(name)
        with suppress(BrokenPipeError):  # Then there is no reply either.
            self._requests.write(asked + b"\0")
            self._requests.flush()
        if not (header := self._replies.readline()):
            raise self._repo.failure(("cat-file",), f"the object {name} cannot be read")
        if not (found := _FOUND.fullmatch(header)):
            if asked.startswith(header):  # git repeats the name, with its line feeds.
                for _ in range(asked.count(b"\n")):
                    self._replies.readline()
            return None
        content = Git.CatFileContentStream(int(found[2]), self._replies)
        if found[1].decode() == kind:
            return content
        content.read()
        return None


@contextmanager
def reading(repo: Repo) -> Iterator[Reader]:
    started = _start(repo)
    assert started.proc
    with started.proc as child:
        assert child.stdin and child.stdout
        try:
            yield Reader(repo, child.stdin, child.stdout)
        finally:
            with suppress(BrokenPipeError):  # Closing sends again what a git that has ended did not take.
                child.stdin.close()


def _start(repo: Repo) -> "Git.AutoInterrupt":
    try:
        from git import Git, GitCommandNotFound
    except ImportError as error:  # It runs git while it loads, in the folder of this process.
        raise _not_started(repo, error) from error

    if not repo.path.is_dir():  # GitPython would run git wherever this process is.
        raise repo.gone()
    command, env = repo.invocation("cat-file", "--batch", "-z")
    # GitPython passes on the whole environment, and has no way to take a variable out of it.
    unset = (part for name in os.environ.keys() - env.keys() for part in ("-u", name))
    try:
        return Git(repo.path).execute(
            ["env", *unset, *command],
            as_process=True,
            istream=subprocess.PIPE,
            env=env,
            start_new_session=True,
        )
    except GitCommandNotFound as error:
        raise _not_started(repo, error) from error


def _not_started(repo: Repo, error: Exception) -> OfficeError:
    if not repo.path.is_dir():
        return repo.gone()
    if not shutil.which("git"):
        return not_installed()
    return OfficeError("git", f"GitPython could not start git: {one_line(str(error))}", "Try again.")


def read_file(repo: Repo, commit: str, path: str) -> bytes | None:
    with reading(repo) as reader:
        return reader.file(commit, path)


def sha256_of_blobs(repo: Repo, ids: Iterable[str]) -> dict[str, str]:
    with reading(repo) as reader:
        return {blob: reader.sha256(blob) for blob in set(ids)}
