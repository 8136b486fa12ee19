import hashlib
import json
import os
import shutil

import pytest

from office.base.errors import OfficeError
from office.gate.change import commit_leftovers, load_change, load_diff, load_uncommitted_diff
from office.landing.conflicts import open_conflicts
from office.landing.gate import Options
from office.landing.merge import MOST_ATTEMPTS
from office.landing.plan import plan_merge
from office.landing.queue import merge_all
from office.paperclip import runs
from office.records.landing import Receipt
from office.tasks import actions
from office.tasks.lookup import list_tasks
from tests.support.landing import FILES, Desk, once
from tests.support.repositories import (
    TEN_LINES,
    add_submodule,
    edited,
    script,
    sign_with_ssh,
    use_awkward_config,
    use_plain_config,
)


def test_the_commit_that_was_checked_lands_with_its_receipt(desk, sandbox):
    task = desk.task({"new": "one\n"}, {"README.md": None}, verify="echo verified")
    tip, before = sandbox.git(task.worktree, "rev-parse", "HEAD"), desk.commit({"later": "l\n"})
    desk.check("test -f later\necho checked $(git rev-parse HEAD)\n")
    (desk.folder / "mine").write_text("my edit\n")

    receipt = desk.merge(task)

    assert (receipt.before, receipt.commit, receipt.tip) == (before, desk.base, tip)
    assert (receipt.check.result, receipt.check.log) == ("passed", f"checked {desk.base}\nverified\n")
    assert desk.git("log", "--format=%s", f"{before}..main").splitlines() == [
        "A task, part 2",
        "A task, part 1",
    ]
    assert [(entry.path, entry.sha256) for entry in receipt.manifest] == [
        ("README.md", None),
        ("new", hashlib.sha256(b"one\n").hexdigest()),
    ]
    assert desk.status == [" M mine"]
    assert [desk.receipt(task)] == desk.on_task(task, Receipt) == [receipt]
    note = json.loads(desk.git("notes", "--ref=office", "show", "main"))
    assert (note["before"], note["patch_id"], note["review"]["verdict"]) == (
        before,
        receipt.patch_id,
        "clean",
    )
    merged = desk.fresh(task)
    assert (merged.status, merged.merged, runs.task_runs(desk.office.api, task.id)) == ("done", True, [])
    assert not task.worktree.exists()
    assert desk.git("branch", "--format=%(refname:short)") == "main"
    assert desk.git("rev-parse", f"refs/office/landed/{task.key}") == tip
    assert [it.file.path for it in load_diff(desk.office, load_change(desk.office, merged))] == [
        "README.md",
        "new",
    ]
    desk.assert_tidy()
    with pytest.raises(OfficeError, match="already merged into main"):
        desk.merge(task)


def test_a_squash_is_one_signed_commit_with_the_users_message(desk, sandbox):
    task = desk.task({"a": "a"}, {"b": "b"})
    sign_with_ssh(sandbox)
    desk.set("gate.sign", "true")
    desk.check("git verify-commit HEAD")
    before = desk.base
    assert (
        plan_merge(desk.office, task).message
        == f"A task\n\n- A task, part 1\n- A task, part 2\n\nTask: {task.key}"
    )

    receipt = desk.merge(task, squash=True, message="Añadir\n\n# both")

    assert desk.git("log", "--format=%G?|%B", f"{before}..main") == "G|Añadir\n\n# both"
    assert receipt.squashed


def test_uncommitted_files_are_named_and_can_be_committed(desk):
    task = desk.task({"a": "a"})
    (task.worktree / "forgotten").write_text("needed\n")
    desk.check("test -f forgotten")

    assert desk.refused(task, "dirty").details["files"] == ["forgotten"]
    [left] = load_uncommitted_diff(load_change(desk.office, task))
    assert (left.file.path, left.hunks[0].lines[0].text) == ("forgotten", "needed")
    commit_leftovers(desk.office, task)
    desk.record_review(task)

    assert desk.merge(task).check.result == "passed"


