"""An office on real git whose server is down. Its tasks are plain data, as a feed would have fetched them.

A landing here stands, and its journal waits at the last step, which is to tell Paperclip. After `merge`,
`undo` and `reconcile` that step is dropped, with the remark that it is still to come.
"""

import uuid
from datetime import timedelta

import pytest
from msgspec.structs import replace

from office.adoption.files import write_missing
from office.base.clock import now
from office.config.project import HarnessConfig
from office.context import Office
from office.git import worktrees
from office.paperclip.models import Agent, Issue, RelatedIssue, Run
from office.records.landing import Journal, Receipt
from office.records.offices import Binding, save_binding
from office.records.requests import AutoLand
from office.records.tasks import Verify
from office.status import changes
from office.tasks.assemble import Assembler, ServerView
from office.tasks.branches import read_branches
from office.tasks.lineage import note_start
from office.tasks.model import Snapshot
from tests.support.landing import FILES, Desk

_SERVER_IS_DOWN = "The embedded Paperclip is not running."
_AGENT = Agent(id="builder", name="Builder", status="idle", adapter_type="pi_local")


def offline_office(folder, base="main"):
    project = str(uuid.uuid4())
    binding = Binding(
        folder=str(folder),
        project_id=project,
        project_name=folder.name,
        company_id="none",
        session=folder.name,
        adopted_at=now() - timedelta(days=1),
    )
    save_binding(binding)
    write_missing(
        folder, lambda: HarnessConfig(version=1, project=folder.name, project_id=project, base=base)
    )
    return Office(binding, start_server=False)


def _without_the_server(remarks):
    return [remark for remark in remarks if not remark.endswith(_SERVER_IS_DOWN)]


class OfflineDesk(Desk):
    def __init__(self, sandbox, folder=None):
        self.view = ServerView(agents={_AGENT.id: _AGENT}, runs={})
        super().__init__(sandbox, office=offline_office(folder or sandbox.repo(files=FILES)))

    def file(self, title, verify="", blockers=(), land="ask", by_agent=False):
        """`by_agent`: as its agent's one run left it, closed. Otherwise it is the person's."""
        number, office = len(self.view.issues) + 1, self.office
        related = (self.view.issues[self._id_of(key)] for key in blockers)
        issue = Issue(
            id=str(uuid.uuid4()),
            identifier=f"APP-{number}",
            issue_number=number,
            title=title,
            status="done" if by_agent else "in_progress",
            created_at=now(),
            updated_at=now(),
            assignee_agent_id=_AGENT.id if by_agent else None,
            assignee_user_id=None if by_agent else "me",
            blocked_by=tuple(
                RelatedIssue(id=i.id, title=i.title, status=i.status, identifier=i.key) for i in related
            ),
        )
        worktrees.add(
            office.repo, office.worktree_path(issue.key), office.branch_name(issue.key), office.base
        )
        note_start(office, issue.id, office.branch_name(issue.key))
        if verify:
            office.store.put(issue.id, Verify(command=verify))
        if land == "auto":
            office.store.put(issue.id, AutoLand(at=now()))
        self.view.issues[issue.id] = issue
        if by_agent:
            self.add_run(issue, "succeeded")
        return self.read(issue)

    def add_run(self, task, status):
        run = Run(id=str(uuid.uuid4()), agent_id=_AGENT.id, status=status, created_at=now(), started_at=now())
        self.view.runs[task.id] = (run, *(each for each in self.view.runs.get(task.id, ()) if not each.live))

    def edit(self, task, **fields):
        self.view.issues[task.id] = replace(self.view.issues[task.id], **fields)

    def read(self, task):
        return Assembler(self.office, self.view, read_branches(self.office)).task(self.view.issues[task.id])

    def tasks(self):
        assembler = Assembler(self.office, self.view, read_branches(self.office))
        return Snapshot([assembler.task(issue) for issue in list(self.view.issues.values())], [], [_AGENT])

    def cancel(self, task):
        self.edit(task, status="cancelled")
        return self.read(task)

    def merge(self, task, **options):
        landed = super().merge(task, **options)
        self._drop_telling()
        if not isinstance(landed, Receipt):
            return landed
        return replace(landed, notes=_without_the_server(landed.notes))

    def undo(self, task):
        undone = super().undo(task)
        self._drop_telling()
        return undone

    def reconcile(self):
        told = super().reconcile()
        self._drop_telling()
        return _without_the_server(told)

    def _drop_telling(self):
        for task_id, entry in self.office.store.all(Journal).items():
            if entry.step == "recorded":
                assert entry.problem == _SERVER_IS_DOWN
                self.office.store.delete(Journal, task_id)

    def unfinished(self):
        return {key: entry for key, entry in super().unfinished().items() if entry.step != "recorded"}

    def _id_of(self, key):
        return next(issue.id for issue in self.view.issues.values() if issue.key == key)


@pytest.fixture
def offline(sandbox, monkeypatch):
    """A person's commits count as rested at once."""
    monkeypatch.setattr(changes, "REST", timedelta(0))
    return OfflineDesk(sandbox)
