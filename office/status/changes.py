"""The state of a finished change, and what the keeper owes it next. Pure: one answer serves both."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple

import msgspec

from office.base.text import counted, one_line
from office.config.check import NO_CHECK
from office.config.project import GateConfig
from office.gate.recipe import Recipe
from office.gate.review_reading import ReviewStatus, summary
from office.gate.standing import passed_words, standing_run
from office.git.changes import listed
from office.records.gate import FailureKind, GateRun, Inspection, SendBack, Sensitive, grouped
from office.records.keeper import Activity
from office.records.landing import Undone
from office.records.remotes import Feedback, PullRequest
from office.records.requests import Request, Setback
from office.tasks.model import Task
from office.tasks.state import START_GRACE, State

# How long a person's commits must have rested before they are checked.
REST = timedelta(seconds=5)
# How long a change that lands by itself waits after the queue refused it for a passing cause.
RETRY = timedelta(seconds=20)

Due = Literal["check", "review", "send-back", "approve"]

# A refusal with one of these codes follows from facts that are looked at anew, or from the person's own wish.
_PASSING = (
    "check-failed",
    "conflict",
    "review-blocked",
    "dirty",
    "git-busy",
    "run-live",
    "waiting",
    "changed",
)
_STATES: dict[FailureKind, State] = {
    "uncommitted": State.UNCOMMITTED,
    "conflict": State.CONFLICTS,
    "review": State.REVIEW_BLOCKS,
    "check": State.CHECK_FAILED,
}


class Facts(msgspec.Struct, frozen=True, kw_only=True):
    """What git and the records say about a task's change."""

    task: Task  # With the state that its runs give it.
    now: datetime
    gate: GateConfig
    base: str
    seen: Inspection
    recipe: Recipe
    review: ReviewStatus
    runs: list[GateRun] = []
    send_backs: list[SendBack] = []
    requests: list[Request] = []
    place: tuple[int, int] = (0, 0)  # In the queue, and its length.
    activity: Activity | None = None
    auto_since: datetime | None = None  # When it was set to land by itself.
    has_landed: bool = False  # This tip has, since the task was read.
    undone: Undone | None = None
    pull: PullRequest | None = None  # This office's own, while it is open.
    bypassed_by: tuple[str, ...] = ()  # The tasks whose runs have moved the base.
    setback: Setback | None = None  # Of this tip.
    keeper_problem: str | None = None
    queue_problem: str | None = None

    @property
    def run(self) -> GateRun | None:
        return standing_run(self.runs, self.seen.tip, self.seen.base_tip, self.recipe.digest)

    @property
    def is_pushed(self) -> bool:
        """Its pull request has the change as it is now."""
        return self.pull is not None and self.pull.tip == self.seen.tip

    @property
    def since_push(self) -> list[SendBack]:
        """Those that passed on its pull request's feedback."""
        return [each for each in self.send_backs if self.pull and each.pushed_tip == self.pull.tip]

    @property
    def is_mended(self) -> bool:
        """Its agent has worked on that feedback, so what it has committed is for the pull request."""
        ran = any(not each.problem and each.after_run != self.seen.last_run for each in self.since_push)
        return ran and self.task.agent_id is not None


class Verdict(NamedTuple):
    state: State
    reason: str = ""
    due: Due | None = None
    holds_until: datetime | None = None  # When time alone changes it.


class Failure(NamedTuple):
    kind: FailureKind
    words: str
    agents_to_mend: bool = True
    feedback: tuple[Feedback, ...] = ()


def work_out(facts: Facts) -> Verdict:
    task, seen = facts.task, facts.seen
    if facts.place[0] and not task.live_run and task.state is not State.GONE:
        return _busy(facts, State.LANDING, f"{facts.place[0]} of {facts.place[1]} in the queue")
    if facts.pull and facts.is_pushed and task.state in (State.PULL_REQUEST, State.PULL_REQUEST_DUE):
        return _in_pull_request(facts, facts.pull)
    if task.state not in (State.NOT_CHECKED, State.NOTHING_COMMITTED):
        return Verdict(task.state, task.reason)
    if facts.has_landed:
        return Verdict(State.LANDING, "it has just landed")
    if seen.problem:
        return Verdict(State.UNKNOWN, seen.problem)
    if facts.requests:
        return _busy(facts, State.CHECKING, "as asked")
    if facts.undone and facts.undone.tip == seen.tip:
        return Verdict(State.UNDONE, "its landing was taken back; it lands again only if you ask")
    if failed := failure(facts):
        return _after_failure(facts, failed)
    if task.state is State.NOTHING_COMMITTED:
        return Verdict(task.state, task.reason)
    if seen.paths == []:
        return Verdict(State.NOTHING_COMMITTED, f"its commits change nothing over {facts.base}")
    if task.unconfirmed_verify:
        return Verdict(State.REFUSED, "its verify command is from another machine, and needs your word")
    if (setback := facts.setback) and setback.refusal and _is_lasting(setback, setback.refusal.code):
        return Verdict(State.REFUSED, one_line(f"{setback.refusal.message} {setback.refusal.fix}"))
    return _before_passing(facts) or _after_passing(facts)


