"""Pushing the base to its upstream. It is never forced."""

from dataclasses import dataclass
from typing import Any

from office.base.errors import OfficeError
from office.base.progress import Progress, quiet
from office.base.text import counted
from office.context import Office
from office.gate.change import base_tip
from office.gate.refusals import bypassed
from office.git import changes, remotes
from office.git.changes import Commit
from office.git.remotes import Upstream
from office.landing import upstream
from office.records import timeline
from office.records.branches import Bypass
from office.records.landing import Receipt


@dataclass(frozen=True, kw_only=True)
class Outgoing:
    base: str
    upstream: Upstream
    commit: str
    commits: list[Commit]  # Oldest first.
    tasks: list[str]  # The keys of those whose landings are among them.

    @property
    def size(self) -> str:
        landed = f" ({changes.listed(self.tasks)})" if self.tasks else ""
        return counted(len(self.commits), "commit") + landed

    @property
    def text(self) -> str:
        """For afterwards."""
        if not self.commits:
            return f"{self.upstream.name} has all of {self.base} already"
        return f"pushed {self.size} to {self.upstream.name}, which is now at {self.commit[:12]}"

    def lines(self, most: int = 30) -> list[str]:
        earlier = [f"and {len(self.commits) - most:,} earlier"] if len(self.commits) > most else []
        return [*(f"{each.sha[:7]} {each.subject}" for each in self.commits[::-1][:most]), *earlier]

    def to_json(self) -> dict[str, Any]:
        commits = [{"commit": each.sha, "subject": each.subject} for each in self.commits]
        names = {"base": self.base, "upstream": self.upstream.name, "commit": self.commit}
        return {**names, "commits": commits, "tasks": self.tasks}


def outgoing(office: Office, progress: Progress = quiet) -> Outgoing:
    """Fetch, and say what a push would send."""
    theirs, repo = upstream.require_upstream(office), office.repo
    for found in office.store.all(Bypass).values():
        raise bypassed(found.key, found.words)
    progress(f"fetching {theirs.name}")
    if failure := upstream.fetch(office, theirs):
        raise failure
    ours = base_tip(office)
    target = repo.resolve(theirs.tracking) or ours
    ahead, behind = remotes.ahead_behind(repo, ours, target)
    if ahead and behind:
        raise OfficeError(
            "diverged",
            f"{theirs.name} has {counted(behind, 'commit')} that {office.base} lacks, so nothing is pushed.",
            f"On {office.base}, run: git rebase {theirs.name}",
        )
    commits = changes.commits(repo, target, ours)
    going = {commit.sha for commit in commits}
    receipts = sorted(office.store.all(Receipt).values(), key=lambda receipt: receipt.landed_at)
    keys = [receipt.key for receipt in receipts if receipt.commit in going]
    return Outgoing(base=office.base, upstream=theirs, commit=ours, commits=commits, tasks=keys)


def push(office: Office, shown: Outgoing) -> Outgoing:
    """Send just what was shown, whatever has landed since."""
    if shown.commits:
        if not office.repo.is_ancestor(shown.commit, base_tip(office)):
            raise OfficeError("changed", f"{office.base} has moved back meanwhile.", "Look again, then push.")
        remotes.push_forward(office.repo, shown.upstream, shown.commit)
        timeline.record(office.store, shown.commit, "base-pushed", shown.text)
    return shown
