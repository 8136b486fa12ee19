import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from office.base.errors import OfficeError
from office.landing.plan import plan_merge
from office.landing.pull_watch import look_at_all
from office.landing.sync import sync
from office.landing.upstream import require_upstream
from office.records.remotes import PullRequest
from tests.support.debian import debian_program
from tests.support.panes import WIDE, open_pane
from tests.support.remote import Hosted, look
from tests.support.waiting import DEADLINE


@pytest.fixture
def remote(desk, sandbox):
    return Hosted(sandbox, desk.folder)


def propose(desk, task):
    return desk.merge(task, pull_request=True)


def refused(desk, remote, task, code):
    before = remote.tips()
    with pytest.raises(OfficeError) as raised:
        propose(desk, task)
    assert (raised.value.code, remote.tips()) == (code, before)
    return raised.value


def test_the_commit_gated_against_the_upstream_is_pushed_to_one_pull_request(desk, remote, sandbox):
    before = desk.commit({"private": "not pushed"})
    task, theirs = desk.task({"a": "a"}, title="Add a"), remote.teammate_pushes({"theirs": "t"})
    remote.add_fork("other", owner="someone")
    remote.github.open_pull(task.branch, owner="someone")
    desk.check("test -f theirs -a ! -f private && git rev-parse HEAD && echo from-the-lo''g")
    desk.set("landing", "pr")
    assert "origin/main (pushes, and opens a pull request)" in plan_merge(desk.office, task).lines()[1]

    first = desk.cli("merge", task.key)

    assert remote.tips() == {"main": theirs, task.branch: first["commit"]}
    assert (first["before"], first["check"], first["merged"], desk.base) == (theirs, "passed", False, before)
    pull = remote.pulls[1]
    assert (pull["title"], pull["url"]) == ("Add a", first["pull_request"]["url"])
    assert f"check: passed\nreview: clean\nbefore: {theirs}\ncommit: {first['commit']}" in pull["body"]
    assert "from-the-log" not in pull["body"]
    assert "### What was done\n\n> Add a, part 1" in pull["body"]
    pull["body"] = f"My own words\n{pull['body']}"
    sandbox.commit(task.worktree, {"a": "better"})
    desk.record_review(task)
    remote.teammate_pushes({"more": "m"})

    again = propose(desk, task)

    assert (again.number, len(remote.pulls), remote.tips()[task.branch]) == (2, 2, again.gated.commit)
    assert again.gated.check.log.startswith(again.gated.commit)
    body = remote.pulls[1]["body"]
    assert (body.startswith("My own"), again.gated.commit in body, first["commit"] in body) == (
        True,
        True,
        False,
    )
    assert not desk.fresh(task).merged


async def test_board_shows_the_state_and_the_checks_of_a_pull_request(desk, remote):
    task, before = desk.task({"a": "a"}, title="Add a"), desk.base
    assert desk.cli("merge", task.key, "--pr")["pull_request"]["state"] == "open"
    assert desk.base == before

    async with open_pane("board", desk.office, WIDE) as pane:
        await pane.see("↑ pull request", "pull request #1 open")
        await pane.see(remote.pulls[0]["url"])
        remote.github.run_check(remote.tips()[task.branch], "tests", "FAILURE")
        look(desk, task)
        await pane.see("Needs you", "⇡ pr needs you", "checks failing")

    for state in ("CLOSED", "OPEN"):
        remote.pulls[0]["state"] = state
        assert look(desk, task).state == state.lower()


@pytest.mark.slow
def test_a_slow_look_does_not_outlast_a_later_one(offline, sandbox):
    remote, task = Hosted(sandbox, offline.folder), offline.task({"a": "a"})
    hub, pull = remote.github, propose(offline, task)
    hub.run_check(pull.head, "tests", None)
    answer, read = hub.answer, threading.Event()

    def slowly(method, path, body):
        given = answer(method, path, body)
        if "statusCheckRollup" in str(body) and not read.is_set():
            read.set()
            time.sleep(1)  # The later look starts meanwhile.
        return given

    hub.answer, theirs = slowly, require_upstream(offline.office)
    with ThreadPoolExecutor() as pool:
        earlier = pool.submit(look_at_all, offline.office, theirs)
        assert read.wait(DEADLINE)
        hub.run_check(pull.head, "tests", "SUCCESS")
        look_at_all(offline.office, theirs)
        earlier.result()
    assert offline.office.store.get(PullRequest, task.id).checks == "passing"


def test_nothing_is_pushed_that_fails_the_gate_or_has_no_way_to_a_pull_request(desk, remote, sandbox):
    task = desk.task({"text": "ours\n"})
    desk.check("false")
    refused(desk, remote, task, "check-failed")
    remote.sign_out()
    assert "gh auth login" in refused(desk, remote, task, "github").message
    (sandbox.bin / "gh").unlink()
    refused(desk, remote, task, "no-gh")
    remote.teammate_pushes({"text": "theirs\n"})

    assert "conflicts with origin/main in: text" in refused(desk, remote, task, "conflict").message