def failure(facts: Facts) -> Failure | None:
    seen, review, run = facts.seen, facts.review.current, facts.run
    if facts.pull and facts.is_pushed and not (facts.is_mended and (seen.unsettled or seen.uncommitted)):
        return _new_feedback(facts, facts.pull)
    if seen.unsettled or seen.uncommitted:
        files = listed(seen.uncommitted, 3, seen.more_uncommitted)
        return Failure("uncommitted", seen.unsettled.rstrip(".") or f"uncommitted: {files}")
    if seen.conflicts:
        return Failure("conflict", f"conflicts with {facts.base} in {listed(seen.conflicts, 3)}")
    if run and not run.passed:
        words = f"{run.check.failure[:1].lower()}{run.check.failure[1:]}"
        if run.check.blames_base:
            return Failure("check", f"{words}; {facts.base} fails too", agents_to_mend=False)
        return Failure("check", words)
    if review and facts.review.blocks:
        return Failure("review", f"review: {summary(review)}", agents_to_mend=bool(review.serious))
    return None


def check_word(facts: Facts) -> Literal["passed", "failed", "none", "running"] | None:
    running = facts.activity and facts.activity.step in ("checking", "confirming")
    if running and (facts.requests or facts.run is None):  # The keeper's report may be a moment behind.
        return "running"
    if not facts.task.has_commits:
        return None
    if facts.recipe.checks_nothing:
        return "none"
    if facts.run is None:
        return None
    return "passed" if facts.run.passed else "failed"


def why_not_by_itself(facts: Facts) -> str | None:
    """What keeps a change from landing with nobody looking, even once it has passed."""
    task, review, setback = facts.task, facts.review.current, facts.setback
    if facts.is_mended:
        return _why_not_pushed(facts)
    if facts.auto_since is None:
        return "it is not set to"
    if facts.bypassed_by:
        return f"{', '.join(facts.bypassed_by)} bypassed the gate"
    if facts.undone and facts.undone.undone_at > facts.auto_since:
        return "an earlier landing was taken back"
    if facts.recipe.checks_nothing:
        return "nothing checks it"
    if facts.seen.sensitive:
        return _sensitive_words(facts.seen.sensitive)
    if task.agent_id and task.status != "done":
        return "its agent did not close the task"
    if review and review.verdict == "unavailable":
        return f"its review is unavailable ({one_line(review.reason).rstrip('.')})"
    if setback and setback.landing and setback.at > facts.auto_since:
        if setback.refusal is None:
            return "its pull request was closed"
        if setback.refusal.code == "cancelled":
            return "it was taken out of the queue"
    return None


def _why_not_pushed(facts: Facts) -> str | None:
    """A pull request has checks and readers of its own, so less is asked than for a landing."""
    if facts.seen.sensitive_since_push is None:
        return "git no longer has what was pushed before"
    if facts.seen.sensitive_since_push:
        return _sensitive_words(facts.seen.sensitive_since_push)
    if facts.task.status != "done":
        return "its agent did not close the task"
    if facts.setback and facts.setback.refusal and facts.setback.refusal.code == "cancelled":
        return "it was taken out of the queue"
    return None


def _sensitive_words(parts: list[Sensitive]) -> str:
    return "it " + " and ".join(f"{why} ({listed(paths, 2)})" for why, paths in grouped(parts).items())


def _is_lasting(setback: Setback, code: str) -> bool:
    """What fails only on the upstream does not show on the base, and would be tried for ever."""
    return code not in (*_PASSING, "cancelled") or (
        setback.pull_request and code in ("check-failed", "conflict")
    )


def _new_feedback(facts: Facts, pull: PullRequest) -> Failure | None:
    """What its agent has not been given yet, and may be given unasked."""
    if pull.problem or pull.head != pull.gated.commit:  # It may be over by now, or the push would be refused.
        return None
    made = [each for each in facts.send_backs if not (each.text and each.after_run == facts.seen.last_run)]
    given = {name for each in made for name in each.feedback}
    new = tuple(each for each in pull.feedback if not each.held and each.id not in given)
    return Failure("pull request", listed([each.heading for each in new], 2), feedback=new) if new else None