def test_work_that_is_not_on_the_tasks_branch_stops_the_merge(desk, sandbox):
    task = desk.task({"a": "a"})
    sandbox.git(task.worktree, "bisect", "start")
    assert "bisect is under way" in desk.refused(task, "dirty").message
    sandbox.git(task.worktree, "bisect", "reset")
    sandbox.git(task.worktree, "checkout", "-q", "--detach")
    sandbox.commit(task.worktree, {"b": "b"})

    assert "has left the branch" in desk.refused(task, "dirty").message


def test_a_task_with_no_change_or_a_cancelled_one_has_nothing_to_merge(desk):
    desk.refused(desk.task(), "nothing-to-merge")
    desk.refused(desk.task({"a": "a"}, {"a": None}), "nothing-to-merge")
    cancelled = actions.cancel(desk.office, desk.task({"a": "a"}))

    assert "cancelled" in desk.refused(cancelled, "nothing-to-merge").message
    assert [file.path for file in load_change(desk.office, cancelled).files] == ["a"]


def test_a_conflict_is_shown_early_and_refused(desk):
    clash = desk.task({"text": edited(TEN_LINES, l2="theirs")})
    desk.task({"text": edited(TEN_LINES, l9="fine")})
    assert open_conflicts(desk.office, list_tasks(desk.office)) == {}
    desk.commit({"text": edited(TEN_LINES, l2="ours")})

    assert open_conflicts(desk.office, list_tasks(desk.office)) == {clash.id: ["text"]}
    assert plan_merge(desk.office, clash).refusal.code == "conflict"
    assert desk.refused(clash, "conflict").details["files"] == ["text"]


def test_a_conflict_that_was_resolved_in_a_merge_commit_stays_resolved(desk, sandbox):
    task = desk.task({"text": edited(TEN_LINES, l2="theirs")})
    desk.commit({"text": edited(TEN_LINES, l2="ours")})
    sandbox.git(task.worktree, "merge", "-q", "--no-commit", "-s", "ours", "main")
    sandbox.commit(task.worktree, {"text": edited(TEN_LINES, l2="both")}, "Resolve")
    desk.commit({"later": "l"})
    desk.record_review(task)

    receipt = desk.merge(task)

    assert (desk.folder / "text").read_text() == edited(TEN_LINES, l2="both")
    assert (desk.folder / "later").exists()
    assert "single commit" in receipt.notes[0]


def test_a_base_that_moves_during_the_check_is_gated_again(desk):
    task = desk.task({"a": "a"})
    desk.check("git rev-parse HEAD")

    receipt = desk.merge(task, on=once("check", lambda: desk.commit({"meanwhile": "m"})))

    checked = "".join(event.text for event in desk.events if event.step == "output").split()
    assert (len(checked), checked[-1]) == (2, desk.base)
    assert desk.git("log", "-1", "--format=%s", receipt.before) == "Work on the base"
    assert desk.status == []


def test_a_base_that_never_rests_is_given_up_on(desk):
    task = desk.task({"a": "a"})

    def keep_moving(event):
        if event.step == "rebase":
            desk.git("commit", "-q", "--allow-empty", "-m", "again")

    with pytest.raises(OfficeError, match=f"each of {MOST_ATTEMPTS}"):
        desk.merge(task, on=keep_moving)
    assert not (desk.folder / "a").exists()


def test_a_task_that_changes_after_it_was_shown_or_during_the_gate_does_not_land(desk, sandbox):
    task = desk.task({"a": "a"})
    desk.refused(task, "changed", tip=desk.base)
    desk.refused(task, "changed", on=once("review", lambda: sandbox.commit(task.worktree, {"b": "b"})))
    desk.record_review(task)

    desk.refused(task, "changed", on=once("review", lambda: actions.cancel(desk.office, task)))


def test_the_users_colliding_edit_is_refused_before_the_check_and_after_it(desk):
    task = desk.task({"text": "theirs\n"})
    desk.check("echo ran")
    edit = lambda: (desk.folder / "text").write_text("mine\n")  # noqa: E731

    assert desk.refused(task, "dirty", on=once("output", edit)).details["files"] == ["text"]
    desk.events.clear()
    desk.refused(task, "dirty")

    assert desk.events == []
    assert (desk.folder / "text").read_text() == "mine\n"


