"""Agents' worktrees on the real Paperclip, which was started with another PATH and HOME than the user's."""

import os
import shlex
import sys

import pytest

from office.adoption.adopt import adopt
from office.adoption.request import Request
from office.agents.team import default_agent
from office.base.errors import OfficeError
from office.git import worktrees
from office.landing.catch_up import catch_up
from office.paperclip import issues
from office.tasks import actions
from office.tasks.filing import edit
from office.tasks.holds import release_holds
from office.tasks.lookup import get_task
from office.tasks.state import State
from tests.support.filters import SECRET, encrypt, use_own_filter
from tests.support.model import finish, shell
from tests.support.repair import failing, look, named
from tests.support.repositories import script
from tests.support.runs import record_once, rest, start
from tests.support.tasks import change, merge
from tests.support.waiting import wait_for


def pause(office, verb="pause"):
    office.api.post(f"/agents/{default_agent(office).id}/{verb}")


def test_an_agent_works_with_the_users_filters_hooks_and_a_short_tmpdir(model, office, sandbox):
    encrypt(sandbox, office.folder)
    rules = (office.folder / ".gitattributes").read_text()
    os.environ["PATH"] += f":{sandbox.root}/installed-later"
    use_own_filter(sandbox, office.folder, sandbox.root / "installed-later")
    sandbox.commit(office.folder, {".gitattributes": f"{rules}*.rot filter=rot\n"})
    script(office.folder / ".git/hooks/post-checkout", f'echo "$HOME" >>{sandbox.root}/hook-ran')
    binding = "import os, socket; socket.socket(socket.AF_UNIX).bind(os.environ['TMPDIR'] + '/' + 's' * 50)"
    work = f"{shlex.join([sys.executable, '-c', binding])} && echo $TMPDIR >{sandbox.root}/tmpdir"
    model.script(shell(f"{work} && cat vault.secret note.rot >both.secret"), *finish({"new.rot": "new\n"}))

    task = rest(office, start(office))

    assert task.state is State.READY, task.reason
    assert (sandbox.root / "hook-ran").read_text().splitlines()[:1] == [str(sandbox.home)]
    assert not os.path.lexists((sandbox.root / "tmpdir").read_text().strip())
    merge(office, task.key)
    assert (office.folder / "both.secret").read_text() == "the password is swordfish\nplain\n"
    assert sandbox.git(office.folder, "show", "main:new.rot") == "arj"


def test_a_task_that_waited_for_its_agent_starts_from_the_present_base(model, office, sandbox):
    model.script(shell("cp later seen"), *finish({"new": "n"}))
    pause(office)
    task = start(office)
    assert task.worktree and task.state is State.PAUSED
    later = sandbox.commit(office.folder, {"later": "l"})

    pause(office, "resume")
    task = rest(office, actions.tell(office, task, "Go on."))

    assert sandbox.git(office.folder, "rev-parse", f"{task.branch}^") == later
    assert (task.worktree / "seen").exists()


def test_a_worktree_that_nobody_had_does_not_let_a_task_pass_its_blocker_and_goes_with_it(model, office):
    pause(office)
    blocker, waiting, dropped = change(office, "First", {"first": "f"}), start(office), start(office)
    edit(office, waiting, blockers=[blocker.key])

    with pytest.raises(OfficeError, match="waits for"):
        actions.take(office, waiting)
    dropped = actions.cancel(office, dropped)
    assert (dropped.branch, dropped.worktree) == (None, None)
    merge(office, blocker.key)
    assert (actions.take(office, waiting).worktree / "first").exists()


def test_a_task_assigned_in_paperclip_gets_the_filter_that_the_server_lacks(model, office, sandbox):
    use_own_filter(sandbox, office.folder, config=("config", "--global"))
    model.script(shell("cp note.rot seen"), *finish({"new": "n"}))
    task = start(office, assign="no")

    issues.update_issue(office.api, task.id, {"assigneeAgentId": default_agent(office).id, "status": "todo"})

    assert record_once(office, task, lambda record: record.ended_at, "the run").failure is None
    assert (office.worktree_path(task.key) / "seen").read_text() == "plain\n"


def test_a_retry_makes_the_worktree_that_the_servers_git_could_not(model, office, sandbox):
    encrypt(sandbox, office.folder)
    model.script(shell("cp vault.secret seen"), *finish({"new": "n"}))
    task = start(office, assign="no")
    issues.update_issue(office.api, task.id, {"assigneeAgentId": default_agent(office).id, "status": "todo"})
    wait_for(lambda: get_task(office, task.id).state is State.FAILED, "the server's git to fail", every=0.5)

    task = rest(office, actions.retry(office, task))

    assert (task.worktree / "seen").read_text() == SECRET


def test_a_missing_filter_refuses_a_person_and_fails_a_held_task_with_the_cause(model, office, sandbox):
    blocker = change(office, "First", {"first": "f"})
    held = start(office, blockers=(blocker.key,))
    program = use_own_filter(sandbox, office.folder)
    sandbox.git(office.folder, "merge", "-q", "--no-edit", blocker.branch)
    catch_up(office, [get_task(office, blocker.id)])
    program.unlink()

    with pytest.raises(OfficeError, match="filter rot needs scramble"):
        start(office)
    release_holds(office)

    wait_for(lambda: get_task(office, held.id).state is State.FAILED, "the held task to fail", every=0.5)
    assert "scramble" in get_task(office, held.id).reason


def test_a_branch_called_office_is_no_obstacle(model, office, sandbox):
    sandbox.git(office.folder, "branch", "office")
    model.script(*finish({"new": "n"}))

    task = rest(office, start(office))

    assert (task.state, task.branch) == (State.READY, f"office-tasks/{task.key}")
    assert failing(look(office.folder)) == {}
    sandbox.git(office.folder, "branch", "-d", "office")
    by_hand = change(office, "By hand", {"other": "o"})
    for each in (task, by_hand):
        merge(office, each.key)
    assert (office.folder / "new").exists() and (office.folder / "other").exists()
    assert len(worktrees.list_worktrees(office.repo)) == 1


def test_what_cannot_work_is_said_at_adoption_and_in_repair(company, sandbox):
    folder = sandbox.repo()
    use_own_filter(sandbox, folder).unlink()
    sandbox.git(folder, "update-ref", "refs/remotes/origin/office", "HEAD")

    adoption = adopt(Request(folder=folder, new="app"))

    notes, office = " ".join(adoption.notes), adoption.office
    assert "filter rot needs scramble" in notes and "named office-tasks/KEY" in notes
    script(folder / ".git/hooks/pre-commit", f"{office.worktree_path('OLD-1')}/.venv/bin/pre-commit")
    rows = look(folder)
    named(rows, "checkouts", "warn", "needs scramble")
    named(rows, "git hooks", "warn", "hooks/pre-commit")
    assert rows["worktree policy"].state == "ok"