def _in_pull_request(facts: Facts, pull: PullRequest) -> Verdict:
    failed, since, unmet = failure(facts), facts.since_push, pull.unmet(facts.send_backs)
    if failed and failed.kind == "uncommitted":
        return _after_failure(facts, failed)
    last = since[-1] if since else None
    sending = (
        _busy(facts, State.CHECKING, f"{failed.words}; sending it back", "send-back") if failed else None
    )
    if last and not last.problem and last.after_run == facts.seen.last_run:
        if last.text and sending:
            return sending
        if facts.now < (until := last.at + START_GRACE):
            return Verdict(
                State.QUEUED, f"sent back with the feedback on pull request #{pull.number}", None, until
            )
        return Verdict(State.PULL_REQUEST_DUE, f"{pull.text}; it was sent back, but no run has started")
    rounds = sum(each.counts and not each.problem for each in facts.send_backs)
    if sending and facts.task.agent_id and rounds < facts.gate.fix_rounds:
        return sending
    if not unmet:
        return Verdict(State.PULL_REQUEST_DUE if pull.conflicts else facts.task.state, pull.text)
    tried = ""
    if last and any(each.id in last.feedback for each in unmet):
        tried = f"not sent back: {last.problem}" if last.problem else "sent back, and it came back unchanged"
    elif failed and facts.task.agent_id and facts.gate.fix_rounds:
        tried = f"sent back {counted(rounds, 'time')} already"
    return Verdict(
        State.PULL_REQUEST_DUE, _joined(pull.text, listed([each.heading for each in unmet], 2), tried)
    )


def _busy(facts: Facts, state: State, words: str, due: Due | None = None) -> Verdict:
    doing = facts.keeper_problem or (facts.activity.text if facts.activity else None)
    if state is State.LANDING and doing:
        return Verdict(state, f"{words}: {doing}", due)
    return Verdict(state, doing or words, due)


def _after_failure(facts: Facts, failed: Failure) -> Verdict:
    task, seen, made = facts.task, facts.seen, facts.send_backs
    state = task.state if task.state is State.NOTHING_COMMITTED else _STATES[failed.kind]
    sent = [each for each in made if each.counts and not each.problem]
    if made and not made[-1].problem and made[-1].after_run == seen.last_run:
        if made[-1].text:
            return _busy(facts, State.CHECKING, f"{failed.words}; sending it back", "send-back")
        if facts.now < (until := made[-1].at + START_GRACE):
            return Verdict(State.QUEUED, f"sent back: {failed.words}", None, until)
        return Verdict(state, f"{failed.words}; it was sent back, but no run has started")
    tried = (
        f"; sent back {counted(len(sent), 'time')} ({', '.join(each.kind for each in sent)})" if sent else ""
    )
    same = next((each for each in made if (each.kind, each.tree) == (failed.kind, seen.tree)), None)
    if same and same.problem:
        return Verdict(state, f"{failed.words}{tried}; not sent back: {same.problem}")
    if same:
        return Verdict(state, f"{failed.words}{tried}; it came back unchanged")
    if task.agent_id and failed.agents_to_mend and len(sent) < facts.gate.fix_rounds:
        return _busy(facts, State.CHECKING, f"{failed.words}; sending it back", "send-back")
    return Verdict(state, failed.words + tried)


def _before_passing(facts: Facts) -> Verdict | None:
    task, ahead = facts.task, facts.gate.ahead
    by_itself = why_not_by_itself(facts) is None
    due: Due
    if facts.run is None and not facts.recipe.checks_nothing:
        if ahead == "off" and not by_itself:
            return Verdict(State.NOT_CHECKED, _joined("gate.ahead is off", task.reason, _held_back(facts)))
        due = "check"
    elif facts.review.current is None and (ahead == "review" or by_itself):
        due = "review"
    else:
        return None
    if not task.agent_id and facts.now < (until := facts.seen.since + REST):
        return _busy(facts, State.CHECKING, f"its {due} starts once the commits have rested")._replace(
            holds_until=until
        )
    return _busy(facts, State.CHECKING, f"waits for its {due}", due)


def _after_passing(facts: Facts) -> Verdict:
    task, seen, run, review = facts.task, facts.seen, facts.run, facts.review.current
    passed = passed_words(run, facts.base, seen.base_tip) if run else NO_CHECK
    if blockers := task.pending_blockers:
        return Verdict(State.WAITING, f"{passed}; lands after {', '.join(each.key for each in blockers)}")
    if facts.queue_problem:
        return Verdict(State.REFUSED, one_line(f"{passed}. {facts.queue_problem}"))
    if seen.in_the_way:
        return Verdict(State.REFUSED, one_line(f"{seen.in_the_way.message} {seen.in_the_way.fix}"))
    if why_not_by_itself(facts) is None:
        words = "about to be pushed to its pull request" if facts.is_mended else "about to land by itself"
        verdict = _busy(facts, State.LANDING, words, "approve")
        if facts.setback and facts.now < (until := facts.setback.at + RETRY):
            return verdict._replace(due=None, holds_until=until)
        return verdict
    reviewed = f"review: {summary(review).partition(': ')[0]}" if review else ""
    return Verdict(State.READY, _joined(passed, reviewed, task.reason, _held_back(facts)))


def _held_back(facts: Facts) -> str:
    if facts.is_mended:
        return f"not pushed by itself: {why_not_by_itself(facts)}"
    return f"does not land by itself: {why_not_by_itself(facts)}" if facts.auto_since else ""


def _joined(*parts: str) -> str:
    return "; ".join(filter(None, parts))