def test_a_queue_gates_each_on_top_of_the_last_and_goes_on_after_a_failure(desk):
    tasks = [desk.task({name: name}) for name in ("first", "rival", "third")]
    desk.check("! test -f first -a -f rival")

    outcomes = merge_all(desk.office, [(key, Options()) for key in (*(it.key for it in tasks), "NO-1")])

    first, rival, third, unknown = (outcome.result for outcome in outcomes)
    assert (rival.code, unknown.code) == ("check-failed", "no-such-task")
    assert (third.before, third.commit) == (first.commit, desk.base)


def test_a_missing_identity_is_said_when_a_commit_must_be_made(desk, sandbox):
    behind = desk.task({"a": "a"})
    desk.commit({"b": "b"})
    ahead = desk.task({"c": "c"})
    (sandbox.home / ".gitconfig").unlink()

    assert "user.name" in desk.refused(behind, "no-identity").fix
    assert desk.merge(ahead).notes == []


def test_an_awkward_repository(company, sandbox):
    main = sandbox.repo("mój kod", FILES | {"old": TEN_LINES * 2, "run": "r\n"}, branch="master")
    sandbox.git(sandbox.root, "clone", "-q", "--bare", main, "remote.git")
    sandbox.git(main, "remote", "add", "origin", sandbox.root / "remote.git")
    sandbox.git(main, "fetch", "-q")
    sandbox.git(
        main, "worktree", "add", "-qb", "trunk", sandbox.root / "linked ü", "--track", "origin/master"
    )
    desk = Desk(sandbox, sandbox.root / "linked ü")
    desk.set("base", "trunk")
    task = desk.task()
    sandbox.git(task.worktree, "mv", "old", "nëw name")
    (task.worktree / "run").chmod(0o755)
    (task.worktree / "link").symlink_to("./nowhere/")
    sandbox.git(task.worktree, "add", "--all")
    crlf = {".gitattributes": "*.bat text eol=crlf\n", "go.bat": "echo\r\n"}
    sandbox.commit(task.worktree, {"image": b"\0\xff", os.fsdecode(b"caf\xe9"): "x", "-n\n*": "x"} | crlf)
    desk.record_review(task)
    desk.commit({"ahead of the remote": "x"})
    desk.git("tag", "trunk", "HEAD^")
    for hook in ("post-checkout", "pre-rebase", "pre-commit"):
        script(main / ".git/hooks" / hook, "exit 1")
    script(main / ".git/hooks/post-merge", "echo no network >&2; exit 1")
    desk.check("test -x run -a -L link")
    use_awkward_config(sandbox)
    os.environ.update(GIT_DIR=str(sandbox.root / "remote.git"), GIT_OBJECT_DIRECTORY=str(sandbox.home))

    receipt = desk.merge(task)

    del os.environ["GIT_DIR"], os.environ["GIT_OBJECT_DIRECTORY"]
    use_plain_config(sandbox)
    assert (receipt.base, receipt.commit, desk.status) == ("trunk", desk.git("rev-parse", "HEAD"), [])
    assert {"caf\\xe9", "-n\n*", "old", "nëw name", "link", "run"} < {
        entry.path for entry in receipt.manifest
    }
    assert (desk.folder / "go.bat").read_bytes() == b"echo\r\n"
    assert ["no network" in note for note in receipt.notes] == [True]
    assert desk.git("rev-parse", "master") == desk.git("ls-remote", "origin", "master").split()[0]
    desk.assert_tidy()


def test_a_submodule_is_checked_at_its_new_commit_and_that_commit_is_not_lost(desk, sandbox):
    shutil.rmtree(add_submodule(sandbox, desk.folder))
    task = desk.task()
    sandbox.commit(task.worktree / "lib", {"lib.txt": "two\n"})
    sandbox.git(task.worktree, "commit", "-qam", "Move lib")
    desk.record_review(task)
    desk.check("grep two lib/lib.txt")

    receipt = desk.merge(task)

    assert "lib (a submodule's own commits)" in receipt.notes[0]
    assert task.worktree.is_dir()


def test_a_post_merge_hook_can_see_what_has_landed(desk, sandbox):
    script(desk.folder / ".git/hooks/post-merge", "git diff --name-only ORIG_HEAD HEAD >~/landed")

    desk.merge(desk.task({"a": "a"}))

    assert (sandbox.home / "landed").read_text() == "a\n"
