"""Landing through a pull request: gate against the upstream, push that very commit, and follow it."""

import re
from contextlib import AbstractContextManager, suppress
from typing import Literal

from msgspec.structs import replace

from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.text import one_line, plain_line, start_of
from office.context import Office
from office.gate.change import Change, load_change
from office.gate.log import Watch
from office.git import remotes
from office.git.remotes import Upstream
from office.landing import upstream
from office.landing.github import GitHub, Pull
from office.landing.receipt import evidence_lines, for_others, verdict_lines
from office.landing.send_back import fenced
from office.records import timeline
from office.records.landing import Receipt
from office.records.remotes import PullRequest, Pushed
from office.tasks.backlog.from_github import closing_line
from office.tasks.mirror import publish
from office.tasks.model import Task

_BEGIN, _END = "<!-- office receipt -->", "<!-- end of office receipt -->"
_RECEIPT = re.compile(f"(?s){_BEGIN}.*{_END}")
_MOST_CHARACTERS = 40_000  # GitHub takes 65,536 for the whole text.
_STATES: dict[str, Literal["open", "closed", "merged"]] = {"OPEN": "open", "MERGED": "merged"}


def target(office: Office, task: Task, watch: Watch) -> Change:
    """The change, set against the upstream as it is now."""
    theirs = upstream.require_upstream(office)
    watch.say("rebase", f"fetching {theirs.name}")
    if failure := upstream.fetch(office, theirs):
        raise failure
    return load_change(office, task, onto=theirs)


def look_before_push(office: Office, task: Task, change: Change) -> tuple[Pull | None, str | None]:
    """Refuse what would stop the push. Returns the open pull request, and where its branch is."""
    theirs = upstream.require_upstream(office)
    github = GitHub(office.repo, theirs.remote)
    if change.branch == theirs.branch:
        raise OfficeError("push-refused", f"{task.key} has no branch of its own.", "Merge it with --no-pr.")
    _require_not_merged(office, github, task)
    return github.find_open(change.branch, theirs.branch), _replaceable_tip(office, task, change, theirs)


def push(office: Office, task: Task, change: Change, gated: Receipt, watch: Watch) -> PullRequest:
    """Open or update the task's one pull request. The local base stays where it is. Repeatable."""
    theirs = upstream.require_upstream(office)
    github, (existing, expected) = GitHub(office.repo, theirs.remote), look_before_push(office, task, change)
    watch.say("land", f"pushing {gated.commit[:12]} to {theirs.remote} as {change.branch}")
    office.store.put(task.id, Pushed(commits=[*filter(None, [expected]), gated.commit]))
    remotes.push(office.repo, theirs.remote, gated.commit, change.branch, expected)
    closing = closing_line(office, task, github.repository)
    if existing:
        pull = github.set_body(existing.number, _body(github.view(existing.number).body, gated, closing))
    else:
        title = start_of(plain_line(task.title), 250) or task.key
        pull = github.create(change.branch, theirs.branch, title, _body(f"Task {task.key}.", gated, closing))
    # Right after a push, GitHub may still speak of the commit before it.
    record = _record(pull, gated)
    if record.head != gated.commit:
        record = replace(record, head=gated.commit, checks="unknown")
    with _looking(office):
        _keep(office, task.id, record)
    words = f"pushed as {gated.commit[:12]}: {record.url}"
    timeline.record(office.store, gated.commit, "pushed", words, (task.id, task.key))
    return record


def look_at_all(office: Office, theirs: Upstream) -> None:
    """Ask GitHub about each pull request that can still change. One that cannot be read says so."""
    for task_id, known in office.store.all(PullRequest).items():
        may_reopen = known.state == "closed" and office.repo.tip(known.gated.branch) == known.tip
        if known.state != "open" and not may_reopen:
            continue
        try:
            record = _record(GitHub(office.repo, theirs.remote).view(known.number), known.gated)
        except OfficeError as error:
            record = replace(known, problem=error.message)
        with _looking(office):
            if record != known == office.store.get(PullRequest, task_id):
                _keep(office, task_id, record)


def _looking(office: Office) -> AbstractContextManager[None]:
    return locked(office.store.lock_path("pull-requests"), "reading pull requests")


def _require_not_merged(office: Office, github: GitHub, task: Task) -> None:
    known = office.store.get(PullRequest, task.id)
    if known and github.view(known.number).state == "MERGED":
        raise OfficeError(
            "nothing-to-merge", f"{known.url} is merged already.", "Bring it here with: office sync"
        )


def _replaceable_tip(office: Office, task: Task, change: Change, theirs: Upstream) -> str | None:
    """Where the remote's branch is now. It may hold only what office pushed or the task has taken in."""
    repo, pushed = office.repo, office.store.get(Pushed, task.id)
    tip = remotes.remote_tip(repo, theirs.remote, change.branch)
    if tip is None or (pushed and tip in pushed.commits):
        return tip
    if repo.resolve(tip) and any(repo.is_ancestor(tip, ours) for ours in (change.tip, change.base_tip)):
        return tip
    raise OfficeError(
        "remote-moved",
        f"{change.branch} on {theirs.remote} is at {tip[:12]}, which office did not push.",
        f"Take it in, in the task's worktree: git pull --no-rebase {theirs.remote} {change.branch}",
    )


def _body(text: str, gated: Receipt, closing: str | None) -> str:
    """The receipt in its place in `text`. The check's log stays here: it may hold what .env does."""
    lines = "\n".join(map(one_line, [*verdict_lines(gated), *gated.notes, *evidence_lines(gated)]))
    if len(lines) > _MOST_CHARACTERS:
        lines = lines[:_MOST_CHARACTERS].rpartition("\n")[0] + "\n(cut here; the task has all of it)"
    receipt = f"{_BEGIN}\n### Receipt of the gate\n\n{fenced(lines)}\n{_END}"
    if _RECEIPT.search(text):  # The words around it are the person's by now, the closing line too.
        return _RECEIPT.sub(lambda _: receipt, text)
    return "\n\n".join(filter(None, (text, closing, receipt)))


def _record(pull: Pull, gated: Receipt) -> PullRequest:
    return PullRequest(
        number=pull.number,
        url=pull.url,
        state=_STATES.get(pull.state, "closed"),
        checks=pull.checks,
        head=pull.head_ref_oid,
        merge_commit=pull.merge_commit.oid if pull.merge_commit else None,
        gated=gated,
    )


def _keep(office: Office, task_id: str, record: PullRequest) -> None:
    office.store.put(task_id, record)
    with suppress(OfficeError):  # Only a copy for others to see; the next change brings it up to date.
        publish(
            office,
            task_id,
            f"pull request #{record.number} {record.state}: {record.url}",
            replace(record, gated=for_others(record.gated)),
        )
