"""Finding tasks, for a command or an action that needs them as they are now."""

import re

from office.agents.membership import team
from office.base.errors import OfficeError
from office.base.text import require_utf8, start_of
from office.context import Office
from office.paperclip import issues, requests, runs
from office.paperclip.models import Issue, Run
from office.records.plans import TaskPlan
from office.tasks import sharing
from office.tasks.assemble import Assembler, ServerView
from office.tasks.branches import read_branches
from office.tasks.feed import TaskFeed, may_have_question
from office.tasks.model import Task
from office.tasks.shared_landings import confirm_landings

_MOST_SEARCHED = 500
_KEY_OR_ID = re.compile(r"[A-Z0-9]{1,20}-\d{1,9}|[0-9A-F]{8}(-[0-9A-F]{4}){3}-[0-9A-F]{12}")


def list_tasks(office: Office) -> list[Task]:
    return TaskFeed(office).refresh().tasks


def search(office: Office, words: str) -> set[str]:
    """The ids of the tasks whose key, title, description or thread has these words."""
    if len(require_utf8(words)) > _MOST_SEARCHED:
        raise OfficeError("too-large", f"A search takes {_MOST_SEARCHED} characters.", "Use fewer words.")
    found = issues.list_issues(
        office.api, office.company_id, office.project_id, search=words.replace("\0", "")
    )
    return {issue.id for issue in found}


def find_issue(office: Office, key: str) -> Issue:
    """This project's task with that key or id, in any letter case."""
    typed = key.strip().upper()
    unknown = OfficeError(
        "no-such-task",
        f"This project has no task {start_of(key.strip(), 60)!r}.",
        "`office task list` shows the keys.",
    )
    if not (found := _KEY_OR_ID.fullmatch(typed)):
        raise unknown
    try:
        issue = issues.get_issue(office.api, typed.lower() if found[1] else typed)
    except OfficeError as error:
        if error.details.get("status") in (403, 404):
            raise unknown from error
        raise
    if issue.project_id != office.project_id:
        raise unknown
    return issue


def get_task(office: Office, key: str) -> Task:
    return task_of(office, find_issue(office, key))


def attempts_of(office: Office, race: Task) -> list[Task]:
    """None for a task that is no race. One that was deleted in Paperclip is left out."""
    found = []
    for task_id in race.attempts or ():
        try:
            found.append(get_task(office, task_id))
        except OfficeError as error:
            if error.code != "no-such-task":
                raise
    return found


def open_attempts(office: Office, race: Task) -> list[Task]:
    return [each for each in attempts_of(office, race) if not each.merged and each.status != "cancelled"]


def task_of(office: Office, issue: Issue) -> Task:
    """The task for an issue that was fetched singly."""
    api = office.api
    known = [issue, *_finished_blockers(office, issue)]
    if not office.embedded:
        for each in known:
            sharing.take_in(office, each, each.work_products)
        confirm_landings(office)
    workspaces = (each.current_execution_workspace for each in known)
    parents = [issues.get_issue(api, issue.parent_id)] if issue.parent_id else []
    their_runs = {each.id: _runs_with_causes(office, each) for each in known}
    may_have_steps = their_runs[issue.id] or office.store.if_whole(TaskPlan, issue.id)
    children = issues.list_children(api, office.company_id, issue.id) if may_have_steps else []
    ours = (each for each in children if each.project_id == office.project_id)
    view = ServerView(
        issues={each.id: each for each in (*parents, *ours, *known)},
        runs=their_runs,
        workspaces={workspace.id: workspace for workspace in workspaces if workspace},
    )
    if issue.assignee_agent_id:
        view.agents = {agent.id: agent for agent in team(office)}
    if issue.status not in ("done", "cancelled"):
        view.approvals = requests.pending_approvals(api, office.company_id)
    if may_have_question(issue, view.runs[issue.id]):
        view.questions = {issue.id: requests.pending_interactions(api, issue.id)}
    return Assembler(office, view, read_branches(office)).task(issue)


def _finished_blockers(office: Office, issue: Issue) -> list[Issue]:
    """Whether these count as merged depends on their branches."""
    done = (
        issues.get_issue(office.api, blocker.id) for blocker in issue.blocked_by if blocker.status == "done"
    )
    return [blocker for blocker in done if blocker.project_id == office.project_id]


def _runs_with_causes(office: Office, issue: Issue) -> tuple[Run, ...]:
    found = runs.task_runs(office.api, issue.id)
    return tuple(
        runs.get_run(office.api, run.id) if run.failed or run.status == "running" else run for run in found
    )
