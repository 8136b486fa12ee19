"""Submodules in a new worktree, taken from the copies on this machine where they have the commit."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from office.git import fence, filters
from office.git.changes import SUBMODULE
from office.git.repo import NO_HOOKS, Repo


def populate(checkout: Repo, sources: Sequence[Path]) -> None:
    """Check out each empty submodule that one of the `sources`, other checkouts of the project, has."""
    for path, commit in _pinned(checkout):
        copies = [source / path for source in sources if (source / path / ".git").exists()]
        target = checkout.path / path
        if (
            not copies
            or os.path.lexists(target / ".git")
            or target.resolve() != checkout.path.resolve() / path
        ):
            continue
        if holder := next((copy for copy in copies if Repo(copy).resolve(commit)), None):
            _clone(checkout, Repo(holder), target, commit)
        else:
            _unfenced(checkout).run(
                *NO_HOOKS, "--literal-pathspecs", "submodule", "update", "--init", "--", path
            )
        populate(Repo(target, checkout.env), copies)


def only_here(checkout: Repo, home: Path) -> list[str]:
    """The submodules with a commit that is neither on a remote nor in the checkout `home`."""
    found = []
    for path, _ in _pinned(checkout):
        if not (checkout.path / path / ".git").exists():
            continue
        inner, copy = Repo(checkout.path / path), home / path
        unpushed = inner.run("rev-list", "--all", "--not", "--remotes", "--tags").split()
        if any(not (copy / ".git").exists() or not Repo(copy).resolve(commit) for commit in unpushed):
            found.append(path)
        found += (f"{path}/{nested}" for nested in only_here(inner, copy))
    return found


def _unfenced(checkout: Repo) -> Repo:
    """To make a submodule anew, git must write the real git folder. Not so for a nested repository's."""
    found = fence.around(checkout.path)
    if not found or found.confines_all:
        return checkout
    named = {"GIT_DIR": str(checkout.git_dir), "GIT_WORK_TREE": str(checkout.path)}
    return Repo(checkout.path, checkout.env | named, fenced=False)


def _pinned(checkout: Repo) -> Iterator[tuple[str, str]]:
    if (checkout.path / ".gitmodules").exists():
        for line in checkout.fields("ls-files", "-z", "--stage"):
            if line.startswith(SUBMODULE):
                facts, _, path = line.partition("\t")
                yield path, facts.split()[1]


def _personal_settings(repo: Repo) -> dict[str, str]:
    """A clone elsewhere loses those that the user's copy has in its own config, or by `includeIf`."""
    names = r"^((user|filter|gpg)\..*|commit\.gpgsign|core\.sshcommand)$"
    entries = repo.run("config", "-z", "--get-regexp", names, ok=(0, 1)).split("\0")[:-1]
    return {
        key: value if found else "true" for key, found, value in (each.partition("\n") for each in entries)
    }


def _clone(checkout: Repo, holder: Repo, target: Path, commit: str) -> None:
    local = ("-c", "protocol.file.allow=always")
    options = ("-q", "--no-checkout", "-o", "origin")
    Repo(Path("/"), checkout.env).run(*NO_HOOKS, *local, "clone", *options, "--", holder.path, target)
    inner = Repo(target, checkout.env)
    own = _personal_settings(inner)
    for key, value in _personal_settings(holder).items() - own.items():
        inner.run("config", "--", key, value)
    filters.lend_keys(holder, inner)
    inner.run(*NO_HOOKS, "checkout", "-q", "--detach", commit)
    if url := holder.setting("remote.origin.url"):
        inner.run("config", "remote.origin.url", url)
