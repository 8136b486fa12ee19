"""One run: refuse or prepare, start the harness, meter it, and end it cleanly."""

import os
import shutil
import signal
import threading
from contextlib import suppress
from functools import reduce
from pathlib import Path

from msgspec.structs import replace

from office.agents.bundle import build_bundle
from office.agents.conversations import conversation_lock, conversation_path
from office.agents.membership import as_shown
from office.agents.readiness import equipment
from office.agents.roles import PLANNER
from office.agents.team import model_of, require_membership
from office.base.crash import crash_report
from office.base.environment import NETWORK_VARIABLES, picked
from office.base.errors import OfficeError, from_os_error
from office.base.locks import locked
from office.context import Office
from office.costs.budget import exceeded
from office.git import hand_over
from office.git.repo import Repo
from office.harnesses.carrier import last_line
from office.harnesses.logins import user_environment
from office.harnesses.transcript import Entry, Event, Transcript
from office.keeper.life import start_quietly
from office.landing import run_watch
from office.launcher import protected_files
from office.launcher.guards import give_back, hold_if_early, refuse_if_unasked, require_own_worktree
from office.launcher.left_open import follow_up, is_needless, last_word
from office.launcher.parking import wait_for_a_person
from office.launcher.prompt import task_prompt, task_sha256
from office.launcher.recorder import SERVER_GONE, Recorder
from office.launcher.temporary_folder import short_tmpdir
from office.launcher.time_limit import time_limited
from office.launcher.wake import Wake
from office.paperclip.issues import get_issue, list_work_products
from office.paperclip.models import Issue
from office.records.costs import takeovers_of
from office.records.plans import TaskPlan
from office.records.runs import Failure, RunRecord, Usage, run_dir, runs_of_task
from office.runs.process import run_harness
from office.runs.reaper import dying_with_us
from office.tasks.sharing import take_in
from office.tools.entry import SERVER_NAME, TOOL_PREFIX, mcp_servers
from office.workspace.checkouts import ready_for_agent
from office.workspace.provision import provision
from office.workspace.sandbox.options import server_git_is_open
from office.workspace.sandbox.spawn import confined
from office.workspace.sandbox.tool_servers import kept_outside

_HANDOVER_SECONDS = 60  # For the run before this one to end.


def launch(office: Office, wake: Wake) -> int:
    recorder = Recorder(office, wake)
    _listen_for_the_end(recorder)
    office = office.for_live_work(lambda warning: recorder.say("notice", warning))
    start_quietly(office)  # It checks what this run leaves.
    run = _Run(office, wake, recorder)
    try:
        lock = conversation_lock(office.store, wake.task_id)
        with (
            short_tmpdir(),
            dying_with_us(recorder.record.tree),
            locked(lock, "in this task's conversation", _HANDOVER_SECONDS),
        ):
            failure = run.work()
    except OfficeError as error:
        failure = Failure.of(error)
    except OSError as error:
        failure = Failure.of(from_os_error(error))
    except Exception as error:
        failure = Failure.of(crash_report(error))
    finally:
        shutil.rmtree(run.scratch, ignore_errors=True)
    with suppress(OfficeError, OSError):  # The keeper then does it.
        for words in run_watch.end(office, wake.run_id) if recorder.record.manifest else ():
            recorder.say("notice", words)
    failure = failure and (recorder.stopped_for or failure)
    try:
        if failure and failure.kind != "stopped":
            wait_for_a_person(office, wake.task_id, failure)
        elif not failure and run.issue and not recorder.stopped_for:
            follow_up(office, wake, run.issue, recorder.record.started_at)
    except OfficeError as error:
        recorder.say("notice", f"Paperclip may start this task again by itself. {error.message}")
    recorder.end(failure, already_logged=failure == run.transcript.failure)
    start_quietly(office)  # It may have been killed meanwhile.
    if run.gives_back:
        give_back(office, wake.task_id)
    return 1 if failure else 0


