"""Keeps the steps running that the policy wants, each in a thread, and stops the others."""

import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from office.base.clock import now
from office.base.crash import explained
from office.base.environment import working_for
from office.base.errors import OfficeError
from office.context import Office
from office.gate import log as gate_log
from office.gate.candidate import Candidate
from office.gate.cross_check import cross_check
from office.gate.log import Line, OnLine, Watch
from office.keeper import work
from office.keeper.policy import next_steps
from office.keeper.scene import Agenda, Scene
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
from office.landing import land, queue
from office.records import landing
from office.records.gate import GateRuns, Refusal
from office.records.requests import Request, Setback
from office.status.judge import Judged

_PAUSE_SECONDS = 3.0
_STOPPED = "stopped: it was withdrawn or outdated, or gave way to another check"
# The next look at the change shows these by itself.
_SEEN_ANYWAY = ("dirty", "conflict", "run-live", "unconfirmed", "unreachable", "busy")


@dataclass
class _Job:
    step: Step
    cancel: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)
    crowded: bool = False
    result: Candidate | OfficeError | None = None


class Crew:
    """All that it remembers can be worked out again from what is stored. For one thread to call."""

    def __init__(
        self,
        office: Office,
        reread: work.Reread,
        log: Callable[[str], None],
        wake: Callable[[], None],
        on_line: OnLine = gate_log.ignore,
    ) -> None:
        """`wake` is called, from any thread, when a step has ended."""
        self._office, self._reread, self._log, self._wake, self._on_line = office, reread, log, wake, on_line
        self._jobs: dict[str, _Job] = {}
        self._prepared: dict[str, dict[str, Candidate | OfficeError]] = {}  # By request, then by step.
        self._passed: work.Passed = {}
        self._attempts: Counter[str] = Counter()
        self._paused: dict[str, float] = {}
        self._logged: dict[str, str] = {}  # The tip or the request that each task's gate log is about.
        self.doubts = False  # A step met something that the last look had not shown.

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    @property
    def landing(self) -> bool:
        return any(isinstance(job.step, Land) for job in self._jobs.values())

    def wait_for_landing(self, seconds: float) -> None:
        for job in list(self._jobs.values()):
            if isinstance(job.step, Land):
                job.ended.wait(seconds)

    def collect(self) -> list[Request]:
        """Begin a look. Whatever ends after this still counts as running, so read all else afterwards."""
        for job in [job for job in self._jobs.values() if job.ended.is_set()]:
            step = self._jobs.pop(job.step.id).step
            if isinstance(step, Prepare) and job.result:
                self._prepared.setdefault(step.request.id, {})[step.id] = job.result
        requests = queue.open_requests(self._office)
        for name in self._prepared.keys() - {request.id for request in requests}:
            del self._prepared[name], self._attempts[name]
        self._paused = {name: until for name, until in list(self._paused.items()) if until > time.monotonic()}
        return requests

    def act(self, judged: Judged, requests: Sequence[Request]) -> Agenda:
        scene = self._scene(judged, requests)
        agenda = next_steps(scene)
        for task_id in set(self._passed) - scene.facts.keys():
            self._passed.pop(task_id, None)
        wanted = {step.id for step in agenda.steps}
        for job in self._jobs.values():
            if job.step.id not in wanted:
                job.cancel.set()
        for step in agenda.steps:
            if step.id not in self._jobs and step.id not in self._paused:
                self._start(step, scene)
        return agenda

    def stop(self) -> None:
        """End all steps. A landing is finished first."""
        for job in self._jobs.values():
            job.cancel.set()
        for job in self._jobs.values():
            job.ended.wait()

    def _scene(self, judged: Judged, requests: Sequence[Request]) -> Scene:
        office = self._office
        return Scene(
            base=office.base,
            base_tip=judged.base_tip or "",
            gate=office.config.gate,
            tasks=judged.snapshot.by_id,
            facts=judged.facts,
            due={task_id: verdict.due for task_id, verdict in judged.verdicts.items() if verdict.due},
            requests=requests,
            runs={task_id: stored.runs for task_id, stored in office.store.all(GateRuns).items()},
            reviews=office.store.among(landing.Review, {*judged.facts, *(each.task_id for each in requests)}),
            cross_checks=judged.cross_checks,
            running=[job.step for job in self._jobs.values()],
            stopping=frozenset(name for name, job in self._jobs.items() if job.cancel.is_set()),
            prepared={name: found for each in self._prepared.values() for name, found in each.items()},
            attempts=self._attempts,
        )

    def _start(self, step: Step, scene: Scene) -> None:
        job = _Job(step)
        if isinstance(step, Check):
            for other in self._jobs.values():
                if isinstance(other.step, Check):
                    job.crowded = other.crowded = True
        if isinstance(step, Prepare) and step.onto in (None, scene.base_tip):
            self._attempts[step.request.id] += 1
        if isinstance(step, Prepare | Check | Review):
            self._open_log(step)
        self._jobs[step.id] = job
        self._log(f"{_named(step)}: {step.why}")
        threading.Thread(target=self._run, args=(job, scene.base_tip), name=step.id, daemon=True).start()

    def _open_log(self, step: Prepare | Check | Review) -> None:
        """A task's gate log tells of one commit, so that a failure is never shown beside older output."""
        tip = (step.task.tip or "") if step.task else step.id
        if self._logged.get(step.task_id) != tip and (step.task or isinstance(step, Prepare)):
            self._logged[step.task_id] = tip
            gate_log.start_anew(gate_log.log_of(self._office, step.task_id))

    def _run(self, job: _Job, base_tip: str) -> None:
        step, path = job.step, gate_log.log_of(self._office, job.step.task_id)

        def on_line(line: Line) -> None:
            gate_log.append(path, line)
            self._on_line(line)

        watch = Watch(step.key, on_line, job.cancel)
        try:
            shell = queue.shell_of(self._office, step.request) if step.request else None
            with working_for(shell or os.environ):
                words = self._carry_out(job, watch)
        except Exception as error:
            failure = explained(error).bare()
            words = _STOPPED if job.cancel.is_set() else f"failed ({failure.code}): {failure.message}"
            try:
                if not job.cancel.is_set():
                    self._failed(job, failure, base_tip, watch)
            except (OfficeError, OSError):  # Not even that could be stored.
                self._pause(step)
        self._log(f"{_named(step)}: {words}")
        job.ended.set()
        self._wake()

    def _carry_out(self, job: _Job, watch: Watch) -> str:
        office = self._office.for_live_work(self._log)
        match step := job.step:
            case Prepare():
                job.result = candidate = work.prepare(office, step, watch, self._passed)
                return f"{candidate.commit[:12]} on {candidate.onto[:12]}"
            case CrossCheck():
                return cross_check(
                    office, step.pairing, Watch(step.key, cancel=job.cancel), lambda: job.crowded
                )
            case Check():
                return work.check(office, step, watch, lambda: job.crowded, self._passed)
            case Review():
                return work.read(office, step, watch)
            case Land():
                return work.land_change(office, step, self._reread(step.task), watch)
            case SendBack():
                from office.keeper.send_back import send_back

                self.doubts = True
                self._pause(step)  # Until Paperclip's news of it has come.
                return send_back(office, step.facts)
            case Approve():
                return work.approve(office, step)
            case Resume():
                return work.resume(office, step, watch)
            case Answer():
                return work.answer(office, step, watch)
        raise TypeError(step)

    def _failed(self, job: _Job, error: OfficeError, base_tip: str, watch: Watch) -> None:
        step, request = job.step, job.step.request
        self.doubts = True
        if isinstance(step, Prepare) and error.code in ("conflict", "nothing-to-merge"):
            job.result = error  # It may hold only on top of a change that will not land.
        elif isinstance(step, Answer | Resume) or (isinstance(step, Land) and self._has_landed(step)):
            self._pause(step)
        elif request and (request.awaited or error.code != "unreachable"):
            work.refuse(self._office, request, error, watch)
        elif isinstance(step, Check | Review) and step.task and error.code not in _SEEN_ANYWAY:
            refusal = Refusal.of(error)
            setback = Setback(
                tip=step.task.tip or "",
                at=now(),
                refusal=refusal,
                landing=False,
                base_tip=base_tip,
                recipe=step.recipe if isinstance(step, Check) else "",
            )
            self._office.store.put(step.task_id, setback)
        else:
            self._pause(step)

    def _has_landed(self, step: Land) -> bool:
        with suppress(OfficeError):
            return land.landed(self._office, step.task_id, step.candidate.commit) is not None
        return False

    def _pause(self, step: Step) -> None:
        self._paused[step.id] = time.monotonic() + _PAUSE_SECONDS
        timer = threading.Timer(_PAUSE_SECONDS, self._wake)
        timer.daemon = True
        timer.start()


def _named(step: Step) -> str:
    return f"{step.key} {step.id.partition(' ')[0]}"
