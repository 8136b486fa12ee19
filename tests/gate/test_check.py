import threading

import pytest

from office.gate import manifest
from office.gate.log import log_path
from office.git.repo import Repo
from office.landing.plan import plan_merge
from office.records.tasks import Verify
from office.tasks.mirror import publish
from office.tasks.state import State
from tests.support.landing import is_running, once, with_token_in_environment
from tests.support.repositories import script


def test_without_a_check_the_receipt_says_none_and_not_passed(offline):
    task = offline.task({"a": "a"})

    assert "check:  no check configured" in plan_merge(offline.office, task).lines()
    assert offline.merge(task).check.result == "none"


def test_a_failed_check_says_whether_the_base_fails_too(offline, sandbox):
    task = offline.task({"bad": "x"})
    offline.check("echo looking\ntest ! -f bad")
    own = offline.refused(task, "check-failed")
    offline.check("exit 3")
    shared = offline.refused(task, "check-failed")

    assert (own.details["base_fails"], own.details["log"]) == (False, "looking\n")
    assert "exit status 3. The base fails too" in shared.message
    assert (offline.fresh(task).state, offline.fresh(task).reason) == (
        State.CHECK_FAILED,
        "the check failed with exit status 3; main fails too",
    )
    failed = plan_merge(offline.office, task).failed_check
    assert log_path(offline.office, failed.log_file).exists()
    sandbox.commit(task.worktree, {"bad": None, "good": "x"})
    assert (plan_merge(offline.office, task).failed_check, offline.fresh(task).check) == (None, None)


def test_a_pass_does_not_outlast_a_change_of_the_check(offline):
    task = offline.task({"a": "a"})
    offline.check("test -f a")
    with offline.keeper() as keeper:
        keeper.until_idle()
    assert offline.fresh(task).check == "passed"

    offline.check("test ! -f a")

    assert offline.fresh(task).check is None
    offline.refused(task, "check-failed")


def test_the_verify_command_counts_and_one_written_on_the_task_does_not(desk):
    task = desk.task({"a": "a"}, verify="test -f b")
    publish(desk.office, task.id, "verify", Verify(command="true"))

    assert "verify: test -f b" in plan_merge(desk.office, task).lines()
    assert "verify command ('test -f b') failed" in desk.refused(task, "check-failed").message


def test_a_change_cannot_weaken_its_own_gate(offline):
    offline.check('cd "$(dirname "$0")/.."\nsh "$(dirname "$0")/lint.sh"\n')
    (offline.folder / ".harness/lint.sh").write_text("test ! -f bad\n")
    offline.git("add", ".harness")
    offline.git("commit", "-qm", "Adopt")
    task = offline.task({".harness/check.sh": "true\n", ".harness/lint.sh": "true\n", "bad": "x"})

    assert "own files: .harness/check.sh, .harness/lint.sh" in plan_merge(offline.office, task).lines()[-1]
    offline.refused(task, "check-failed")


def test_an_ignored_file_in_the_tasks_worktree_cannot_make_it_pass(offline):
    task = offline.task({"a": "a"})
    (task.worktree / "local.env").write_text("x")
    offline.check("test -f local.env")

    offline.refused(task, "check-failed")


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
def test_a_check_that_alters_tracked_files_fails(offline, script_text, path):
    offline.check(script_text)

    assert (
        f"altered tracked files: {path}."
        in offline.refused(offline.task({"new": "n\n"}), "check-failed").message
    )


def test_a_checkout_that_is_not_the_manifests_bytes_is_not_checked(offline):
    offline.git("config", "filter.lossy.smudge", "sed s/bad/good/")
    offline.git("config", "filter.lossy.clean", "cat")
    task = offline.task({".gitattributes": "code filter=lossy\n", "code": "bad\n"})
    offline.check("grep good code")

    assert (
        "Before the check ran, tracked files were altered: code"
        in offline.refused(task, "check-failed").message
    )


def test_the_manifest_finds_an_edit_that_git_is_blind_to(sandbox):
    repo = Repo(folder := sandbox.repo())
    sandbox.commit(folder, {"code": "good\n"})
    sandbox.git(folder, "update-index", "--assume-unchanged", "code")
    seal = manifest.Seal(repo, manifest.build(repo, "HEAD^", "HEAD"), sandbox.root / "index")
    assert seal.broken() == []

    (folder / "code").write_text("evil\n")

    assert seal.broken() == ["code"]


def test_the_check_gets_dependencies_ignored_files_and_a_port_but_no_token(offline):
    (offline.folder / "local.env").write_text("copied\n")
    offline.set("gate.copy", "local.env")
    offline.set("gate.setup", "mkdir -p built && cp local.env built/ && touch mine")
    lines = ["#!/usr/bin/env bash", "[[ -z $(git status --porcelain) ]] && cat built/local.env"]
    offline.check("\r\n".join([*lines, "echo ${OFFICE_PORT:0:1} ${PAPERCLIP_API_KEY-none}", ""]))
    task = offline.task({"a": "a"})
    with_token_in_environment()

    assert offline.merge(task).check.log == "copied\n2 none\n"


def test_a_set_up_step_or_an_interpreter_that_fails_is_a_failed_check(offline):
    task = offline.task({"a": "a"})
    offline.check("#!/no/such/shell\ntrue")
    assert "could not start" in offline.refused(task, "check-failed").message
    offline.set("gate.setup", "echo no registry; exit 7")

    error = offline.refused(task, "check-failed")

    assert ("exited 7" in error.message, error.details["log"]) == (True, "no registry\n")


def test_a_cancel_and_the_time_limit_end_the_whole_tree(offline, sandbox):
    pid = sandbox.root / "pid"
    daemon = script(sandbox.root / "daemon", f"echo $$ >{pid}; echo started; exec sleep 600")
    offline.check(f"setsid {daemon} &\nsleep 600")
    task, cancel = offline.task({"a": "a"}), threading.Event()

    offline.refused(task, "cancelled", cancel=cancel, on=once("output", cancel.set, holding="started"))
    assert not is_running(pid)
    offline.set("gate.timeout_seconds", "1")
    error = offline.refused(task, "check-failed")

    assert ("timed out after 1 s" in error.message, error.details["base_fails"]) == (True, None)
    assert not is_running(pid)


def test_a_cancel_after_the_check_still_stops_the_landing(offline):
    cancel = threading.Event()

    offline.refused(offline.task({"a": "a"}), "cancelled", cancel=cancel, on=once("review", cancel.set))
