"""`office task import` on the real Paperclip."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from msgspec.structs import replace

from office.base.clock import now
from office.base.errors import OfficeError
from office.config import credentials
from office.context import open_office
from office.paperclip import issues
from office.records.imports import Imported
from office.records.offices import save_binding
from office.tasks import actions
from office.tasks.backlog.importing import import_tasks
from office.tasks.backlog.preview import fingerprint, preview
from office.tasks.backlog.reading import read_list
from office.tasks.lookup import get_task, list_tasks
from tests.support.github import NAME
from tests.support.proxy import Proxy
from tests.support.remote import Hosted
from tests.support.sandbox import OFFICE
from tests.support.tasks import unassigned
from tests.support.waiting import wait_for

CHAIN = "id,title,blockers,verify\na,First,,\nb,Second,a,make test\nc,Third,b,\n"


def imported(office, text, name="list", **options):
    return import_tasks(office, read_list(text, name), **options)


def titles(tasks):
    return [task.title for task in tasks]


def assert_chain_is_whole(office):
    first, second, third = sorted(list_tasks(office), key=lambda task: task.number)
    assert titles([first, second, third]) == ["First", "Second", "Third"]
    assert (second.verify, second.waits_for, third.waits_for) == ("make test", [first.key], [second.key])


def test_a_file_is_shown_then_filed_whole_and_once(office, sandbox):
    old, path = unassigned(office, "Old"), office.folder / "tasks.csv"
    rows = ["May", "ID;Title;Blocked by;Verify;Priority;Owner", f"b;Use it;a {old.key};make;High;", ";;;"]

    def run(*words, **options):
        return sandbox.run("task", "import", path.name, *words, cwd=office.folder, **options)

    path.write_text("\r\n".join(rows), encoding="utf-8-sig")
    assert "tasks.csv, line 3: The blocker 'a' is no id" in run(status=1).stderr
    path.write_text("\r\n".join([*rows, "a;Make it"]), encoding="utf-8-sig")
    shown = run("--dry-run").stdout
    assert all(
        words in shown for words in ("line 5  a  Make it", "verify: make", "Not read: Owner", "2 tasks")
    )
    assert json.loads(run("--assign", "yes", "--json", status=1).stdout)["error"] == "no-model"
    assert titles(list_tasks(office)) == ["Old"]

    make, use = json.loads(run("--json").stdout)

    assert (make["title"], make["state"], make["assignee"]) == ("Make it", "todo", None)
    assert (set(use["blockers"]), use["verify"], use["priority"]) == ({make["key"], old.key}, "make", "high")
    again = run("--json")
    assert (json.loads(again.stdout), len(list_tasks(office))) == ([], 3)
    assert f"Already filed (2): {make['key']}, {use['key']}" in again.stderr


def test_an_edited_list_files_only_what_is_new(office):
    first, twin, gone = imported(office, "- Docs\n  for the API\n- Docs\n- Drop it")
    actions.cancel(office, gone)
    issues.update_issue(office.api, twin.id, {"title": "Renamed here"})
    edited = "id,title,description,blockers\n,New,,x\n,docs,,\nx,Docs,in other words,\n,Drop it,,"

    [new] = imported(office, edited)

    assert (new.title, new.waits_for) == ("New", [first.key])
    assert f"cancelled since: {gone.key}" in preview(office, read_list(edited, "list")).notes()[1]
    assert titles(imported(office, "- Docs\n- Docs\n  for the CLI", "other.md")) == ["Docs"]
    office.api.delete(f"/issues/{new.id}")
    assert titles(imported(office, edited)) == ["New"]


def test_two_imports_at_once_file_each_task_once_and_hold_the_blocked(office):
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: imported(open_office(office.folder), CHAIN, assign="me"), range(2)))
    assert sorted(map(len, runs)) == [0, 3]
    assert [task.state for task in max(runs, key=len)] == ["by hand", "waiting", "waiting"]
    assert_chain_is_whole(office)


def test_a_broken_filing_is_finished_even_when_paperclip_has_forgotten_its_token(office):
    entry = read_list(CHAIN, "list").entries[1]
    record = Imported(
        source="list", title=entry.title, fingerprint=fingerprint(entry), at=now() - timedelta(8)
    )
    imported(office, "- First")
    office.store.put("forgotten", record)
    unassigned(office, entry.title)
    assert titles(imported(office, CHAIN)) == ["Second", "Third"]
    assert_chain_is_whole(office)


@pytest.fixture
def proxy(office, shared_server):
    with Proxy(shared_server.url) as proxy:
        credentials.save_token(proxy.url, shared_server.token)
        save_binding(replace(office.binding, url=proxy.url))
        yield proxy


@pytest.mark.parametrize(
    "moment",
    [
        "POST .*/issues\n.*Second",
        pytest.param("POST .*/issues\n.*First", marks=pytest.mark.full),
        pytest.param("POST .*/work-products", marks=pytest.mark.full),
        pytest.param("PATCH /api/issues/", marks=pytest.mark.full),
    ],
)
def test_after_a_kill_the_same_import_files_the_rest(office, sandbox, proxy, moment):
    (path := sandbox.root / "chain.csv").write_text(CHAIN)
    fault = proxy.spoil("delay", moment, times=1)
    with subprocess.Popen(
        [*OFFICE, "task", "import", path], cwd=office.folder, stdin=subprocess.DEVNULL
    ) as first:
        wait_for(lambda: fault.hits, "the import to get there")
        first.kill()
    sandbox.run("task", "import", path, cwd=office.folder)
    assert_chain_is_whole(office)


def test_a_failure_on_the_way_says_how_far_it_came(office, proxy):
    proxy.spoil("refuse", "POST .*/issues\n.*Third")
    with pytest.raises(OfficeError, match="stopped after 2 of 3"):
        imported(open_office(office.folder), CHAIN)
    proxy.mend()
    assert titles(imported(office, CHAIN)) == ["Third"]


def test_a_github_issue_becomes_one_task_whose_pull_request_closes_it(office, sandbox):
    remote = Hosted(sandbox, office.folder)
    bug = {"number": 7, "title": "It crashes", "body": "Steps:\r\n1. Start", "labels": ["bug"]}
    others = [{"number": 8, "title": "It crashes"}, {"number": 3, "title": "Old", "state": "closed"}]
    remote.github.issues, remote.github.page_size = [bug, *others], 1

    def run(*words, **options):
        return sandbox.json(*words, cwd=office.folder, **options)

    [task] = run("task", "import", "--github", "--label", "bug", "--assign", "me")
    assert task["description"] == f"GitHub issue: https://{NAME}/issues/7\n\nSteps:\n1. Start"
    for token in office.store.all(Imported):  # As in a teammate's office.
        office.store.delete(Imported, token)
    bug["title"] = "Retitled"
    [second] = run("task", "import", "--github")
    assert second["description"].endswith("/issues/8")

    issues.update_issue(office.api, task["id"], {"description": "Without the link"})
    sandbox.commit(get_task(office, task["key"]).worktree, {"fix": "fixed"})
    run("merge", task["key"], "--pr")
    assert remote.pulls[0]["body"].startswith("Closes #7\n\n")
    remote.sign_out()
    assert "gh auth login" in run("task", "import", "--github", status=1)["message"]


@pytest.mark.full
@pytest.mark.timeout(3600)
def test_500_tasks_come_in_one_go_with_a_progress_bar(office, terminal):
    tasks = [{"id": at, "title": f"Task {at}", "blockers": [at // 2] if at else []} for at in range(500)]
    (office.folder / "many.json").write_text(json.dumps(tasks))
    terminal.office("task", "import", "many.json", cwd=office.folder)
    terminal.wait_for("File 500 tasks?")
    terminal.press("y", "Enter")
    terminal.wait_for("█░", "of 500")
    terminal.wait_for("Filed 500 tasks.", timeout=3000)
    assert sum(len(task.blockers) for task in list_tasks(office)) == 499
    assert imported(office, json.dumps(tasks)) == []
