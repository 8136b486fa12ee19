"""Keeping what office knows of each pull request current."""

from contextlib import AbstractContextManager, suppress
from datetime import timedelta
from functools import cache
from typing import Literal

from msgspec.structs import replace

from office.base.clock import now
from office.base.errors import OfficeError
from office.base.locks import locked
from office.context import Office
from office.git import remotes
from office.git.gh import Gh
from office.git.remotes import Upstream
from office.landing import feedback, github, upstream
from office.landing.receipt import for_others
from office.records.landing import Receipt
from office.records.remotes import Feedback, PullRequest
from office.tasks import sharing
from office.tasks.mirror import publish

_STATES: dict[str, Literal["open", "closed", "merged"]] = {"OPEN": "open", "MERGED": "merged"}
_DECISIONS = {"APPROVED": "approved", "CHANGES_REQUESTED": "changes requested"}
_MOST_LOGS = 3
_LAG = timedelta(minutes=1)  # For so long after a push, GitHub may still speak of the commit before it.


def gh_for(office: Office, own: PullRequest) -> Gh:
    """By its address, for the remote may be another by now."""
    name = remotes.hosted_name(own.url.rpartition("/pull/")[0])
    return (
        Gh(office.repo, name) if name else Gh.of_remote(office.repo, upstream.require_upstream(office).remote)
    )


def after_push(
    office: Office, task_id: str, gh: Gh, number: int, gated: Receipt, summaries: list[str]
) -> PullRequest:
    """No check has started yet, so the next look tells of those."""
    pull, known = github.view(gh, number), office.store.get(PullRequest, task_id)
    record = PullRequest(
        number=number,
        url=pull.url,
        state=_STATES.get(pull.state, "closed"),
        checks="unknown",
        head=gated.commit,
        gated=gated,
        summaries=summaries,
        feedback=[it for it in known.feedback if it.kind == "comment"]
        if known and known.url == pull.url
        else [],
    )
    with _looking(office):
        _keep(office, task_id, record)
    return record


def look_at_all(office: Office, theirs: Upstream) -> None:
    """Ask GitHub about each pull request that can still change. One that cannot be read says so."""
    # One look at a time, or an older answer could be kept in place of a newer one.
    with locked(office.store.lock_path("asking-github"), "asking GitHub"):
        _look_at_own(office, theirs)
        _look_at_teammates(office, theirs)


def _look_at_own(office: Office, theirs: Upstream) -> None:
    for task_id, known in office.store.all(PullRequest).items():
        may_reopen = known.state == "closed" and office.repo.tip(known.gated.branch) == known.tip
        if known.state != "open" and not may_reopen:
            continue
        try:
            record = _read(gh_for(office, known), known, theirs.branch)
        except OfficeError as error:
            record = replace(known, problem=error.message)
        with _looking(office):
            if record != known == office.store.get(PullRequest, task_id):
                _keep(office, task_id, record)


def _look_at_teammates(office: Office, theirs: Upstream) -> None:
    """Their offices may be closed. gh is asked only about this upstream, whatever address a copy gives."""
    for task_id, known in sharing.open_pull_requests(office).items():
        with suppress(OfficeError):  # It stays as its own office saw it last.
            record = _read(Gh.of_remote(office.repo, theirs.remote), known, None)
            if record.url == known.url:
                sharing.saw_pull_request(office, task_id, known, record)


def _read(gh: Gh, known: PullRequest, base: str | None) -> PullRequest:
    """Without the base's name on GitHub, what its checks and comments ask for is left out."""
    pull, gated = github.view(gh, known.number), known.gated
    if pull.head_ref_oid in set(gated.pushed) - {gated.commit} and now() < gated.landed_at + _LAG:
        return known
    record = replace(
        known,
        url=pull.url,
        state=_STATES.get(pull.state, "closed"),
        head=pull.head_ref_oid,
        merge_commit=pull.merge_commit.oid if pull.merge_commit else None,
        decision=_DECISIONS.get(pull.review_decision or "", ""),
        conflicts=pull.mergeable == "CONFLICTING",
        feedback=[],
        problem=None,
    )
    if record.state != "open":
        return record
    comments = feedback.of_comments(pull, cache(lambda login: github.may_write(gh, login))) if base else []
    try:
        checks = github.checks(gh, record.head)
    except OfficeError as error:
        if "not accessible" not in error.message:
            raise
        return replace(record, checks="unknown", checks_hidden=True, feedback=comments)
    failures = _failures(gh, feedback.failed(checks), record.head, base, known) if base else []
    return replace(
        record, checks=feedback.checks_word(checks), checks_hidden=False, feedback=[*failures, *comments]
    )


def _failures(gh: Gh, failed: list[github.Check], head: str, base: str, known: PullRequest) -> list[Feedback]:
    on_base = feedback.failed(github.checks(gh, f"refs/heads/{base}")) if failed else []
    logs, found = {(each.id, each.url): each.quote for each in known.feedback}, []
    for at, check in enumerate(failed):
        item = feedback.of_check(check, head, base, on_base)
        if not (log := logs.get((item.id, item.url), "")) and at < _MOST_LOGS:
            log = feedback.log_tail(github.job_log(gh, check))
        found.append(replace(item, quote=log))
    return found


def _looking(office: Office) -> AbstractContextManager[None]:
    return locked(office.store.lock_path("pull-requests"), "reading pull requests")


def _keep(office: Office, task_id: str, record: PullRequest) -> None:
    office.store.put(task_id, record)
    with suppress(OfficeError):  # Only a copy for others to see; the next change brings it up to date.
        copy = replace(record, gated=for_others(record.gated), feedback=[], summaries=[])
        publish(office, task_id, f"pull request #{record.number} {record.state}: {record.url}", copy)
