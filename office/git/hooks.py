"""The user's hooks that plain git would have run."""

from office.base.errors import OfficeError
from office.git.branch_move import checkouts_of
from office.git.repo import NO_HOOKS, Repo


def after_merge(repo: Repo, branch: str, before: str) -> list[str]:
    """Run post-merge, which often installs dependencies. As in git it cannot undo anything, only complain."""
    try:
        for checkout in checkouts_of(repo, branch):
            checkout.run(*NO_HOOKS, "update-ref", "ORIG_HEAD", before)  # Such hooks compare with it.
            checkout.run("hook", "run", "--ignore-missing", "post-merge", "--", "0")
    except OfficeError as error:
        return [f"The post-merge hook failed: {error.message}"]
    return []
