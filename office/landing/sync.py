"""Bringing the base up to its upstream: when asked, and when a pull request of ours was merged."""

from contextlib import suppress
from dataclasses import dataclass

from office.base.clock import now
from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.progress import Progress, quiet
from office.base.text import counted
from office.context import Office
from office.gate.change import base_tip
from office.git import changes, hooks, remotes
from office.git.changes import listed
from office.git.remotes import Upstream
from office.landing import journal, pull_watch, upstream
from office.landing.catch_up import catch_up
from office.records.landing import Journal
from office.records.remotes import PullRequest
from office.tasks.holds import release_holds
from office.tasks.lookup import list_tasks

FETCH_EVERY_SECONDS = 120


@dataclass(frozen=True, kw_only=True)
class Synced:
    base: str
    upstream: str
    before: str
    commit: str
    ahead: int  # Commits of the base that its upstream lacks. office does not push them.
    notes: list[str]

    @property
    def text(self) -> str:
        if self.before != self.commit:
            return f"{self.base} moved up to {self.upstream} at {self.commit[:12]}"
        if self.ahead:
            return f"{self.base} has all of {self.upstream}, and {counted(self.ahead, 'commit')} to push"
        return f"{self.base} is in step with {self.upstream}"


def sync(office: Office, progress: Progress = quiet) -> Synced:
    """Fetch and fast-forward the base, or explain why that cannot be done."""
    theirs = upstream.require_upstream(office)
    progress(f"fetching {theirs.name}")
    if failure := upstream.fetch(office, theirs):
        raise failure
    if not office.embedded:
        with suppress(OfficeError):  # For teammates' pull requests. The base can move without them.
            list_tasks(office)
    pull_watch.look_at_all(office, theirs)
    synced = _fast_forward(office, theirs)
    synced.notes.extend(catch_up(office, list_tasks(office)))
    release_holds(office)
    return synced


def keep_up(office: Office) -> bool:
    """For the keeper, as often as it likes: fetch when it is time. True when it did."""
    if upstream.tried_within(office, FETCH_EVERY_SECONDS):
        return False
    if not (theirs := remotes.upstream_of(office.repo, office.base)):
        return False
    # A busy lock means that another process is at it. Any other refusal shows as the base being behind.
    did = False
    with suppress(OfficeError), locked(office.store.lock_path("keep-up"), "fetching", timeout=0):
        did = True
        pull_watch.look_at_all(office, theirs)  # First, so that the fetch brings what was seen merged.
        upstream.fetch(office, theirs)
        if any(each.state == "merged" for each in office.store.all(PullRequest).values()):
            _fast_forward(office, theirs)
    return did


def _fast_forward(office: Office, theirs: Upstream) -> Synced:
    repo = office.repo
    with journal.base_lock(office):
        notes = journal.recover(office)
        before, target = base_tip(office), repo.resolve(theirs.tracking)
        ahead, behind = remotes.ahead_behind(repo, before, target or before)
        if target and ahead and behind:
            raise _diverged(office, theirs, before, target)
        commit = target if target and behind else before
        if commit != before:
            entry = Journal(step="moving", at=now(), base=office.base, before=before, commit=commit)
            if journal.move_base(office, "sync", entry) is None:
                raise OfficeError("base-moving", f"{office.base} moved meanwhile.", "Try again.")
    if commit != before:
        notes += hooks.after_merge(repo, office.base, before)
    return Synced(
        base=office.base, upstream=theirs.name, before=before, commit=commit, ahead=ahead, notes=notes
    )


def _diverged(office: Office, theirs: Upstream, ours: str, target: str) -> OfficeError:
    def only_in(tip: str, other: str) -> str:
        found = changes.commits(office.repo, other, tip)
        return f"{counted(len(found), 'commit')} ({listed([each.subject for each in found], 3)})"

    clash = changes.conflicts(office.repo, ours, target)
    return OfficeError(
        "diverged",
        f"{office.base} and {theirs.name} have diverged: {only_in(ours, target)} only here, "
        f"{only_in(target, ours)} only there. "
        + (f"They conflict in: {listed(clash)}." if clash else "They do not conflict."),
        f"On {office.base}, run: git rebase {theirs.name}",
    )