class _Run:
    def __init__(self, office: Office, wake: Wake, recorder: Recorder) -> None:
        self.office, self.wake, self.recorder, self.record = office, wake, recorder, recorder.record
        self.worktree = Path.cwd().resolve()
        self.scratch = run_dir(office.store, wake.run_id) / "scratch"
        self.transcript = Transcript()
        self.issue: Issue | None = None  # As the run found it.
        self.gives_back = False

    def work(self) -> Failure | None:
        office, wake, record = self.office, self.wake, self.record
        agent, issue = as_shown(wake.agent()), get_issue(wake.api, wake.task_id)
        self.issue = issue
        member, harness = require_membership(agent)
        record.agent_name, record.harness, record.model = agent.name, harness.name, model_of(agent)
        if unasked := refuse_if_unasked(office, issue, self.worktree):
            self.gives_back = True
            return unasked
        require_own_worktree(office, issue, self.worktree)
        hand_over.after_kill(Repo(self.worktree))
        ready_for_agent(office, self.worktree)
        if early := hold_if_early(office, issue, self.worktree, wake.blockers_are_done):
            self.gives_back = True
            return early
        word = last_word(wake, issue)
        if is_needless(office, wake, word):
            self.recorder.say("notice", "There is nothing new to tell the agent, so no model was called.")
            return None
        plans = (plan := office.store.get(TaskPlan, issue.id)) is not None and plan.whole
        role = PLANNER if plans else member.role
        bundle = build_bundle(office.folder, role, run_dir(office.store, wake.run_id) / "bundle")
        if spent := exceeded(office, wake.task_id):
            return Failure("budget", spent)
        equipped = equipment(office, agent)
        conversation = conversation_path(office.store, wake.task_id, agent.id, harness.name)
        earlier = self._earlier_runs(conversation) if harness.has_conversation(conversation) else []
        if not office.embedded:  # A teammate's office may have the task's text as it was typed.
            take_in(office, issue, list_work_products(office.api, issue.id))
        prompt = task_prompt(office, wake, issue, self.worktree, earlier[-1] if earlier else None)
        prompt += bundle.note
        used = [
            *(run.usage for run in earlier),
            *(takeovers_of(office.store, conversation.name) if earlier else ()),
        ]
        self.transcript = harness.transcript(reduce(Usage.plus, used, Usage()))
        record.usage = self.transcript.usage = equipped.model.no_usage()
        record.manifest, record.task_sha256 = bundle.manifest, task_sha256(issue)
        record.worktree, record.conversation = str(self.worktree), conversation.name
        self.recorder.save()
        env = harness.environment() | wake.variables(agent) | ({} if plans else self._prepare_worktree())
        surface = "planning" if plans else "declared"
        tools = mcp_servers(
            office.project_id, records=office.store.root, worktree=self.worktree, surface=surface
        )
        launch = equipped.launch(agent, bundle.prompt_file, self.scratch, conversation)
        approved = protected_files.approved(wake, self.worktree) if earlier else []
        launch = replace(launch, project=office.folder, approved=approved)
        if plans:  # It has nothing by which to change anything.
            launch = replace(launch, tools="read-only", mcp_servers={})
        if word.is_reminder and earlier and earlier[-1].started_at < word.at:
            self.recorder.say("notice", "office started this run, because the last one left the task open.")
        self.recorder.say("prompt", prompt)
        run_watch.begin(office, wake.run_id, issue.id, issue.key, self.worktree)
        with (
            confined(office, self.worktree, lambda: harness.places(launch, env)) as enclosure,
            kept_outside(enclosure, tools, env | record.tree) as served,
            time_limited(office, self.recorder, self.transcript),
        ):
            record.sandbox = enclosure.mechanism
            record.server_git_open = enclosure.confines and server_git_is_open(office)
            self.recorder.save()
            failure = run_harness(
                harness,
                replace(launch, mcp_servers={**launch.mcp_servers, **served}),
                prompt,
                cwd=self.worktree,
                env=env,
                transcript=self.transcript,
                on_line=self._take,
                tree=record.tree,
                cancel=self.recorder.stopping,
                enclosure=enclosure,
            )
        if harness.carried:
            self.recorder.tell_paperclip(last_line(self.transcript))
        if not failure and protected_files.ask_about(
            wake, self.worktree, self.transcript.protected, record.started_at
        ):
            self.recorder.say(
                "notice", f"{harness.title} needs your approval for a file, so the task asks you."
            )
        return self._lacked_tools(failure, is_first=not earlier) or failure

    def _lacked_tools(self, failure: Failure | None, is_first: bool) -> Failure | None:
        """Most harnesses run on when a tool server does not start. Some list their tools only at first."""
        offered = self.transcript.tools
        unlisted = is_first and offered is not None and f"{TOOL_PREFIX}ask_person" not in offered
        is_dead = SERVER_NAME in self.transcript.dead_servers
        if not ((unlisted and not failure) or (is_dead and (not failure or failure.kind == "harness"))):
            return None
        if get_issue(self.wake.api, self.wake.task_id).status not in ("todo", "in_progress"):
            return None
        return Failure(
            "harness", "office's tool server did not start, so the agent could not close its task."
        )

    def _earlier_runs(self, conversation: Path) -> list[RunRecord]:
        """Those of this conversation that reached the model."""
        records = runs_of_task(self.office.store, self.wake.task_id).values()
        return [run for run in records if run.conversation == conversation.name and run.usage.tokens]

    def _prepare_worktree(self) -> dict[str, str]:
        os.environ.update(picked(NETWORK_VARIABLES, user_environment()))
        return provision(
            self.office,
            self.worktree,
            lambda step: self.recorder.say("notice", step),
            cancel=self.recorder.stopping,
            marks=self.record.tree,
        )

    def _take(self, line: str, event: Event | None, _entries: list[Entry]) -> None:
        if self.transcript.usage != self.record.usage:
            self.record.usage = self.transcript.usage
            self.recorder.save()
            # A last reply is paid for already, so stopping there would only make a failure of finished work.
            if not self.transcript.finished and (over := exceeded(self.office, self.wake.task_id)):
                self.recorder.stop(Failure("budget", over))
        self.recorder.write(line, to_paperclip=not (event and self.transcript.misleads_paperclip(event)))


def _listen_for_the_end(recorder: Recorder) -> None:
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: recorder.stop(Failure("stopped", "The run was stopped.")))

    def watch(server: int) -> None:
        while not recorder.stopping.wait(0.5):
            if os.getppid() != server:
                recorder.stop(SERVER_GONE)

    threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()
