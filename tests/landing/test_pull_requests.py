import pytest

from office.base.errors import OfficeError
from office.landing.github import Pull, _Check
from office.landing.plan import plan_merge
from office.landing.sync import keep_up, sync
from office.records.remotes import Fetched, PullRequest
from tests.support.panes import WIDE, open_pane
from tests.support.remote import Remote


@pytest.fixture
def remote(desk, sandbox):
    return Remote(sandbox, desk.folder)


def propose(desk, task):
    return desk.merge(task, pull_request=True)


def refused(desk, remote, task, code):
    before = remote.tips()
    with pytest.raises(OfficeError) as raised:
        propose(desk, task)
    assert (raised.value.code, remote.tips()) == (code, before)
    return raised.value


def look(desk, task):
    desk.office.store.delete(Fetched, "main")
    keep_up(desk.office)
    return desk.office.store.get(PullRequest, task.id)


def test_the_commit_gated_against_the_upstream_is_pushed_to_one_pull_request(desk, remote, sandbox):
    before = desk.commit({"private": "not pushed"})
    task, theirs = desk.task({"a": "a"}, title="Add a"), remote.teammate_pushes({"theirs": "t"})
    fork = {"number": 1, "url": "", "state": "OPEN", "head": task.branch, "base": "main", "body": "A fork's"}
    remote.set(pulls=[fork | {"isCrossRepository": True, "mergeCommit": None, "statusCheckRollup": None}])
    desk.check("test -f theirs -a ! -f private && git rev-parse HEAD && echo from-the-log")
    desk.set("landing", "pr")
    assert "origin/main (pushes, and opens a pull request)" in plan_merge(desk.office, task).lines()[1]

    first = desk.cli("merge", task.key)

    assert remote.tips() == {"main": theirs, task.branch: first["commit"]}
    assert (first["before"], first["check"], first["merged"], desk.base) == (theirs, "passed", False, before)
    pull = remote.pulls[1]
    assert (pull["title"], pull["url"]) == ("Add a", first["pull_request"]["url"])
    assert f"check: passed\nreview: clean\nbefore: {theirs}\ncommit: {first['commit']}" in pull["body"]
    assert "from-the-log" not in pull["body"]
    remote.set_pull(2, body=f"My own words\n{pull['body']}")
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
        failed = {"__typename": "CheckRun", "status": "COMPLETED", "conclusion": "FAILURE"}
        remote.set_pull(1, statusCheckRollup=[failed])
        look(desk, task)
        await pane.see("Needs you", "⇡ pr needs you", "checks failing")

    for state in ("CLOSED", "OPEN"):
        remote.set_pull(1, state=state)
        assert look(desk, task).state == state.lower()


def test_nothing_is_pushed_that_fails_the_gate_or_has_no_way_to_a_pull_request(desk, remote, sandbox):
    task = desk.task({"text": "ours\n"})
    desk.check("false")
    refused(desk, remote, task, "check-failed")
    remote.set(signed_in=False)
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
    remote.set_pull(1, statusCheckRollup=[{"__typename": "CheckRun", "status": "QUEUED", "conclusion": ""}])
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
    remote.set(signed_in=False)
    assert look(desk, task).text.endswith("as last seen")
    remote.set(signed_in=True)

    sync(desk.office)

    receipt = desk.receipt(task)
    assert (receipt.check, "other content" in receipt.notes[-1]) == (None, True)


@pytest.mark.parametrize(
    ("checks", "word"),
    [
        (None, "none"),
        ([_Check("SUCCESS"), _Check("SKIPPED"), _Check(state="SUCCESS")], "passing"),
        ([_Check("SUCCESS"), _Check("")], "pending"),
        ([_Check(state="PENDING"), _Check("TIMED_OUT")], "failing"),
        ([_Check(state="A_NEW_WORD")], "failing"),
    ],
)
def test_checks_pass_only_when_all_are_known_to(checks, word):
    assert Pull(1, "", "OPEN", status_check_rollup=checks).checks == word
