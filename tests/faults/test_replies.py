"""Replies that are dropped, cut or delayed on their way from the server. Nothing is lost or done twice."""

import os
import subprocess

import pytest

from office.base.errors import OfficeError
from office.context import open_office
from office.paperclip import agents, issues, projects
from office.records.landing import Journal, Receipt
from office.tasks.filing import Draft, file_task
from office.tasks.lookup import get_task, list_tasks
from office.tasks.state import State
from tests.support.model import finish
from tests.support.proxy import Proxy
from tests.support.repair import failing, look
from tests.support.runs import statuses
from tests.support.sandbox import OFFICE
from tests.support.tasks import change, shown
from tests.support.waiting import wait_for

pytestmark = pytest.mark.full
lost = pytest.mark.parametrize("how", ["drop", "cut"])


@pytest.fixture
def proxy(company, shared_server, office):
    """The office, adopted first, has turned the server's isolation switch on."""
    with Proxy(shared_server.url) as proxy:
        os.environ |= {"PAPERCLIP_API_URL": proxy.url, "PAPERCLIP_API_KEY": shared_server.token}
        yield proxy


@pytest.fixture
def far(proxy, sandbox):
    """An office that reaches its server through the proxy."""
    return sandbox.adopt(sandbox.repo("far"))


def test_adoption_that_loses_the_reply_to_each_write_duplicates_nothing(proxy, sandbox, api, company):
    folder = sandbox.repo("far")
    faults = [
        proxy.spoil("drop", "POST .*/projects$", times=1),
        proxy.spoil("cut", "PATCH /api/projects/", times=1),
        proxy.spoil("drop", "POST .*/agents$", times=1),
    ]
    for _ in faults:
        with pytest.raises(OfficeError) as failure:
            sandbox.adopt(folder)
        assert failure.value.code == "unreachable"
    sandbox.adopt(folder)

    assert sorted(project.name for project in projects.list_projects(api, company.id)) == ["app", "far"]
    assert len(agents.list_agents(api, company.id)) == 2
    assert failing(look(folder)) == {}


@lost
def test_a_task_whose_filing_loses_its_replies_is_filed_and_run_once(model, far, proxy, how):
    model.script(*finish({"a.txt": "a\n"}))
    draft = Draft(title="Once", verify="true")
    creating = proxy.spoil(how, "POST .*/issues$", times=1)
    proxy.spoil(how, "PATCH /api/issues/", times=1)

    def filed():
        try:
            return file_task(far, draft)
        except OfficeError as error:
            assert error.code == "unreachable"
            return None

    task = wait_for(filed, "the filing to get through")
    proxy.mend()
    wait_for(lambda: shown(far, task.key).state is State.READY, lambda: get_task(far, task.key))

    [task] = list_tasks(far)
    assert (creating.hits, len(statuses(task)), task.verify) == (1, 1, "true"), task.runs


@lost
def test_a_list_that_does_not_arrive_is_never_an_empty_one(far, proxy, sandbox, how):
    file_task(far, Draft(title="Here", assign="no"))
    proxy.spoil(how, r"GET .*/issues\?")
    assert sandbox.json("task", "list", cwd=far.folder, status=1)["error"] == "unreachable"
    assert failing(look(far.folder)), "Repair does not look healthy either"


@pytest.mark.parametrize("how", ["refuse", "drop", "cut", "delay"])
def test_a_merge_that_cannot_tell_the_server_is_finished_by_the_next_office(
    far, proxy, sandbox, terminal, how
):
    task = change(far, "Land me", {"a.txt": "a\n"})
    closing = proxy.spoil(how, r'PATCH /api/issues/.*\n.*"status":"done"')

    with subprocess.Popen([*OFFICE, "merge", task.key, "--yes"], cwd=far.folder) as merging:
        wait_for(lambda: closing.hits, "the merge to close the task")
        if how == "delay":  # Its user has lost patience.
            merging.kill()
    proxy.mend()
    sandbox.run(cwd=far.folder)

    office = open_office(far.folder)
    assert sandbox.git(far.folder, "log", "--format=%s").splitlines() == ["Land me", "Start"]
    assert office.store.get(Receipt, task.id).commit == office.repo.tip("main")
    assert office.store.all(Journal) == {}
    assert get_task(office, task.key).status == "done"
    assert len(issues.list_comments(office.api, task.id)) <= 1
