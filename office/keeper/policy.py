"""What the keeper should be doing now. Pure: it follows from what is stored and what is running.

The queue is walked from its head, and each change is set on top of those before it. One that fails there is
passed over, so those behind it are checked without it. It leaves the queue only once all before it have
landed, for until then the fault may be theirs.
"""

from typing import Any

from office.base.errors import OfficeError
from office.gate import refusals, review
from office.gate.candidate import Candidate
from office.gate.change import run_is_live
from office.gate.standing import latest_run
from office.keeper.races import cross_checks, picked_rival
from office.keeper.scene import Agenda, Scene
from office.keeper.slots import admit
from office.keeper.steps import (
    Answer,
    Approve,
    Check,
    CrossCheck,
    Land,
    Prepare,
    Resume,
    Review,
    SendBack,
    Step,
)
from office.landing.queue import in_order
from office.records import keeper
from office.records.gate import BASE, GateRun
from office.records.keeper import Activity
from office.records.requests import Request
from office.status.changes import Facts, why_not_by_itself
from office.tasks.model import Task

MOST_ATTEMPTS = 5
REVIEWS_AT_ONCE = 4


def next_steps(scene: Scene) -> Agenda:
    return _Planner(scene).plan()


class _Planner:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._agenda = scene, Agenda()
        self._running = [step for step in scene.running if step.id not in scene.stopping]
        self._asked: list[Check] = []
        self._on_top: dict[str, str] = {}  # For each task among them, the words for what it stands on.
        self._reviews: dict[str, Review] = {}

    def plan(self) -> Agenda:
        scene, steps = self._scene, self._agenda.steps
        self._walk_queue()
        for request in scene.requests:
            if request.kind == "check":
                self._serve_check(request)
            elif request.kind == "review":
                self._serve_review(request)
        ahead = [*self._look_ahead(), *cross_checks(scene)]
        checks = [step for step in scene.running if isinstance(step, Check)]
        self._admit_checks(admit(self._asked, ahead, checks, scene.gate.checks_at_once))
        self._admit_reviews()
        steps += (step for step in self._running if isinstance(step, Land | SendBack) and step not in steps)
        return self._agenda

    # The queue

    def _walk_queue(self) -> None:
        scene = self._scene
        queue = in_order(scene.requests)
        queued = {request.task_id for request in queue}
        onto: str | None = scene.base_tip  # None: not known yet.
        beneath: dict[str, str] = {}
        for request in queue:
            landing = next(
                (s for s in self._running if isinstance(s, Land) and s.request.id == request.id), None
            )
            candidate = landing.candidate if landing else None
            if landing:
                self._doing(request, "landing", "pushing" if request.pull_request else "landing")
            elif request.landing:
                self._add(Resume, request, "its landing was interrupted")
                onto = None
            elif error := self._refusal(request, queued):
                self._answer(request, error)
            elif waits := [
                b.key for b in scene.tasks[request.task_id].pending_blockers if b.id not in beneath
            ]:
                self._doing(request, "blocked", f"waits for {', '.join(waits)} to land")
            elif request.pull_request:
                self._advance(request, None, [])
            elif onto is None or len(self._asked) > scene.gate.checks_at_once:
                self._doing(request, "waiting", "waits for its turn")
            else:
                found = self._advance(request, onto, list(beneath.values()))
                candidate = found if isinstance(found, Candidate) else None
                onto = None if found == "unknown" else onto
            if candidate and not request.pull_request:
                onto, beneath[request.task_id] = candidate.commit, request.key

    def _refusal(self, request: Request, queued: set[str]) -> OfficeError | None:
        task, facts = self._scene.tasks.get(request.task_id), self._scene.facts.get(request.task_id)
        if task is None:
            return OfficeError(
                "no-such-task", f"{request.key} is no longer in this project.", "See `office task list`."
            )
        if task.merged:
            return OfficeError(
                "nothing-to-merge", f"{task.key} is already {task.reason}.", "There is nothing left to do."
            )
        if task.live_run:
            return run_is_live(task)
        if task.tip != request.tip or task.status == "cancelled":
            return refusals.moved_on(task.key)
        if request.kind == "check" or facts is None:
            return None
        if rival := picked_rival(self._scene, task):
            return refusals.rival_is_picked(task, rival)
        if request.awaited and any(blocker.id not in queued for blocker in task.pending_blockers):
            return refusals.waits_for_blockers(task)
        if request.by_itself and (why := why_not_by_itself(facts)):
            return OfficeError(
                "changed", f"{task.key} no longer lands by itself: {why}.", "Merge it yourself."
            )
        found = facts.review.current
        if (
            found
            and facts.review.blocks
            and not request.override_review
            and not _wants_review(facts, request)
        ):
            return review.blocked(task, found)
        return None

    def _advance(self, request: Request, onto: str | None, beneath: list[str]) -> Candidate | str:
        """The candidate for those behind it to stand on; else `unknown` for now, or `failed`."""
        facts = self._scene.facts.get(request.task_id)
        on_top = f" on top of {', '.join(beneath)}" if beneath else ""
        candidate = self._candidate(request, onto, on_top)
        if candidate is None:
            return "unknown"
        if isinstance(candidate, OfficeError) or facts is None:
            if beneath:
                self._doing(request, "waiting", f"does not go{on_top}; waits to see if that lands")
            else:
                self._answer(
                    request,
                    candidate if isinstance(candidate, OfficeError) else refusals.moved_on(request.key),
                )
            return "failed"
        run, wanted = self._run_for(request, candidate)
        if wanted:
            self._want_check(request, candidate, run, on_top)
        elif run and not run.passed:
            if beneath:
                self._doing(request, "waiting", f"failed{on_top}; waits to see if that lands")
            else:
                self._add(Answer, request, "its check failed", candidate=candidate, run=run)
            return "failed"
        elif _wants_review(facts, request):
            self._want_review(facts.task, request, "it is to land")
        elif beneath or (not request.pull_request and self._is_landing()):
            self._doing(request, "passed", f"passed{on_top}; waits for its turn to land")
        else:
            self._add(
                Land,
                request,
                f"{candidate.commit[:12]} has passed",
                task=facts.task,
                candidate=candidate,
                run=run,
            )
            self._doing(request, "landing", "pushing" if request.pull_request else "landing")
        return candidate

    def _is_landing(self) -> bool:
        return any(isinstance(step, Land) and not step.request.pull_request for step in self._running)

    def _candidate(
        self, request: Request, onto: str | None, on_top: str = ""
    ) -> Candidate | OfficeError | None:
        scene, facts = self._scene, self._scene.facts.get(request.task_id)
        recipe = facts.recipe.digest if facts else ""
        name = f"prepare {request.id} {onto} {recipe}"
        found = scene.prepared.get(name)
        if isinstance(found, OfficeError) or (found and recipe in ("", found.recipe.digest)):
            return found
        if scene.attempts.get(request.id, 0) >= MOST_ATTEMPTS and not on_top and not self._is_running(name):
            cause = (
                f"{scene.base} or its check changed during each of {MOST_ATTEMPTS} checks of {request.key}"
            )
            return OfficeError("base-moving", f"{cause}; nothing landed.", "Merge again when it is quieter.")
        task, why = scene.tasks.get(request.task_id), f"asked to {request.kind} {request.tip[:12]}{on_top}"
        self._add(Prepare, request, why, id=name, task=task, onto=onto)
        self._doing(request, "rebasing", f"rebasing{on_top}")
        return None

    def _run_for(self, request: Request, candidate: Candidate) -> tuple[GateRun | None, bool]:
        """The stored run, and whether a new one is wanted. What failed before the asking runs again."""
        if candidate.recipe.checks_nothing:
            return None, False
        run = candidate.run_among(self._scene.runs.get(request.task_id, []))
        if run is None or run.unconfirmed:
            return run, True
        return run, (request.again or not run.passed) and run.request != request.id

    # Other requests

    def _serve_check(self, request: Request) -> None:
        if request.task_id != BASE and (error := self._refusal(request, set())):
            self._answer(request, error)
        elif isinstance(candidate := self._candidate(request, None), OfficeError):
            self._answer(request, candidate)
        elif candidate:
            run, wanted = self._run_for(request, candidate)
            if not wanted:
                self._add(Answer, request, "it is checked", candidate=candidate, run=run)
            elif request.task_id not in self._on_top:
                self._want_check(request, candidate, run)

    def _serve_review(self, request: Request) -> None:
        task, found = self._scene.tasks.get(request.task_id), self._scene.reviews.get(request.task_id)
        if task is None:
            self._answer(request, self._refusal(request, set()))
        elif found and found.reviewed_at >= request.at and found.commit == request.tip:
            self._add(Answer, request, "a review of it has just ended")
        else:
            self._want_review(task, request, "asked to review it")

    # What nobody asked for

    def _look_ahead(self) -> list[Check]:
        scene, checks = self._scene, []
        asked = {request.task_id for request in scene.requests}
        # A check that starts a moment later is on the new base, and has its slot for good.
        about_to_move = self._is_landing() or any(
            isinstance(step, Land | Prepare) for step in self._agenda.steps
        )
        for facts in sorted(scene.facts.values(), key=lambda each: each.seen.since):
            task, due = facts.task, scene.due.get(facts.task.id)
            running = self._running_ahead(facts)
            if task.id in asked:  # It may be just the check that the request will turn out to need.
                checks += [running] if running and task.id not in self._on_top else []
                continue
            name = f"{due} {task.id} {facts.seen.tip}"
            if due == "check":
                if running:
                    checks.append(running)
                elif not about_to_move:
                    checks.append(self._check_ahead(facts))
            elif due == "review":
                self._want_review(task, None, "it has passed, and is reviewed ahead")
            elif due == "send-back":
                step = SendBack(id=name, task_id=task.id, key=task.key, why="it has failed", facts=facts)
                self._agenda.steps.append(step)
            elif due == "approve":
                pull = facts.pull if facts.is_mended else None
                why = f"it has passed, and {'goes to its pull request' if pull else 'lands'} by itself"
                self._agenda.steps.append(
                    Approve(id=name, task_id=task.id, key=task.key, why=why, task=task, pull=pull)
                )
        return checks

    def _running_ahead(self, facts: Facts) -> Check | None:
        """A move of the base does not make it pointless."""
        same = (facts.task.id, facts.seen.tip, facts.recipe.digest)
        checks = (step for step in self._running if isinstance(step, Check) and not step.request)
        return next((step for step in checks if (step.task_id, step.tip, step.recipe) == same), None)

    def _check_ahead(self, facts: Facts) -> Check:
        task, seen, recipe = facts.task, facts.seen, facts.recipe.digest
        earlier = latest_run(facts.runs, seen.tip, seen.base_tip, recipe)
        alone = bool(earlier and earlier.unconfirmed)
        return Check(
            id=f"check {task.id} {seen.tip} {seen.base_tip} {recipe} {alone}",
            task_id=task.id,
            key=task.key,
            why="it failed beside other checks" if alone else f"{seen.tip[:12]} is finished and not checked",
            task=task,
            tip=seen.tip,
            onto=seen.base_tip,
            recipe=recipe,
            squash=self._scene.gate.squash,
            alone=alone,
        )

    # Slots

    def _want_check(
        self, request: Request, candidate: Candidate, run: GateRun | None, on_top: str = ""
    ) -> None:
        alone = bool(run and run.unconfirmed)
        wanted = Check(
            id=f"check {request.id} {candidate.commit} {candidate.recipe.digest} {alone}",
            task_id=request.task_id,
            key=request.key,
            why="it failed beside other checks" if alone else f"asked to {request.kind} it{on_top}",
            request=request,
            task=self._scene.tasks.get(request.task_id),
            tip=candidate.change.tip,
            onto=candidate.onto,
            recipe=candidate.recipe.digest,
            squash=request.squash,
            candidate=candidate,
            alone=alone,
        )
        self._on_top[request.task_id] = on_top
        # A check ahead of the same thing is not started over. If it fails, this one runs after it.
        twins = (step for step in self._running if isinstance(step, Check) and _same_work(step, wanted))
        self._asked.append(
            next((step for step in twins if not request.again or step.id == wanted.id), wanted)
        )
        self._doing(
            request, "waiting", "waits to be checked again alone" if alone else f"waits to be checked{on_top}"
        )

    def _admit_checks(self, admitted: list[Check]) -> None:
        stopping = {
            step.task_id for step in self._scene.running if isinstance(step, Check) and step not in admitted
        }
        for step in admitted:
            if step.task_id not in stopping:
                self._agenda.steps.append(step)
                if isinstance(step, CrossCheck):
                    self._agenda.activities[step.task_id] = Activity(
                        "checking", f"running {step.pairing.words}"
                    )
                    continue
                on_top = self._on_top.get(step.task_id, "")
                self._agenda.activities[step.task_id] = (
                    Activity("confirming", "failed beside other checks; running its check again alone")
                    if step.alone
                    else Activity("checking", f"running its check{on_top}")
                )

    def _want_review(self, task: Task, request: Request | None, why: str) -> None:
        step = Review(
            id=f"review {task.id}", task_id=task.id, key=task.key, why=why, request=request, task=task
        )
        self._reviews.setdefault(task.id, step)
        self._agenda.activities[task.id] = Activity("waiting", "waits to be reviewed")

    def _admit_reviews(self) -> None:
        """A review is paid for, so it goes on for as long as anything may come of it."""
        scene = self._scene
        running = {step.task_id: step for step in scene.running if isinstance(step, Review)}
        kept = []
        for step in running.values():
            task = scene.tasks.get(step.task_id)
            asked = [request for request in scene.requests if request.task_id == step.task_id]
            current = task is not None and task.tip == step.task.tip and task.status != "cancelled"
            if any(each.kind == "review" for each in asked) or (
                current and (asked or step.task_id in self._reviews)
            ):
                kept.append(step)
        new = [step for step in self._reviews.values() if step.task_id not in running]
        for step in kept + new[: max(0, REVIEWS_AT_ONCE - len(running))]:
            self._agenda.steps.append(step)
            if (doing := self._agenda.activities.get(step.task_id)) is None or doing.step == "waiting":
                self._agenda.activities[step.task_id] = Activity("reviewing", "reviewing it")

    # Notes

    def _is_running(self, name: str) -> bool:
        return any(step.id == name for step in self._running)

    def _add(self, kind: type[Step], request: Request, why: str, **fields: Any) -> None:
        fields.setdefault("id", f"{kind.__name__.lower()} {request.id}")
        self._agenda.steps.append(
            kind(task_id=request.task_id, key=request.key, why=why, request=request, **fields)
        )

    def _answer(self, request: Request, error: OfficeError | None) -> None:
        self._add(Answer, request, error.message if error else "", error=error)

    def _doing(self, request: Request, step: keeper.Step, text: str) -> None:
        self._agenda.activities[request.task_id] = Activity(step, text)


def _wants_review(facts: Facts, request: Request) -> bool:
    """Asking tries a review again that could not run, once."""
    found = facts.review.current
    return found is None or (facts.review.wants_reading and found.reviewed_at < request.at)


def _same_work(one: Check, other: Check) -> bool:
    first, second = ((each.task_id, each.tip, each.onto, each.recipe, each.squash) for each in (one, other))
    return first == second
