"""Branches and other refs that no checkout has to follow. `branch_move` is for those that one does."""

from office.git.repo import Repo, branch_ref


def set_branch(repo: Repo, branch: str, new: str, old: str | None, reason: str) -> None:
    """Fails unless the branch is still at `old`. None: it must not exist."""
    repo.run("update-ref", "-m", reason, branch_ref(branch), new, old or "")


def delete_branch(repo: Repo, branch: str, at: str | None = None) -> None:
    """With `at`, this fails if the branch has moved on."""
    repo.run("update-ref", "-d", branch_ref(branch), *([at] if at else []))


def keep(repo: Repo, ref: str, commit: str) -> None:
    """Name a commit by a ref of office's own, so that git never prunes it."""
    repo.run("update-ref", ref, commit)


def tags(repo: Repo) -> dict[str, str]:
    """By name, what each stands for. An annotated one is followed."""
    form = "--format=%(refname:lstrip=2) %(objectname) %(*objectname)"
    lines = repo.run("for-each-ref", form, "refs/tags").splitlines()
    return {words[0]: words[-1] for words in map(str.split, lines)}


def default_branch_of_origin(repo: Repo) -> str:
    """Empty when the clone does not know it."""
    head = repo.run("symbolic-ref", "-q", "refs/remotes/origin/HEAD", ok=(0, 1, 128))
    return head.removeprefix("refs/remotes/origin/")
