"""A branch's upstream: fetching it and pushing beside it, with no prompt and no surprise from settings."""

import re
import subprocess
from typing import NamedTuple

from office.base.errors import OfficeError
from office.git.repo import Repo, branch_ref

FETCH_SECONDS = 60.0
_HOSTED = re.compile(
    r"(?:\w+://)?(?:[^/]*@)?((?:[\w-]+\.)+[A-Za-z]+)(?::\d+/|[:/])([\w.-]+/[\w.-]+?)(?:\.git)?/?"
)
_OVER_SSH = re.compile(r"ssh://(?:[^/]*@)?(\w[\w.-]*)(?::\d+)?/(.*)|(?:[^/:]*@)?(\w[\w.-]*):(?!//)(.*)")
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]+@")


class Upstream(NamedTuple):
    remote: str
    branch: str  # Its name on the remote.
    tracking: str  # The ref here that mirrors it.

    @property
    def name(self) -> str:
        return self.tracking.removeprefix("refs/remotes/")


def upstream_of(repo: Repo, branch: str) -> Upstream | None:
    """The branch that it tracks, else origin's branch of the same name."""
    twin = f"refs/remotes/origin/{branch}"
    shape = "--format=%(refname) %(upstream:remotename) %(upstream:remoteref) %(upstream)"
    rows = [
        line.split(" ") for line in repo.run("for-each-ref", shape, branch_ref(branch), twin).splitlines()
    ]
    for ref, remote, theirs, tracking in (row for row in rows if len(row) == 4):
        if ref == branch_ref(branch) and tracking.startswith("refs/remotes/"):
            return Upstream(remote, theirs.removeprefix("refs/heads/"), tracking)
        if ref == twin:
            return Upstream("origin", branch, twin)
    return None


def fetch(repo: Repo, upstream: Upstream, timeout: float = FETCH_SECONDS) -> None:
    """Bring the one tracking ref up to date, and touch nothing else."""
    only = ("--no-tags", "--no-prune", "--no-recurse-submodules", "--no-write-fetch-head", "--refmap=")
    spec = f"+{branch_ref(upstream.branch)}:{upstream.tracking}"
    _over_network(
        repo, "offline", upstream.remote, "fetch", "-q", *only, "--", upstream.remote, spec, timeout=timeout
    )


def ahead_behind(repo: Repo, ours: str, theirs: str) -> tuple[int, int]:
    ahead, behind = repo.run("rev-list", "--count", "--left-right", f"{ours}...{theirs}", "--").split()
    return int(ahead), int(behind)


def remote_tip(repo: Repo, remote: str, branch: str) -> str | None:
    """Where a push to that remote would find the branch."""
    ref, place = branch_ref(branch), repo.setting(f"remote.{remote}.pushurl") or remote
    lines = _over_network(repo, "offline", remote, "ls-remote", "--", place, ref, timeout=FETCH_SECONDS)
    return next((line.split()[0] for line in lines.splitlines() if line.split()[1] == ref), None)


def push(repo: Repo, remote: str, commit: str, branch: str, expected: str | None) -> None:
    """Set one branch of the remote, only while it is still at `expected`."""
    ref = branch_ref(branch)
    only = ("--no-follow-tags", "--recurse-submodules=check", f"--force-with-lease={ref}:{expected or ''}")
    args = ("-c", f"remote.{remote}.mirror=false", "push", "-q", *only, "--", remote, f"{commit}:{ref}")
    _over_network(repo, "push-refused", remote, *args, timeout=10 * FETCH_SECONDS)


def push_forward(repo: Repo, upstream: Upstream, commit: str) -> None:
    """Fast-forward the upstream branch to a commit. The remote refuses anything else."""
    remote, only = upstream.remote, ("--no-force", "--no-follow-tags", "--recurse-submodules=check")
    args = ("-c", f"remote.{remote}.mirror=false", "push", "-q", *only, "--", remote)
    spec = f"{commit}:{branch_ref(upstream.branch)}"
    _over_network(repo, "push-refused", remote, *args, spec, timeout=10 * FETCH_SECONDS)


def hosted_name(url: str) -> str | None:
    """HOST/OWNER/REPO, without any credentials. None for a path or an ssh alias."""
    found = _HOSTED.fullmatch(url.strip())
    return f"{found[1]}/{found[2]}" if found else None


def repository_of(repo: Repo, remote: str, for_push: bool = False) -> str | None:
    """HOST/OWNER/REPO behind a remote, through an ssh alias or a short form of git's `insteadOf`."""
    pushed_to = repo.setting(f"remote.{remote}.pushurl") if for_push else None
    if not (url := pushed_to or repo.setting(f"remote.{remote}.url")):
        return None
    in_full = repo.run("remote", "get-url", *["--push"] * for_push, "--", remote)
    return hosted_name(_without_alias(url)) or hosted_name(_without_alias(in_full))


def names(repo: Repo) -> list[str]:
    return repo.run("remote").splitlines()


def push_remote(repo: Repo, *branches: str) -> str | None:
    """The remote that git is set to push the first of these to, apart from the one that it tracks."""
    keys = (*(f"branch.{branch}.pushRemote" for branch in branches), "remote.pushDefault")
    return next(filter(None, map(repo.setting, keys)), None)


def has_github_remote(repo: Repo) -> bool:
    lines = repo.run("config", "--get-regexp", r"^remote\..*\.url$", ok=(0, 1)).splitlines()
    names = (hosted_name(line.partition(" ")[2]) or "" for line in lines)
    return any("github" in name.partition("/")[0].casefold() for name in names)


def _without_alias(url: str) -> str:
    """`ssh -G` only reads the user's settings. It connects to nothing."""
    if not (found := _OVER_SSH.fullmatch(url.strip())):
        return url
    alias, path = found[1] or found[3], found[2] or found[4] or ""
    try:
        asked = ["ssh", "-G", alias]
        settings = subprocess.run(
            asked, stdin=subprocess.DEVNULL, capture_output=True, timeout=10, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return url
    host = re.search(r"^hostname (\S+)$", settings.stdout.decode(errors="replace"), re.MULTILINE)
    name = host[1] if host else alias
    url_there = f"ssh://{'github.com' if name == 'ssh.github.com' else name}/{path.lstrip('/')}"
    return url_there if hosted_name(url_there) else url  # A host may be reached by its IP address.


def _over_network(repo: Repo, code: str, remote: str, *args: str, timeout: float) -> str:
    try:
        return repo.run(*args, timeout=timeout)
    except OfficeError as error:
        cause = _CREDENTIALS.sub("", error.message.partition(f"{repo.path}: ")[2] or error.message)
        raise OfficeError(
            code,
            f"{remote} {'cannot be reached' if code == 'offline' else 'did not take the push'}: {cause}",
            "Check the network and your credential helper or ssh agent: office never asks for a password.",
        ) from None
