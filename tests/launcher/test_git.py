"""Agents that use git in ways that were not planned, and a folder that moves: once each, end to end."""

import shutil

from office.config.check import set_check
from tests.support.model import close, finish, say, shell
from tests.support.runs import rest, start
from tests.support.tasks import change
from tests.support.watched import sh, work


def test_work_on_another_branch_is_the_change_and_the_users_things_come_back(model, office, sandbox):
    folder = office.folder
    sh(folder, "echo precious >README.md; git stash; git config user.email me@x.invalid")
    listed = sandbox.git(folder, "stash", "list")
    careless = "git stash; git stash pop; git checkout .; git config user.email bot@x.invalid"
    model.script(shell(f"{careless}; git switch -c fix/x; {work('a')}"), close(), say("Done."))

    task = rest(office, start(office))

    assert (task.state.value, task.branch) == ("ready to merge", f"office/{task.key}")
    assert sandbox.git(folder, "diff", "--name-only", "main", task.branch) == "a"
    rows = {row["check"]: row for row in sandbox.json("repair", "--fix", cwd=folder)}
    assert (rows["changed stash"]["fixed"], sandbox.git(folder, "stash", "list")) == (True, listed)
    assert (rows["changed config"]["state"], sandbox.git(folder, "config", "user.email")) == (
        "warn",
        "bot@x.invalid",
    )
    sandbox.run("repair", "--put-back", "config", cwd=folder)
    assert sandbox.git(folder, "config", "user.email") == "me@x.invalid"


def test_an_agent_that_moves_the_base_starts_no_dependent(model, office, sandbox):
    folder, before = office.folder, office.repo.tip("main")
    model.script(shell(f"{work('a')}; git update-ref refs/heads/main HEAD"), close(), say("Done."))
    task = start(office)
    dependent = start(office, "Next", blockers=[task.key])

    rest(office, task)

    shown = {each["key"]: each for each in sandbox.json("task", "list", cwd=folder)}
    assert (shown[task.key]["state"], shown[task.key]["merged"]) == ("bypassed the gate", False)
    assert shown[dependent.key]["state"] == "waiting"
    assert sandbox.json("merge", task.key, cwd=folder, status=1)["error"] == "bypassed"
    assert sandbox.json("undo", task.key, cwd=folder)["commit"] == before == office.repo.tip("main")
    assert sandbox.git(folder, "status", "--porcelain", "--", ":!.harness") == ""
    assert sandbox.json("task", "show", dependent.key, cwd=folder)["state"] == "waiting"


def test_a_run_and_the_gate_outlast_a_stash_of_the_options(model, office, sandbox):
    set_check(office.folder, "test ! -e bad")
    sandbox.run("config", "set", "gate.fix_rounds", "0", cwd=office.folder)
    sandbox.git(office.folder, "stash", "-u")
    model.script(*finish({"bad": "b"}))

    sandbox.run("repair", "--fix", cwd=office.folder)

    assert rest(office, start(office)).state.value == "check failed"
    sandbox.adopt(office.folder)
    sandbox.git(office.folder, "stash", "pop")


def test_any_command_follows_a_folder_that_has_moved(office, sandbox):
    task = change(office, "Keep me", {"a.txt": "a\n"})
    moved = office.folder.rename(office.folder.with_name("app2"))

    assert [each["key"] for each in sandbox.json("task", "list", cwd=moved)] == [task.key]
    assert sandbox.git(task.worktree, "status", "--porcelain") == ""

    shutil.rmtree(moved / ".harness")
    again = sandbox.adopt(moved.rename(moved.with_name("app3")), name="app")
    assert again.project_id == office.project_id
