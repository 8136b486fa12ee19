"""Which files of a checkout git tracks, ignores or does not know."""

import os
from pathlib import Path

from office.git.repo import Repo


def tracked(checkout: Repo, *pathspecs: str) -> list[str]:
    return checkout.fields("ls-files", "-z", "--", *pathspecs)


def is_tracked(checkout: Repo, path: str | os.PathLike[str]) -> bool:
    """For a folder: whether any file in it is."""
    return bool(tracked(checkout, f":(literal){path}"))


def tracked_links(checkout: Repo) -> list[str]:
    entries = checkout.fields("ls-files", "-z", "--stage")
    return [entry.partition("\t")[2] for entry in entries if entry.startswith("120000")]


def tracked_with_text(checkout: Repo, text: str) -> list[str]:
    """The text files that hold it now."""
    return checkout.call("grep", "-lIFz", "--no-color", "-e", text, ok=(0, 1)).text.split("\0")[:-1]


def tracked_but_ignored(checkout: Repo) -> list[str]:
    return checkout.fields("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")


def untracked(checkout: Repo) -> list[str]:
    """A folder with no tracked file is one entry, which ends in a slash."""
    return checkout.fields("ls-files", "-z", "--others", "--exclude-standard", "--directory")


def is_ignored(checkout: Repo, name: Path, is_folder: bool) -> bool:
    for inner in name.parents[:-1]:  # git answers for a submodule's files only inside it.
        if (checkout.path / inner / ".git").exists():
            return is_ignored(Repo(checkout.path / inner), name.relative_to(inner), is_folder)
    asked = os.fsencode(f"./{name}/" if is_folder else f"./{name}") + b"\0"
    return checkout.call("check-ignore", "-z", "--stdin", stdin=asked, ok=(0, 1, 128)).status == 0
