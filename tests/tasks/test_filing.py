import subprocess

import msgspec
import pytest

from office.base.errors import OfficeError
from office.paperclip import issues, projects, runs
from office.status.detail import load_detail
from office.tasks import actions
from office.tasks.chosen import chosen
from office.tasks.feed import TaskFeed
from office.tasks.filing import Draft, edit, file_task
from office.tasks.lookup import get_task, list_tasks, search
from office.tasks.state import State
from office.tasks.texts import joined_commands
from tests.support.tasks import change, shown

TRICKY = 'printf("a\\n") in C:\\new\\repo\n\n[red]日本語[/] {{x}}'


def refusal(action, *args, **options):
    with pytest.raises(OfficeError) as raised:
        action(*args, **options)
    return raised.value


def test_a_repeated_title_is_a_new_task_and_a_repeated_draft_is_not(office):
    draft = Draft(title="Same", assign="no", description=TRICKY, verify="test -f a\\nb")
    first, again = file_task(office, draft), file_task(office, draft)
    second = file_task(office, Draft(title="Same", assign="no"))
    assert first.id == again.id != second.id
    assert (first.status, first.state, first.worktree, first.branch, first.base) == (
        "todo",
        "todo",
        None,
        None,
        None,
    )
    assert chosen(office) == second.id
    listed = {task.id: task for task in list_tasks(office)}
    assert len(listed) == 2
    assert (listed[first.id].description, listed[first.id].verify) == (TRICKY, "test -f a\\nb")
    assert search(office, "printf") == {first.id}


def test_a_filing_that_broke_off_is_finished_with_the_edited_draft(office):
    draft = Draft(title="First try", assign="no")
    half = {
        "title": draft.title,
        "projectId": office.project_id,
        "status": "todo",
        "idempotencyKey": draft.token,
    }
    issues.create_issue(office.api, office.company_id, half)
    file_task(office, msgspec.structs.replace(draft, title="Second try"))
    assert [(task.title, task.status) for task in list_tasks(office)] == [("Second try", "todo")]


def test_bad_input_is_refused_at_its_field_and_files_nothing(office):
    cases = [
        (Draft(title="  ", assign="no"), "title", "bad-input"),
        (Draft(title="x" * 501, assign="no"), "title", "too-large"),
        (Draft(title="a", description="a\0b", assign="no"), "description", "bad-input"),
        (Draft(title="a", description="x" * 300_000, assign="no"), "description", "too-large"),
        (Draft(title="a", blockers=("../agents",), assign="no"), "blockers", "no-such-task"),
        (Draft(title="a", blockers=("ZZZZ-9",), assign="no"), "blockers", "no-such-task"),
        (Draft(title="a", priority="soon", assign="no"), "priority", "bad-input"),
        (Draft(title="a", assign="Bilder"), "assign", "no-agent"),
        (Draft(title="a", assign="yes"), "assign", "no-model"),
    ]
    found = [refusal(file_task, office, draft) for draft, _, _ in cases]
    assert [(error.details["field"], error.code) for error in found] == [case[1:] for case in cases]
    assert list_tasks(office) == []
    assert runs.list_runs(office.api, office.company_id) == []


def test_nothing_is_assigned_while_an_agent_would_work_in_the_users_checkout(model, office):
    projects.set_policy(office.api, office.project_id, {"enabled": False})
    assert refusal(file_task, office, Draft(title="Unsafe")).code == "not-isolated"
    assert list_tasks(office) == []


def test_a_task_by_hand_goes_from_its_own_worktree_to_ready_to_gone(office, sandbox):
    task = file_task(office, Draft(title="Mine", assign=" ME "))
    assert (task.state, task.status, task.assignee, task.base) == (State.BY_HAND, "in_progress", "me", "main")
    assert not task.worktree.is_relative_to(office.folder)
    tip = sandbox.commit(task.worktree, {"a.txt": "a\n"})
    assert shown(office, task.key.lower()).state is State.READY
    assert refusal(actions.tell, office, task, "Hello").code == "no-agent"
    actions.note(office, task, TRICKY)
    edited = edit(office, task, title="Ours", priority="HIGH", description=TRICKY, verify="true")
    assert (edited.title, edited.priority, edited.description, edited.verify) == (
        "Ours",
        "high",
        TRICKY,
        "true",
    )
    assert edit(office, edited, verify="").verify is None
    gone = actions.cancel(office, task)
    assert (gone.state, gone.status_word, gone.tip) == (State.GONE, "gone", tip)
    assert [(each.kind, each.text) for each in load_detail(office, task.key).thread] == [("note", TRICKY)]


