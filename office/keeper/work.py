"""Carrying out each kind of step. Any of them can be killed halfway and done again."""

import uuid
from collections.abc import Callable

from msgspec.structs import replace

from office.base.clock import now
from office.base.errors import OfficeError
from office.context import Office
from office.gate import candidate as candidates
from office.gate import review
from office.gate.candidate import Candidate
from office.gate.change import load_change
from office.gate.log import Watch
from office.gate.recipe import project_recipe, task_recipe
from office.gate.refusals import require_gateable
from office.gate.review_reading import summary
from office.gate.run import failure_of, record_result, run_gate
from office.keeper.steps import Answer, Approve, Check, Land, Prepare, Resume, Review
from office.landing import land, queue
from office.landing.receipt import merged_words
from office.records import timeline
from office.records.gate import Refusal
from office.records.landing import Receipt
from office.records.remotes import PullRequest
from office.records.requests import Outcome, Request
from office.tasks.model import Task

# Reads a task anew, for the last look before something is done that cannot be taken back.
Reread = Callable[[Task], Task]
# By task id, the last candidate that has passed. It saves making the same commit again.
Passed = dict[str, Candidate]


def prepare(office: Office, step: Prepare, watch: Watch, passed: Passed) -> Candidate:
    if step.task is None:
        return candidates.of_base(office, project_recipe(office, "exact"))
    recipe = task_recipe(office, step.task_id, "exact")
    return land.prepare(office, step.task, step.request, step.onto, recipe, watch, passed.get(step.task_id))


def check(office: Office, step: Check, watch: Watch, crowded: Callable[[], bool], passed: Passed) -> str:
    if (candidate := step.candidate) is None:
        assert step.task
        change, recipe = load_change(office, step.task), task_recipe(office, step.task_id, "exact")
        if (change.tip, change.base_tip, recipe.digest) != (step.tip, step.onto, step.recipe):
            return "something changed before it began"
        require_gateable(office, step.task, change)
        watch.say("rebase", f"rebasing {change.branch} onto {change.base} at {step.onto[:12]}")
        # Not signed: a key may want a touch or a passphrase, and nobody is there.
        candidate = candidates.build(office, step.task, change, step.onto, recipe, squash=step.squash)
    run = run_gate(office, candidate, watch, step.request.id if step.request else "", crowded)
    if run.passed:
        passed[step.task_id] = candidate
    crowd = ", beside other checks" if run.unconfirmed else ""
    return f"{run.commit[:12]} on {run.onto[:12]} {run.check.result} in {run.check.seconds:g} s{crowd}"


def read(office: Office, step: Review, watch: Watch) -> str:
    watch.say("review", "reviewing")
    words = summary(review.review(office, step.task, watch.progress("review"), watch.cancel))
    if step.request and step.request.kind == "review":
        queue.settle(office, Outcome(request=step.request, at=now()))
    return words


def land_change(office: Office, step: Land, task: Task, watch: Watch) -> str:
    """`task` has just been read anew."""
    request, candidate = step.request, step.candidate
    if task_recipe(office, task.id, "exact").digest != candidate.recipe.digest:
        return "what it is checked with has changed"
    if step.run:
        record_result(office, candidate, step.run)
    result = land.land(office, task, request, candidate, step.run, watch)
    return _conclude(office, request, result, watch) if result else "the base has moved meanwhile"


def resume(office: Office, step: Resume, watch: Watch) -> str:
    if receipt := land.landed(office, step.task_id, step.request.landing):
        return _conclude(office, step.request, receipt, watch)
    pull = office.store.get(PullRequest, step.task_id) if step.request.pull_request else None
    if pull and pull.gated.commit == step.request.landing:
        return _conclude(office, step.request, pull, watch)
    queue.claim(office, step.request, "")
    return "nothing had landed, so it starts over"


def answer(office: Office, step: Answer, watch: Watch) -> str:
    error = step.error
    if step.candidate and step.run:
        record_result(office, step.candidate, step.run)
        error = None if step.run.passed else failure_of(office, step.candidate, step.run)
    if error:
        refuse(office, step.request, error, watch)
    else:
        queue.settle(office, Outcome(request=step.request, at=now(), run=step.run))
    return f"refused ({error.code})" if error else "answered"


def refuse(office: Office, request: Request, error: OfficeError, watch: Watch) -> None:
    if request.kind == "land":
        watch.say("failed", error.message)
    queue.settle(office, Outcome(request=request, at=now(), refusal=Refusal.of(error)))


def approve(office: Office, step: Approve) -> str:
    request = queue.request_for(office, "land", step.task, str(uuid.uuid4()))
    if step.pull:
        request = replace(request, pull_request=True, mending=True, squash=step.pull.gated.squashed)
    queue.submit(office, [replace(request, by_itself=True)])
    task = (step.task_id, step.key)
    timeline.record(office.store, request.id, "approved", "in the queue, by itself", task, at=request.at)
    return "it is in the queue"


def _conclude(office: Office, request: Request, result: Receipt | PullRequest, watch: Watch) -> str:
    if isinstance(result, Receipt):
        words, outcome = merged_words(result), Outcome(request=request, at=now(), receipt=result)
    else:
        words, outcome = (
            f"{result.text}: {result.url}",
            Outcome(request=request, at=now(), pull_request=result),
        )
    watch.say("done", words)
    queue.settle(office, outcome)
    return words