def test_someone_elses_commits_are_never_pushed_over(desk, remote, sandbox):
    task = desk.task({"a": "a"})
    propose(desk, task)
    remote.teammate_pushes({"suggestion": "s"}, task.branch)
    desk.git("fetch", "-q")
    assert "its branch has moved since the gate" in look(desk, task).text

    fix = refused(desk, remote, task, "remote-moved").fix
    sandbox.git(task.worktree, *fix.partition(": git ")[2].split())
    desk.record_review(task)

    assert desk.git("show", f"{propose(desk, task).gated.commit}:suggestion") == "s"


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_its_merge_marks_the_task_merged_and_releases_dependents(desk, remote, how):
    task, before = desk.task({"a": "a"}, {"b": "b"}), desk.base
    dependent = desk.task(blockers=(task.key,))
    pull = propose(desk, task)
    remote.github.run_check(pull.gated.commit, "tests", None)
    assert (look(desk, task).text, desk.reconcile()) == ("pull request #1 open, checks pending", [])
    commit = remote.merge_pull(1, how)
    refused(desk, remote, task, "nothing-to-merge")

    look(desk, task)
    desk.reconcile()

    receipt = desk.receipt(task)
    assert (receipt.how, receipt.pull_request, receipt.check) == ("pull-request", pull.url, pull.gated.check)
    assert (receipt.before, receipt.commit, desk.base, desk.fresh(task).status) == (
        before,
        commit,
        commit,
        "done",
    )
    assert (desk.fresh(dependent).worktree / "b").exists()
    assert (task.worktree.exists(), desk.on_task(task, PullRequest)) == (False, [])


def test_a_merge_of_other_content_is_not_called_checked(desk, remote):
    task = desk.task({"a": "a"})
    propose(desk, task)
    remote.teammate_pushes({"a": "edited on GitHub"}, task.branch)
    remote.merge_pull(1, "squash")
    remote.sign_out()
    assert look(desk, task).text.endswith("as last seen")
    remote.sign_in()

    sync(desk.office)

    receipt = desk.receipt(task)
    assert (receipt.check, "other content" in receipt.notes[-1]) == (None, True)


@pytest.mark.slow
def test_debians_gh_opens_updates_and_follows_one_too(offline, sandbox):
    remote, task = Hosted(sandbox, offline.folder, debian_program("gh")), offline.task({"a": "a"})
    first = propose(offline, task).gated.commit
    second = sandbox.commit(task.worktree, {"a": "better"})
    offline.record_review(task)

    propose(offline, task)

    assert [each in remote.pulls[0]["body"] for each in (first, second)] == [False, True]
    remote.github.run_check(second, "tests", "FAILURE", log="\x1b[31mred\x1b[0m")
    assert [each.quote for each in look(offline, task).feedback] == ["red"]


@pytest.mark.slow
@pytest.mark.parametrize("known_by", ["remote.pushDefault", "remote.origin.pushurl", "no write access"])
def test_it_can_come_from_a_fork(offline, sandbox, known_by):
    remote, task = Hosted(sandbox, offline.folder), offline.task({"a": "a"})
    if known_by == "no write access":
        remote.github.permissions["me"] = "read"
        assert "gh repo fork" in refused(offline, remote, task, "push-refused").fix
    fork, before = remote.add_fork(), remote.tips()
    if known_by.startswith("remote."):
        value = offline.git("config", "remote.fork.url") if known_by.endswith("url") else "fork"
        offline.git("config", known_by, value)
    propose(offline, task)
    tip = sandbox.commit(task.worktree, {"a": "better"})
    offline.record_review(task)

    assert propose(offline, task).number == 1

    assert (remote.tips(), remote.tips(fork)[task.branch], remote.pulls[0]["owner"]) == (before, tip, "me")
    commit = remote.merge_pull(1, "squash")
    look(offline, task)
    offline.reconcile()
    assert (offline.receipt(task).commit, offline.fresh(task).merged) == (commit, True)


@pytest.mark.slow
def test_every_page_of_checks_is_read_and_a_token_that_may_not_read_them_still_follows(offline, sandbox):
    remote, task = Hosted(sandbox, offline.folder), offline.task({"a": "a"})
    github, commit = remote.github, propose(offline, task).gated.commit
    github.page_size = 1
    for conclusion in ("CANCELLED", "SUCCESS"):
        github.run_check(commit, "tests", conclusion)
    assert look(offline, task).checks == "passing"
    github.set_status(commit, "builds", "ERROR")
    assert look(offline, task).checks == "failing"

    github.may_read_checks, remote.pulls[0]["reviewDecision"] = False, "APPROVED"

    assert look(offline, task).text == "pull request #1 open, gh may not read its checks, approved"
    remote.pulls[0]["mergeable"] = "CONFLICTING"
    look(offline, task)
    shown = offline.fresh(task)
    assert (shown.state, shown.reason.endswith("conflicts with main")) == ("pr needs you", True)
