"""Landing through a pull request: gate against the upstream, and push that very commit."""

from typing import NamedTuple

from msgspec.structs import replace

from office.base.errors import OfficeError
from office.base.text import plain_line, start_of
from office.config.check import check_commands
from office.context import Office
from office.gate.candidate import Candidate
from office.gate.change import Change, load_change
from office.gate.log import Watch
from office.gate.secrets import without_secrets
from office.git import remotes
from office.git.gh import Gh
from office.landing import github, pull_text, pull_watch, upstream
from office.landing.forks import Head, head_for
from office.paperclip import issues
from office.records import timeline
from office.records.landing import Receipt
from office.records.remotes import PullRequest, Pushed
from office.records.requests import Request
from office.records.verbatim import exact_copies, restore
from office.tasks.backlog.from_github import closing_line
from office.tasks.jargon import is_jargon
from office.tasks.model import Task

_MOST_SUMMARIES = 5
_MOST_PUSHES = 100


class Route(NamedTuple):
    gh: Gh
    head: Head
    base: str  # Its name on GitHub.
    number: int | None  # Of the pull request that is open.
    expected: str | None  # Where its branch is.


def target(office: Office, task: Task, watch: Watch) -> Change:
    """The change, set against the upstream as it is now."""
    theirs = upstream.require_upstream(office)
    watch.say("rebase", f"fetching {theirs.name}")
    if failure := upstream.fetch(office, theirs):
        raise failure
    return load_change(office, task, onto=theirs)


def look_before_push(office: Office, task: Task, change: Change, request: Request) -> Route:
    """Refuse what would stop the push."""
    theirs = upstream.require_upstream(office)
    if change.branch == theirs.branch:
        raise OfficeError("push-refused", f"{task.key} has no branch of its own.", "Merge it with --no-pr.")
    gh = Gh.of_remote(office.repo, theirs.remote)
    standing = github.standing(gh, change.branch, theirs.branch)
    head = head_for(office.repo, gh, theirs.remote, (change.branch, office.base), standing)
    number, known = standing.open_pulls.get(head.owner.casefold()), office.store.get(PullRequest, task.id)
    if known and known.number != number:
        if github.view(pull_watch.gh_for(office, known), known.number).state == "MERGED":
            fix = "Bring it here with: office sync"
            raise OfficeError("nothing-to-merge", f"{known.url} is merged already.", fix)
        if request.mending:
            cause = f"{known.url} is no longer open, so the mended commit was not pushed."
            raise OfficeError("push-refused", cause, "Merge it to open another.")
    return Route(gh, head, theirs.branch, number, _replaceable_tip(office, task, change, head.remote))


def push(
    office: Office, task: Task, request: Request, candidate: Candidate, gated: Receipt, watch: Watch
) -> PullRequest:
    """Open or update the task's one pull request. The local base stays where it is. Repeatable."""
    change, known = candidate.change, office.store.get(PullRequest, task.id)
    gh, head, base, number, expected = look_before_push(office, task, change, request)
    earlier = [*(known.gated.pushed if known else ()), *filter(None, [expected])]
    gated = replace(gated, pushed=list(dict.fromkeys([*earlier, gated.commit]))[-_MOST_PUSHES:])
    summaries = _summaries(office, task, change, known)
    commands = without_secrets(office, "\n".join(check_commands(candidate.recipe.script or ""))).splitlines()
    ours = pull_text.own_part(
        gated, without_secrets(office, task.description), summaries, commands, by_agent=bool(task.runs)
    )
    watch.say("land", f"pushing {gated.commit[:12]} to {head.remote} as {change.branch}")
    office.store.put(task.id, Pushed(commits=[*filter(None, [expected]), gated.commit]))
    remotes.push(office.repo, head.remote, gated.commit, change.branch, expected)
    closing = closing_line(office, task, gh.repository)
    if number:
        github.set_body(gh, number, pull_text.whole_text(github.view(gh, number).body, ours, closing))
    else:
        title, text = (
            start_of(plain_line(task.title), 250) or task.key,
            pull_text.whole_text("", ours, closing),
        )
        number = github.create(gh, f"{head.owner}:{change.branch}", base, title, text)
    record = pull_watch.after_push(office, task.id, gh, number, gated, summaries)
    words = f"pushed as {gated.commit[:12]}{', by itself' * request.by_itself}: {record.url}"
    timeline.record(office.store, gated.commit, "pushed", words, (task.id, task.key))
    return record


def _summaries(office: Office, task: Task, change: Change, known: PullRequest | None) -> list[str]:
    """What its agent said last before each push, or else what its commits say."""
    comments = issues.list_comments(office.api, task.id) if task.runs else []
    said = [each for each in comments if each.author_agent_id and not is_jargon(each)]
    if not task.runs:
        messages = [each.message.strip() for each in change.commits if len(each.parents) == 1]
        subjects = "\n".join(f"- {each.subject}" for each in change.commits if len(each.parents) == 1)
        return [without_secrets(office, messages[0] if len(messages) == 1 else subjects)]
    found = list(known.summaries if known else ())
    if said:
        last = max(said, key=lambda each: each.created_at).body
        found.append(without_secrets(office, restore(last, exact_copies(office.store, task.id))))
    found = list(dict.fromkeys(found))
    return found[:1] + found[1:][-_MOST_SUMMARIES:]


def _replaceable_tip(office: Office, task: Task, change: Change, remote: str) -> str | None:
    """Where the remote's branch is now. It may hold only what office pushed or the task has taken in."""
    repo, pushed = office.repo, office.store.get(Pushed, task.id)
    tip = remotes.remote_tip(repo, remote, change.branch)
    if tip is None or (pushed and tip in pushed.commits):
        return tip
    if repo.resolve(tip) and any(repo.is_ancestor(tip, ours) for ours in (change.tip, change.base_tip)):
        return tip
    raise OfficeError(
        "remote-moved",
        f"{change.branch} on {remote} is at {tip[:12]}, which office did not push.",
        f"Take it in, in the task's worktree: git pull --no-rebase {remote} {change.branch}",
    )
