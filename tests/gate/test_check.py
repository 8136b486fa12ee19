import threading

import pytest

from office.git.repo import Repo
from office.landing import manifest
from office.gate.check import log_path
from office.landing.plan import plan_merge
from office.records.tasks import Verify
from office.tasks.mirror import publish
from tests.support.landing import is_running, once, with_token_in_environment
from tests.support.repositories import script


def test_without_a_check_the_receipt_says_none_and_not_passed(desk):
    task = desk.task({"a": "a"})

    assert "check:  no check configured" in plan_merge(desk.office, task).lines()
    assert desk.merge(task).check.result == "none"


def test_a_failed_check_says_whether_the_base_fails_too(desk, sandbox):
    task = desk.task({"bad": "x"})
    desk.check("echo looking\ntest ! -f bad")
    own = desk.refused(task, "check-failed")
    desk.check("exit 3")
    shared = desk.refused(task, "check-failed")

    assert (own.details["base_fails"], own.details["log"]) == (False, "looking\n")
    assert "exit status 3. The base fails too" in shared.message
    assert desk.fresh(task).reason == "its last check failed"
    failed = plan_merge(desk.office, task).failed_check
    assert log_path(desk.office, failed.log_file).exists()
    sandbox.commit(task.worktree, {"bad": None, "good": "x"})
    assert (plan_merge(desk.office, task).failed_check, desk.fresh(task).reason) == (None, "")


def test_the_verify_command_counts_and_one_written_on_the_task_does_not(desk):
    task = desk.task({"a": "a"}, verify="test -f b")
    publish(desk.office, task.id, "verify", Verify(command="true"))

    assert "verify: test -f b" in plan_merge(desk.office, task).lines()
    assert "verify command ('test -f b') failed" in desk.refused(task, "check-failed").message


def test_a_change_cannot_weaken_its_own_gate(desk):
    desk.check('cd "$(dirname "$0")/.."\nsh "$(dirname "$0")/lint.sh"\n')
    (desk.folder / ".harness/lint.sh").write_text("test ! -f bad\n")
    desk.git("add", ".harness")
    desk.git("commit", "-qm", "Adopt")
    task = desk.task({".harness/check.sh": "true\n", ".harness/lint.sh": "true\n", "bad": "x"})

    assert "own files: .harness/check.sh, .harness/lint.sh" in plan_merge(desk.office, task).lines()[-1]
    desk.refused(task, "check-failed")


def test_an_ignored_file_in_the_tasks_worktree_cannot_make_it_pass(desk):
    task = desk.task({"a": "a"})
    (task.worktree / "local.env").write_text("x")
    desk.check("test -f local.env")

    desk.refused(task, "check-failed")


@pytest.mark.parametrize(
    ("script_text", "path"),
    [
        ("echo x >>new", "new"),
        ("git update-index --assume-unchanged mine; echo x >>mine", "mine"),
        ("git rm -q mine; git commit -qm gone", "mine"),
        ("chmod +x mine", "mine"),
    ],
    ids=["changed", "hidden", "committed", "mode"],
)
def test_a_check_that_alters_tracked_files_fails(desk, script_text, path):
    desk.check(script_text)

    assert (
        f"altered tracked files: {path}." in desk.refused(desk.task({"new": "n\n"}), "check-failed").message
    )


def test_a_checkout_that_is_not_the_manifests_bytes_is_not_checked(desk):
    desk.git("config", "filter.lossy.smudge", "sed s/bad/good/")
    desk.git("config", "filter.lossy.clean", "cat")
    task = desk.task({".gitattributes": "code filter=lossy\n", "code": "bad\n"})
    desk.check("grep good code")

    assert (
        "Before the check ran, tracked files were altered: code" in desk.refused(task, "check-failed").message
    )


def test_the_manifest_finds_an_edit_that_git_is_blind_to(sandbox):
    repo = Repo(folder := sandbox.repo())
    sandbox.commit(folder, {"code": "good\n"})
    sandbox.git(folder, "update-index", "--assume-unchanged", "code")
    seal = manifest.Seal(repo, manifest.build(repo, "HEAD^", "HEAD"), sandbox.root / "index")
    assert seal.broken() == []

    (folder / "code").write_text("evil\n")

    assert seal.broken() == ["code"]


def test_the_check_gets_dependencies_ignored_files_and_a_port_but_no_token(desk):
    (desk.folder / "local.env").write_text("copied\n")
    desk.set("gate.copy", "local.env")
    desk.set("gate.setup", "mkdir -p built && cp local.env built/ && touch mine")
    lines = ["#!/usr/bin/env bash", "[[ -z $(git status --porcelain) ]] && cat built/local.env"]
    desk.check("\r\n".join([*lines, "echo ${OFFICE_PORT:0:1} ${PAPERCLIP_API_KEY-none}", ""]))
    task = desk.task({"a": "a"})
    with_token_in_environment()

    assert desk.merge(task).check.log == "copied\n2 none\n"


def test_a_set_up_step_or_an_interpreter_that_fails_is_a_failed_check(desk):
    task = desk.task({"a": "a"})
    desk.check("#!/no/such/shell\ntrue")
    assert "could not start" in desk.refused(task, "check-failed").message
    desk.set("gate.setup", "echo no registry; exit 7")

    error = desk.refused(task, "check-failed")

    assert ("exited 7" in error.message, error.details["log"]) == (True, "no registry\n")


def test_a_cancel_and_the_time_limit_end_the_whole_tree(desk, sandbox):
    pid = sandbox.root / "pid"
    daemon = script(sandbox.root / "daemon", f"echo $$ >{pid}; echo started; exec sleep 600")
    desk.check(f"setsid {daemon} &\nsleep 600")
    task, cancel = desk.task({"a": "a"}), threading.Event()

    desk.refused(task, "cancelled", cancel=cancel, on=once("output", cancel.set, holding="started"))
    assert not is_running(pid)
    desk.set("gate.timeout_seconds", "1")
    error = desk.refused(task, "check-failed")

    assert ("timed out after 1 s" in error.message, error.details["base_fails"]) == (True, None)
    assert not is_running(pid)


def test_a_cancel_after_the_check_still_stops_the_landing(desk):
    cancel = threading.Event()

    desk.refused(desk.task({"a": "a"}), "cancelled", cancel=cancel, on=once("review", cancel.set))
