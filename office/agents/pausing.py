"""Pausing an agent, and letting it go on where it was."""

from office.agents.membership import as_shown
from office.context import Office
from office.paperclip import agents, issues, runs
from office.paperclip.models import Agent, Issue


def pause(office: Office, agent: Agent) -> Agent:
    """Stops its live runs too. Their conversations are kept."""
    return as_shown(agents.pause(office.api, agent.id))


def resume(office: Office, agent: Agent) -> Agent:
    """Also starts what the pause held back or stopped, which Paperclip would leave lying."""
    if agent.status != "paused":
        return agent
    resumed = as_shown(agents.resume(office.api, agent.id))
    for issue in issues.list_issues(office.api, office.company_id, office.project_id):
        if issue.assignee_agent_id == agent.id and _waits_for_the_agent(office, issue):
            whole = issues.once_cleaned_up(office.api, issue.id)
            if (whole.execution_blocker or {}).get("recoveryActionId"):
                issues.lift_execution_hold(office.api, whole)
            agents.wake(office.api, agent.id, issue.id)
    return resumed


def _waits_for_the_agent(office: Office, issue: Issue) -> bool:
    if issue.status not in ("todo", "in_progress", "blocked"):
        return False
    last = next(iter(runs.task_runs(office.api, issue.id)), None)
    if last is None:
        return all(blocker.status == "done" for blocker in issue.blocked_by)
    return not last.live and (issue.status == "todo" or last.error_code == "agent_paused")
