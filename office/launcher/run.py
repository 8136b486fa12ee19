"""One run: refuse or prepare, start the harness, meter it, and end it cleanly."""

import os
import shutil
import signal
import threading
from functools import reduce
from pathlib import Path

from office.agents.bundle import build_bundle
from office.agents.conversations import conversation_lock, conversation_path
from office.agents.membership import as_shown
from office.agents.readiness import equipment
from office.agents.team import model_of, require_membership
from office.base.crash import crash_report
from office.base.environment import NETWORK_VARIABLES, picked
from office.base.errors import OfficeError, from_os_error
from office.base.locks import locked
from office.base.paths import private_dir
from office.context import Office
from office.costs.budget import exceeded
from office.git.repo import Repo
from office.harnesses.environment import user_environment
from office.harnesses.harness import Launch
from office.harnesses.process import run_harness
from office.harnesses.reaper import dying_with_us
from office.harnesses.transcript import Entry, Event, Transcript
from office.launcher.journal import SERVER_GONE, Journal
from office.launcher.prompt import task_prompt, task_sha256
from office.launcher.report import install_command
from office.launcher.wake import Wake
from office.paperclip.issues import get_issue, update_issue
from office.paperclip.models import Issue
from office.records.runs import Failure, Usage, run_dir, runs_of_task
from office.tasks.provision import provision

_HANDOVER_SECONDS = 60  # For the run before this one to end.


def launch(office: Office, wake: Wake) -> int:
    journal = Journal(office, wake)
    _listen_for_the_end(journal)
    run = _Run(office, wake, journal)
    try:
        lock = conversation_lock(office.store, wake.task_id)
        with (
            dying_with_us(journal.record.tree),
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
    failure = failure and (journal.stopped_for or failure)
    if failure and failure.kind != "stopped":
        _wait_for_a_person(office, wake, journal, failure)
    journal.end(failure, already_logged=failure == run.transcript.failure)
    return 1 if failure else 0


class _Run:
    def __init__(self, office: Office, wake: Wake, journal: Journal) -> None:
        self.office, self.wake, self.journal, self.record = office, wake, journal, journal.record
        self.worktree = Path.cwd().resolve()
        self.scratch = run_dir(office.store, wake.run_id) / "scratch"
        self.transcript = Transcript()

    def work(self) -> Failure | None:
        office, wake, record = self.office, self.wake, self.record
        agent, issue = as_shown(wake.agent()), get_issue(wake.api, wake.task_id)
        member, harness = require_membership(agent)
        record.agent_name, record.harness, record.model = agent.name, harness.name, model_of(agent)
        _require_own_worktree(office, issue, self.worktree)
        bundle = build_bundle(office.folder, member.role, run_dir(office.store, wake.run_id) / "bundle")
        if over := exceeded(office, wake.task_id):
            return Failure("budget", over)
        _, _, model, extras = equipment(office, agent)
        conversation = conversation_path(office.store, wake.task_id, agent.id, harness.name)
        records = (
            runs_of_task(office.store, wake.task_id).values()
            if harness.has_conversation(conversation)
            else ()
        )
        earlier = [run for run in records if run.conversation == conversation.name and run.usage.tokens]
        prompt = task_prompt(office, wake, issue, earlier[-1] if earlier else None)
        self.transcript = harness.transcript(reduce(Usage.plus, (run.usage for run in earlier), Usage()))
        record.usage = self.transcript.usage = model.no_usage()
        record.manifest, record.task_sha256 = bundle.manifest, task_sha256(issue)
        record.worktree, record.conversation = str(self.worktree), conversation.name
        self.journal.save()
        env = harness.environment() | wake.variables(agent) | self._prepare_worktree()
        install_command(private_dir(self.scratch / "bin"))
        env["PATH"] = os.pathsep.join([str(self.scratch / "bin"), env.get("PATH", os.defpath)])
        self.journal.say("prompt", prompt)
        launch = Launch(
            model=model.name,
            system_prompt=bundle.prompt_file,
            scratch=self.scratch,
            mcp_servers=extras.mcp_servers,
            extensions=extras.extensions,
            thinking=str(agent.adapter_config.get(harness.thinking_key) or ""),
            conversation=conversation,
        )
        return run_harness(
            harness,
            launch,
            prompt,
            cwd=self.worktree,
            env=env,
            transcript=self.transcript,
            on_line=self._take,
            tree=record.tree,
            cancel=self.journal.stopping,
        )

    def _prepare_worktree(self) -> dict[str, str]:
        os.environ.update(picked(NETWORK_VARIABLES, user_environment()))
        return provision(
            self.office,
            self.worktree,
            lambda step: self.journal.say("notice", step),
            cancel=self.journal.stopping,
            marks=self.record.tree,
        )

    def _take(self, line: str, event: Event | None, _entries: list[Entry]) -> None:
        if self.transcript.usage != self.record.usage:
            self.record.usage = self.transcript.usage
            self.journal.save()
            # A last reply is paid for already, so stopping there would only make a failure of finished work.
            if not self.transcript.finished and (over := exceeded(self.office, self.wake.task_id)):
                self.journal.stop(Failure("budget", over))
        self.journal.write(line, to_paperclip=not (event and self.transcript.misleads_paperclip(event)))


def _require_own_worktree(office: Office, issue: Issue, place: Path) -> None:
    if issue.project_id != office.project_id:
        fix = "Assign the task to an agent of its own project."
        raise OfficeError("wrong-project", f"This agent works only on {office.binding.project_name}.", fix)
    # In a linked worktree .git is a file. The user's folder may be one too.
    linked = place != office.folder and (place / ".git").is_file()
    if (
        not linked
        or Repo(place).common_dir != office.repo.common_dir
        or Repo(place).current_branch() == office.base
    ):
        raise OfficeError(
            "not-isolated",
            f"Paperclip started the agent in {place}, which is not a worktree of the task's own.",
            "Run `office repair --fix`, then retry.",
        )


def _listen_for_the_end(journal: Journal) -> None:
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: journal.stop(Failure("stopped", "The run was stopped.")))

    def watch(server: int) -> None:
        while not journal.stopping.wait(0.5):
            if os.getppid() != server:
                journal.stop(SERVER_GONE)

    threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()


def _wait_for_a_person(office: Office, wake: Wake, journal: Journal, failure: Failure) -> None:
    """Paperclip repeats a failed run unless its task is blocked. The harness has tried again already."""
    # As the user: an agent may only name itself as the one to unblock, and is then woken to do it.
    blocked = {"status": "blocked", "unblockDescriptor": {"owner": "board", "action": failure.message[:2000]}}
    try:
        if get_issue(office.api, wake.task_id).status in ("todo", "in_progress"):
            update_issue(office.api, wake.task_id, blocked)
    except OfficeError as error:
        journal.say("notice", f"Paperclip may repeat this run, twice at most. {error.message}")
