"""One run of one arm on one scenario: prepare, let the arm work, judge, and clear away."""

import os
import threading
import time
from pathlib import Path
from typing import Literal

from office.base.clock import now
from office.base.crash import crash_report
from office.base.errors import OfficeError, from_os_error
from office.base.files import write_atomic
from office.base.text import safe_text, without_colours
from office.campaigns import traffic
from office.campaigns.arms import require_tools, run_arm
from office.campaigns.campaign import Campaign
from office.campaigns.diffs import committed_diff
from office.campaigns.fixture import Fixture, prepared
from office.campaigns.results import Cap, RunResult
from office.costs.money import price
from office.records.runs import Usage
from office.runs.once import Outcome

Halt = Literal["turns", "seconds", "stall", "campaign"]


class Attempt:
    """`run` works in one thread, while another calls `watch` and perhaps `stop`."""

    def __init__(self, campaign: Campaign, arm: str, scenario: str, epoch: int) -> None:
        self.campaign = campaign
        name = f"{scenario}.{epoch}.{arm}.{os.urandom(4).hex()}"
        self.result = RunResult(id=name, arm=arm, scenario=scenario, epoch=epoch, started_at=now())
        self.hopeless = False  # It failed in a way that every later run will too.
        self._end_arm, self._end_all = threading.Event(), threading.Event()
        self._halt: Halt | None = None
        self._why_stopped = ""
        self._turns = 0
        self._working: tuple[float, Path] | None = None  # Since when the arm works, and its log of calls.
        self._heard = (0.0, 0)  # When it last showed life, and the log's size then.

    def run(self) -> RunResult:
        campaign, result = self.campaign, self.result
        try:
            case = campaign.scenarios[result.scenario].case(result.epoch)
            seconds, shell = campaign.file.limits.seconds, campaign.file.shell
            with prepared(case, campaign.url, seconds, shell, self._end_all, campaign.sandbox) as fixture:
                self._play(fixture)
        except OfficeError as error:
            self._fail(error)
        except OSError as error:
            self._fail(from_os_error(error))
        except Exception as error:
            self._fail(crash_report(error))
        campaign.results.save(result)
        return result

    def watch(self) -> None:
        if working := self._working:
            limits, moment = self.campaign.file.limits, time.monotonic()
            if (size := working[1].stat().st_size if working[1].exists() else 0) != self._heard[1]:
                self._heard = (moment, size)
            if moment - self._heard[0] > limits.stall_seconds:
                self._halt_for("stall")
            elif moment - working[0] > limits.seconds:
                self._halt_for("seconds" if self._turns or size else "stall")

    def stop(self, why: str, at_once: bool) -> None:
        """Stop the arm. Work that it has finished is still judged, unless `at_once`."""
        self._why_stopped = self._why_stopped or why
        self._halt_for("campaign")
        if at_once:
            self._end_all.set()

    def _halt_for(self, halt: Halt) -> None:
        self._halt = self._halt or halt
        self._end_arm.set()

    def _fail(self, error: OfficeError) -> None:
        stopped = error.code == "cancelled"
        self.result.outcome = "stopped" if stopped else "harness-error"
        self.result.reason = self._why_stopped if stopped else f"{error.message} {error.fix}"
        self.hopeless |= error.code == "unauthorized"

    def _play(self, fixture: Fixture) -> None:
        result, log = self.result, fixture.resources.folder / "calls.jsonl"
        outcome = self._let_work(fixture, log)
        self._record(outcome.usage)
        if not outcome.usage.tokens and any(entry.kind in ("text", "tool-call") for entry in outcome.entries):
            result.money = price(None)  # The model replied and its provider gave no count, which is not free.
        lines = (f"## {entry.kind} {entry.tool}".rstrip() + f"\n{entry.text}\n" for entry in outcome.entries)
        write_atomic(
            self.campaign.results.transcript_path(result), safe_text(without_colours("\n".join(lines)))
        )
        self._keep_diff(fixture)
        limit_hit = self._limit_hit(outcome)
        result.traffic = traffic.measure(traffic.read_calls(log), outcome, limit_hit)
        self._require_fair_run(outcome, limit_hit)
        verdict = fixture.judge(fixture.state(), self._end_all)
        result.outcome, result.reason = "passed" if verdict.passed else "failed", verdict.reason
        # Saved before the clearing away, which a kill may cut short.
        self.campaign.results.save(result)

    def _keep_diff(self, fixture: Fixture) -> None:
        path = self.campaign.results.diff_path(self.result)
        write_atomic(path, committed_diff(fixture.repo, fixture.before.branches))
        self.result.diff = path.name

    def _let_work(self, fixture: Fixture, log: Path) -> Outcome:
        if self._end_arm.is_set():
            raise OfficeError("cancelled", "The run was stopped.", "")
        started = time.monotonic()
        self._heard, self._working = (started, 0), (started, log)
        try:
            prompt = f"Your task is {fixture.key}. Read it, then do it."
            return run_arm(
                self.campaign, self.result.arm, fixture, prompt, log, self._end_arm, self._count_turn
            )
        finally:
            self._working, self.result.seconds = None, round(time.monotonic() - started, 2)

    def _count_turn(self, usage: Usage) -> None:
        self._turns += 1
        self._heard = (time.monotonic(), self._heard[1])
        self._record(usage)
        if self._turns > self.campaign.file.limits.turns:
            self._halt_for("turns")

    def _record(self, usage: Usage) -> None:
        """After each reply, so that a killed run has still spent what it spent."""
        self.result.money = price(usage)  # First, because the budget is weighed once the tokens change.
        self.result.usage = usage
        self.campaign.results.save(self.result)

    def _limit_hit(self, outcome: Outcome) -> Cap | None:
        if outcome.failure and outcome.failure.kind == "stopped" and self._halt in ("turns", "seconds"):
            return self._halt
        return "context" if outcome.failure and outcome.failure.kind == "context" else None

    def _require_fair_run(self, outcome: Outcome, limit_hit: Cap | None) -> None:
        """An arm answers for running into its limits, and not for what failed around it."""
        failure, again = outcome.failure, "Run the campaign again to repeat this run."
        if failure and not limit_hit:
            if failure.kind == "stopped" and self._halt == "campaign":
                raise OfficeError("cancelled", failure.message, again)
            self.hopeless = failure.kind in ("login", "credit", "model")
            stalled = failure.kind == "stopped" and self._halt == "stall"
            cause = "The run stalled: no reply and no call came in time." if stalled else failure.message
            raise OfficeError("harness-failed", f"{cause.rstrip('.')}.", again)
        require_tools(self.campaign, self.result.arm, outcome)