def test_a_blocker_that_is_gone_puts_the_choice_to_the_person(office):
    blocker = change(office, "First", {"a.txt": "a\n"})
    waiting = file_task(office, Draft(title="Second", blockers=(blocker.key,), assign="me"))
    assert (waiting.state, waiting.held, waiting.worktree) == (State.WAITING, True, None)
    issues.update_issue(office.api, blocker.id, {"status": "done"})
    assert get_task(office, waiting.key).state is State.WAITING
    actions.cancel(office, blocker)
    assert get_task(office, waiting.key).state is State.BLOCKER_GONE
    started = actions.retry(office, waiting)
    assert (started.state, started.held, started.blockers) == (State.BY_HAND, False, ())


def test_a_list_is_not_cut_at_the_page_limit_and_follows_changes(office, monkeypatch):
    monkeypatch.setattr(issues, "PAGE", 2)
    body = {"title": "Many", "projectId": office.project_id, "description": "x" * 1300}
    made = [issues.create_issue(office.api, office.company_id, body) for _ in range(5)]
    feed = TaskFeed(office)
    assert {task.id for task in feed.refresh().tasks} == {issue.id for issue in made}
    issues.update_issue(office.api, made[0].id, {"title": "Renamed"})
    listed = feed.refresh().by_id[made[0].id]
    assert (listed.title, listed.description_cut) == ("Renamed", True)
    assert get_task(office, listed.key).description == "x" * 1300


def test_a_branch_left_by_an_earlier_task_with_the_same_key_is_set_aside(office, sandbox, monkeypatch):
    key = file_task(office, Draft(title="First", assign="no")).key.replace("-1", "-2")
    old = office.worktree_path(key)
    with monkeypatch.context() as long_ago:
        long_ago.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
        sandbox.git(office.folder, "worktree", "add", "-qb", f"office/{key}", old)
        commit = sandbox.commit(old, {"abandoned": "a"})
    (old / "uncommitted").write_text("u")

    task = file_task(office, Draft(title="Second", assign="me"))

    assert (task.key, task.has_commits, task.worktree) == (key, False, old)
    [kept] = old.parent.glob(f"{key}-before-*")
    assert sandbox.git(kept, "status", "-sb") == f"## office/{kept.name}\n?? uncommitted"
    assert office.repo.tip(f"office/{kept.name}") == commit


def test_a_draft_whose_first_task_was_cancelled_is_filed_anew_and_once(office):
    draft = Draft(title="Again", assign="no")
    given_up = actions.cancel(office, file_task(office, draft))
    assert file_task(office, draft).id == file_task(office, draft).id != given_up.id


def test_a_failure_after_filing_says_that_the_task_exists(office, sandbox):
    office.worktrees_dir.parent.mkdir(exist_ok=True)
    office.worktrees_dir.write_text("in the way")
    failed = sandbox.json("task", "new", "Mine", "--assign", "me", cwd=office.folder, status=1)
    assert failed["fix"].startswith(f"{list_tasks(office)[0].key} is filed.")


def test_taking_a_task_that_waits_changes_nothing(office):
    first = file_task(office, Draft(title="First", assign="no"))
    second = file_task(office, Draft(title="Second", assign="no", blockers=(first.key,)))
    assert refusal(actions.take, office, second).code == "waiting"
    assert not get_task(office, second.id).held


def test_a_search_is_refused_when_it_cannot_be_sent(office, sandbox):
    task = file_task(office, Draft(title="Needle", assign="no"))
    assert [it["key"] for it in sandbox.json("task", "list", "--search", "needle", cwd=office.folder)] == [
        task.key
    ]
    assert [refusal(search, office, words).code for words in ("caf\udce9", "x" * 70_000)] == [
        "bad-input",
        "too-large",
    ]


@pytest.mark.parametrize(
    ("pasted", "passes"),
    [
        ("# run the tests\nfalse", False),
        ("true # first\nfalse", False),
        ("false\ntrue; true", False),
        ("false\nfalse || true", False),
        ("cd /\n\ntest $PWD = \\\n  / # it's the root\n", True),
    ],
)
def test_pasted_commands_fail_when_any_of_them_does(pasted, passes):
    assert (subprocess.run(["sh", "-c", joined_commands(pasted)]).returncode == 0) is passes


def test_work_that_has_begun_can_be_taken_despite_a_blocker(office):
    first, begun = (
        file_task(office, Draft(title="First", assign="no")),
        file_task(office, Draft(title="B", assign="me")),
    )
    begun = edit(office, actions.assign(office, begun, "no"), blockers=[first.key])
    assert actions.take(office, begun).state is State.BY_HAND
