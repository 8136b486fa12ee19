"""Where the branch of a pull request goes: to the upstream's own repository, or to a fork of it."""

from typing import NamedTuple

from office.base.errors import OfficeError
from office.git import remotes
from office.git.gh import Gh
from office.git.repo import Repo
from office.landing.github import Access


class Head(NamedTuple):
    remote: str
    owner: str


def head_for(repo: Repo, gh: Gh, upstream: str, branches: tuple[str, ...], standing: Access) -> Head:
    """Git's own settings decide. Without any, someone who may not push there uses the fork that they own."""
    chosen = remotes.push_remote(repo, *branches) or upstream
    pushed_to = remotes.repository_of(repo, chosen, for_push=True)
    if pushed_to and pushed_to.casefold() != gh.repository.casefold():
        if pushed_to.split("/")[0].casefold() != gh.host.casefold():
            raise OfficeError(
                "push-refused",
                f"git pushes to {chosen}, which is {pushed_to} and so no fork of {gh.repository}.",
                f"Name another remote with: git config branch.{branches[-1]}.pushRemote REMOTE",
            )
        return Head(chosen, pushed_to.split("/")[1])
    if standing.may_push:
        return Head(chosen, gh.owner)
    own = f"{gh.host}/{standing.login}/".casefold()
    names = {name: (remotes.repository_of(repo, name, for_push=True) or "") for name in remotes.names(repo)}
    if fork := next((name for name, found in names.items() if found.casefold().startswith(own)), None):
        return Head(fork, standing.login)
    raise OfficeError(
        "push-refused",
        f"{standing.login} may not push to {gh.repository}, and no remote here is a fork of theirs.",
        "Make one with `gh repo fork --remote --remote-name fork`, then merge again.",
    )
