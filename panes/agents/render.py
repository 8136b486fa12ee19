"""What Agents says about an agent and about a run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from textual.content import Content

from office.agents.membership import membership
from office.agents.team import harness_of, model_of, runs_at_once, thinking_of
from office.base.clock import duration, local_time, now
from office.base.enclosure import left_open
from office.base.text import byte_size, counted
from office.costs.total import Total
from office.paperclip.models import Agent, Run
from office.tasks.model import Snapshot, Task
from panes.agents.data import RunFacts, TeamFacts
from panes.shared.lines import TextRow, labelled
from panes.shared.theme import BAD, GOOD, INFO, MUTED, SPECIAL, STRONG, WARN, Cell, line, lines, text

if TYPE_CHECKING:
    from office.agents.bundle import RoleStatus

_STATUSES = {
    "running": ("● running", INFO),
    "queued": ("◔ queued", INFO),
    "scheduled_retry": ("↻ retrying", WARN),
    "succeeded": ("✓ succeeded", GOOD),
    "failed": ("✗ failed", BAD),
    "timed_out": ("✗ timed out", BAD),
    "interrupted": ("✗ cut off", BAD),
    "cancelled": ("■ stopped", WARN),
}


@dataclass
class Sheet:
    """The snapshot with what was read beside it."""

    snapshot: Snapshot
    key_of: Callable[[str], str]
    runs: RunFacts = field(default_factory=RunFacts)
    team: TeamFacts = field(default_factory=TeamFacts)

    def task_of(self, run: Run) -> Task | None:
        return self.snapshot.by_id.get(run.task_id or "")

    def runs_of(self, agent: Agent) -> list[Run]:
        """Those under way first, then the newest."""
        own = (run for run in self.snapshot.runs if run.agent_id == agent.id)
        return sorted(own, key=lambda run: (run.status != "running", not run.live))

    # Runs

    def run_cells(self, run: Run) -> tuple[Cell, ...]:
        task, cost = self.task_of(run), self.runs.costs.get(run.id)
        tokens: Cell
        if cost is None:
            tokens = money = line(("…" if run.started_at else "", MUTED))
        else:
            tokens = f"{cost.usage.tokens:,}" if cost.usage else line(("not known", MUTED))
            money = line((Total.of([cost]).amount, WARN if cost.money.usd is None else ""))
        return (
            _status(run),
            line((task.key, STRONG)) if task else "",
            task.title if task else "",
            self._agent_name(run),
            line((local_time(run.started_at or run.created_at), MUTED)),
            _took(run),
            tokens,
            money,
        )

    def log_heading(self, run: Run) -> Content:
        task, cost, cause = self.task_of(run), self.runs.costs.get(run.id), self.runs.causes.get(run.id)
        spent = f"  {cost.tokens_text}  {cost.text}" if cost else ""
        first = line(
            _status(run),
            "  ",
            (task.key if task else "", STRONG),
            f"  {self._agent_name(run)}  {_took(run)}{spent}",
        )
        return lines([first, *([text(cause, BAD if run.failed else WARN)] if cause else [])])

    def run_rows(self, run: Run) -> list[TextRow]:
        task, cost, record = self.task_of(run), self.runs.costs.get(run.id), self.runs.records.get(run.id)
        cause, doing = self.runs.causes.get(run.id), self.runs.doing.get(run.id)
        rows = labelled("why", cause, BAD if run.failed else WARN) if cause else []
        rows += labelled("now", doing, INFO) if doing and run.live else []
        rows += labelled("task", f"{task.key} {task.title}") if task else []
        rows += labelled(
            "agent", self._agent_name(run) + (f" on {record.harness}, {record.model}" if record else "")
        )
        rows += labelled("spent", f"{cost.text}; {cost.tokens_text}") if cost else []
        when = f"{local_time(run.started_at)}, for {_took(run)}" if run.started_at else "not started"
        rows += labelled("run", f"{run.id[:8]}, {when}")
        if not (record and record.manifest):
            why = "none yet" if run.live else "no manifest on this machine"
            return rows + labelled("read", why, MUTED)
        given, is_open = record.manifest, record.sandbox == "none"
        confined = f"{record.sandbox}; {left_open(record.sandbox, server_git=record.server_git_open)}"
        rows += labelled("sandbox", "none", MUTED) if is_open else labelled("sandbox", confined)
        rows += labelled("read", f"the role {given.role}, prompt sha256 {given.prompt_sha256[:12]}")
        files = (
            f"{file.sha256[:12]}  {file.skill}/{file.path}  {byte_size(file.size)}"
            + ("" if file.in_prompt else ", on disk")
            for file in given.files
        )
        return rows + labelled("skills", "\n".join(files) or "none")

    def _agent_name(self, run: Run) -> str:
        record = self.runs.records.get(run.id)
        names = (agent.name for agent in self.snapshot.agents if agent.id == run.agent_id)
        return next(names, None) or (record.agent_name if record else "") or "another agent"

    # Agents

    def agent_cells(self, agent: Agent) -> tuple[Cell, ...]:
        member, live = membership(agent), [run for run in self.runs_of(agent) if run.live]
        running = sum(run.status == "running" for run in live)
        return (
            line((agent.name, STRONG)),
            self._agent_state(agent, live),
            member.role if member else line(("unmanaged", SPECIAL)),
            line((_harness_name(agent), MUTED), " ", model_of(agent)),
            f"{running}/{runs_at_once(agent) or '?'}",
            self._doing(live[0]) if live else line((self._problem(agent), BAD)),
        )

    def _problem(self, agent: Agent) -> str:
        known = self.team.profiles.get(agent.id)
        return (known.problem if known else None) or ""

    def _agent_state(self, agent: Agent, live: list[Run]) -> Content:
        if agent.status == "paused":
            return line(("‖ paused", WARN))
        if live:
            return _status(live[0])
        if self._problem(agent):
            return line(("✗ cannot run", BAD))
        if agent.status == "pending_approval":
            return line(("! unapproved", WARN))
        if agent.id not in self.team.profiles:
            return line(("…", MUTED))
        # An agent that is not the project's own may be at work on another project.
        elsewhere = agent.status == "running" and not membership(agent)
        return line(("● elsewhere", MUTED) if elsewhere else "○ idle")

    def _doing(self, run: Run) -> str:
        task = self.task_of(run)
        waiting = "waits for its next try" if run.status == "scheduled_retry" else "waits for its turn"
        doing = self.runs.doing.get(run.id, "starting") if run.status == "running" else waiting
        return f"{task.key} {doing}" if task else doing

    def agent_rows(self, agent: Agent) -> list[TextRow]:
        total = Total.of(cost for cost in self.runs.costs.values() if cost.agent_id == agent.id)
        spent = f"{total.text} in {counted(total.runs, 'run')}; {total.tokens_text}"
        rows = [*self._agent_news(agent), *self._agent_set_up(agent)]
        return rows + (labelled("spent", spent) if total.runs else [])

    def _agent_news(self, agent: Agent) -> Iterator[TextRow]:
        own = self.runs_of(agent)
        if problem := self._problem(agent):
            yield from labelled("refused", problem, BAD)
        if not model_of(agent) and membership(agent):
            sign_in, model = self.key_of("agents.sign_in"), self.key_of("agents.model")
            yield from labelled("", f"Press {sign_in} to sign in, or {model} to choose a model.")
        if agent.status == "paused":
            why = "at its budget in Paperclip" if agent.pause_reason == "budget" else "and starts no run"
            yield from labelled("paused", f"{why}; {self.key_of('agents.pause')} resumes it", WARN)
        if doing := "\n".join(self._doing(run) for run in own if run.live):
            yield from labelled("now", doing, INFO)
        if own and own[0].failed and (cause := self.runs.causes.get(own[0].id)):
            yield from labelled("last run", cause, BAD)

    def _agent_set_up(self, agent: Agent) -> Iterator[TextRow]:
        member, known = membership(agent), self.team.profiles.get(agent.id)
        yield from labelled("model", f"{model_of(agent) or 'none chosen'}, on {_harness_name(agent)}")
        if level := thinking_of(agent):
            yield from labelled("thinking", level)
        if cap := runs_at_once(agent):
            yield from labelled("at once", f"up to {counted(cap, 'run')}")
        for role in self.team.roles:
            if member and role.name == member.role:
                yield from labelled("role", f"{role.name}; {skills_words(role)}", BAD if role.error else "")
        if not member:
            adopt = (
                f" {self.key_of('agents.adopt')} shows what adopting it changes." if harness_of(agent) else ""
            )
            yield from labelled("role", f"unmanaged: office's launcher does not start it.{adopt}", WARN)
        elif known and agent.id not in self.team.here:
            yield from labelled("where", "another machine's office starts it", WARN)
        if known and known.lacks:
            yield from labelled("lacks", "; ".join(known.lacks))

    def refused_roles(self) -> Content:
        return lines(
            line((f"✗ the role {role.name} would be refused ({skills_words(role)}): {role.problem}", BAD))
            for role in self.team.roles
            if role.error
        )


def skills_words(role: "RoleStatus") -> str:
    size = "not counted" if role.size is None else f"{byte_size(role.size)} of {byte_size(role.cap)}"
    whole = f"{size}: {', '.join(role.skills)}" if role.skills else ""
    on_disk = f"on disk: {', '.join(role.skills_on_disk)}" if role.skills_on_disk else ""
    return "; ".join(filter(None, (whole, on_disk))) or "no skills"


def _harness_name(agent: Agent) -> str:
    return harness.name if (harness := harness_of(agent)) else agent.adapter_type


def _status(run: Run) -> Content:
    return line(_STATUSES.get(run.status, (run.status, WARN)))


def _took(run: Run) -> str:
    end = run.finished_at or (now() if run.live else None)
    return duration((end - run.started_at).total_seconds()) if run.started_at and end else ""
