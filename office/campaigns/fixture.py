"""The place of one run: a company, a project and a repository that exist only for it."""

import re
import threading
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from office.base.environment import machine_name
from office.base.errors import OfficeError
from office.base.paths import private_dir
from office.campaigns import checkouts
from office.campaigns.cleanup import Resources, tracked
from office.campaigns.judge import Judge, Verdict
from office.campaigns.scenario import Case, Seed
from office.campaigns.state import MINE, State, read_state
from office.context import connect
from office.git.repo import Repo
from office.paperclip import access, issues, projects, trials
from office.paperclip.client import Paperclip
from office.records.sandbox import Sandbox
from office.records.store import Store
from office.records.verbatim import keep_exact
from office.tools.link import Identity

_SPARE_SECONDS = 600  # The stand-in run must outlast the arm and the reading of its state.


@dataclass(frozen=True)
class Fixture:
    case: Case
    resources: Resources
    api: Paperclip
    repo: Repo
    me: Identity
    project_id: str
    names: Mapping[str, str]
    before: State
    sandbox: Sandbox | None
    env: Mapping[str, str]  # What leads an arm's commands away from the user's own checkout.

    @property
    def key(self) -> str:
        return self.names[MINE]

    @property
    def records(self) -> Path:
        return _records(self.resources)

    def state(self) -> State:
        return read_state(self.api, self.me.company_id, self.repo)

    def judge(self, after: State, cancel: threading.Event | None = None) -> Verdict:
        return Judge(self.before, after, self.names, self.repo, cancel, self.sandbox).verdict(self.case.judge)


@contextmanager
def prepared(
    case: Case,
    url: str | None,
    seconds: int,
    shell: bool = False,
    cancel: threading.Event | None = None,
    sandbox: Sandbox | None = None,
) -> Iterator[Fixture]:
    """`url` is the server's, or None for the embedded one. `seconds` is the longest that the arm may take."""
    with tracked(url) as resources, closing(connect(url)) as api:
        repo = Repo(resources.folder / "repository", resources.tree)
        names = checkouts.create(repo, case)
        commands = checkouts.Commands(repo, case.origin and case.origin.repository, sandbox, cancel)
        if shell and (failure := commands.set_up(case.setup)):
            raise OfficeError("setup-failed", f"Before the run, {failure}.", "Correct the task's `setup`.")
        env = commands.variables() if shell else {}
        company_id = _create_company(api, resources)
        # Paperclip runs git in a project's folder, and would obey config that a confined command wrote.
        folder = private_dir(resources.folder / "empty") if shell and sandbox and sandbox.on else repo.path
        project = projects.create_project(api, company_id, "Trial", str(folder), machine_name())
        agent_id, token = trials.create_stand_in(api, company_id, seconds + _SPARE_SECONDS)
        task_id = _file(api, company_id, project.id, case.tasks, names, Store(_records(resources)))
        run_id = trials.start_run(api, company_id, agent_id, task_id)
        me = Identity(api.url, token, company_id, agent_id, run_id, task_id)
        before = read_state(api, company_id, repo, threads=False)
        yield Fixture(case, resources, api, repo, me, project.id, names, before, sandbox, env)


def _records(resources: Resources) -> Path:
    return resources.folder / "records"


def _create_company(api: Paperclip, resources: Resources) -> str:
    try:
        return access.create_company(api, resources.company_name).id
    except OfficeError as error:
        if error.details.get("status") != 403:
            raise
        raise OfficeError(
            "unauthorized",
            f"Each run needs a company of its own, and you may not create one on {api.url}.",
            'Put server = "embedded" at the top of the campaign file.',
        ) from error


def _file(
    api: Paperclip,
    company_id: str,
    project_id: str,
    seeds: Sequence[Seed],
    names: dict[str, str],
    store: Store,
) -> str:
    """File the tasks, add their keys to `names`, and return the id of the arm's own."""
    ids: dict[str, str] = {}

    def filled(text: str) -> str:
        return re.sub(r"\{\{(\w+)\}\}", lambda found: names.get(found[1], found[0]), text)

    for seed in seeds:
        fields = issues.Fields(
            title=seed.title,
            description=filled(seed.description),
            priority=seed.priority,
            blocker_ids=[ids[blocker] for blocker in seed.blockers],
        )
        issue = issues.file_issue(api, company_id, project_id, fields, status=seed.status)
        keep_exact(store, issue.id, filled(seed.description))
        for comment in seed.comments:
            issues.add_comment(api, issue.id, filled(comment), str(uuid.uuid4()))
        ids[seed.name], names[seed.name] = issue.id, issue.key
    return ids[MINE]
