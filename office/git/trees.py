"""Questions about all the files of one commit."""

import os
from collections.abc import Iterable

from office.git.repo import Repo


def paths(repo: Repo, commit: str) -> list[str]:
    return repo.fields("ls-tree", "-rz", "--name-only", "--end-of-options", commit)


def ids_by_path(repo: Repo, commit: str) -> dict[str, str]:
    entries = (entry.partition("\t") for entry in repo.fields("ls-tree", "-rz", commit))
    return {path: about.split()[2] for about, _, path in entries}


def matches(repo: Repo, commit: str, pattern: str, glob: str) -> set[str]:
    """Each text that an extended regular expression finds in the files that `glob` names."""
    return _grep(repo, "-E", "-e", pattern, commit, "--", glob)


def words_in(repo: Repo, commit: str, words: Iterable[str]) -> set[str]:
    """Those of the `words` that some file holds as a whole."""
    listed = "".join(f"{word}\n" for word in words)
    return _grep(repo, "-F", "-w", "-f", "-", commit, "--", stdin=os.fsencode(listed)) if listed else set()


def store_blob(repo: Repo, content: bytes) -> str:
    return repo.run("hash-object", "-w", "--no-filters", "--stdin", stdin=content)


def _grep(repo: Repo, *args: str, stdin: bytes = b"") -> set[str]:
    plain = ("-h", "-o", "-I", "--no-line-number", "--no-column", "--no-color", "--no-textconv")
    return set(repo.run("grep", *plain, *args, stdin=stdin, ok=(0, 1)).splitlines())
