"""How the base stands to its upstream. Being offline is shown, and blocks nothing."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from office.base.clock import local_time, now
from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.progress import Progress
from office.context import Office
from office.git import remotes
from office.git.remotes import Upstream
from office.records.remotes import Fetched

GATE_FETCH_SECONDS = 20.0
_OFFLINE_PAUSE_SECONDS = 60


@dataclass(frozen=True, kw_only=True)
class Divergence:
    base: str
    upstream: str
    ahead: int
    behind: int
    fetched_at: datetime | None  # None: office has never reached it, so the counts are git's older ones.
    offline: str | None  # Why the latest fetch failed.

    @property
    def text(self) -> str:
        counts = [
            f"{count} {word}" for count, word in ((self.ahead, "ahead"), (self.behind, "behind")) if count
        ]
        words = f"{self.base} vs {self.upstream}: {', '.join(counts) or 'in step'}"
        if self.offline:
            return f"{words} (offline{f', as of {local_time(self.fetched_at)}' if self.fetched_at else ''})"
        return words if self.fetched_at else f"{words} (not fetched yet)"


def standing(office: Office) -> Divergence | None:
    """From what was last fetched, without the network. None: the base has no upstream."""
    repo = office.repo
    upstream = remotes.upstream_of(repo, office.base)
    ours, theirs = (repo.tip(office.base), repo.resolve(upstream.tracking)) if upstream else (None, None)
    if not upstream or not ours or not theirs:
        return None
    fetched = office.store.get(Fetched, office.base)
    ahead, behind = remotes.ahead_behind(repo, ours, theirs)
    return Divergence(
        base=office.base,
        upstream=upstream.name,
        ahead=ahead,
        behind=behind,
        fetched_at=fetched.reached_at if fetched else None,
        offline=fetched.problem if fetched else None,
    )


def require_upstream(office: Office) -> Upstream:
    if upstream := remotes.upstream_of(office.repo, office.base):
        return upstream
    raise OfficeError(
        "no-upstream",
        f"{office.base} has no upstream branch.",
        f"Give it one with: git push --set-upstream REMOTE {office.base}",
    )


def fetch(
    office: Office, upstream: Upstream, timeout: float = remotes.FETCH_SECONDS, wait: float | None = None
) -> OfficeError | None:
    """Fetch, and keep how it went for every pane to show. Returns the failure, if any."""
    with locked(office.store.lock_path("fetch"), "fetching", wait):
        earlier, failure = office.store.get(Fetched, office.base), None
        try:
            remotes.fetch(office.repo, upstream, timeout)
            record = Fetched(tried_at=now(), reached_at=now())
        except OfficeError as error:
            failure = error
            record = Fetched(
                tried_at=now(), reached_at=earlier.reached_at if earlier else None, problem=error.message
            )
        office.store.put(office.base, record)
    return failure


def tried_within(office: Office, seconds: float) -> Fetched | None:
    fetched = office.store.get(Fetched, office.base)
    return fetched if fetched and 0 <= (now() - fetched.tried_at).total_seconds() < seconds else None


def look_before_gate(office: Office, progress: Progress) -> list[str]:
    """Fetch, and say what a person who lands on the local base should know."""
    if not (upstream := remotes.upstream_of(office.repo, office.base)):
        return []
    recent = tried_within(office, _OFFLINE_PAUSE_SECONDS)
    if not (recent and recent.problem):  # Offline, a queue would wait out the limit for every task.
        progress(f"fetching {upstream.name}")
        with suppress(OfficeError):  # The keeper's fetch holds the lock, and is no quicker.
            fetch(office, upstream, GATE_FETCH_SECONDS, wait=GATE_FETCH_SECONDS / 4)
    found = standing(office)
    return (
        [f"Before the gate, {found.text}. See: office sync"]
        if found and (found.behind or found.offline)
        else []
    )
