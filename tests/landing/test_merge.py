import hashlib
import json
import os
import shutil

import pytest
from msgspec.structs import replace

from office.base.errors import OfficeError
from office.gate.change import commit_leftovers, load_change, load_diff, load_uncommitted_diff
from office.gate.log import Watch
from office.gate.recipe import task_recipe
from office.keeper.asking import Options, merge_and_wait
from office.keeper.following import Following
from office.keeper.policy import MOST_ATTEMPTS
from office.landing import land
from office.landing.plan import plan_merge
from office.paperclip import runs
from office.records.landing import Receipt
from tests.support.landing import FILES, once
from tests.support.offline import OfflineDesk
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
    assert desk.receipt(task) == receipt
    assert desk.on_task(task, Receipt) == [replace(receipt, check=replace(receipt.check, log=""))]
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


def test_a_squash_is_one_signed_commit_with_the_users_message(offline, sandbox):
    task = offline.task({"a": "a"}, {"b": "b"})
    sign_with_ssh(sandbox)
    offline.set("gate.sign", "true")
    offline.check("git verify-commit HEAD")
    before = offline.base
    assert (
        plan_merge(offline.office, task).message
        == f"A task\n\n- A task, part 1\n- A task, part 2\n\nTask: {task.key}"
    )

    receipt = offline.merge(task, squash=True, message="Añadir\n\n# both")

    assert offline.git("log", "--format=%G?|%B", f"{before}..main") == "G|Añadir\n\n# both"
    assert receipt.squashed


def test_uncommitted_files_are_named_and_can_be_committed(offline):
    task = offline.task({"a": "a"})
    (task.worktree / "forgotten").write_text("needed\n")
    offline.check("test -f forgotten")

    assert offline.refused(task, "dirty").details["files"] == ["forgotten"]
    [left] = load_uncommitted_diff(load_change(offline.office, task))
    assert (left.file.path, left.hunks[0].lines[0].text) == ("forgotten", "needed")
    commit_leftovers(offline.office, task)
    offline.record_review(task)

    assert offline.merge(task).check.result == "passed"


def test_work_that_is_not_on_the_tasks_branch_stops_the_merge(offline, sandbox):
    task = offline.task({"a": "a"})
    sandbox.git(task.worktree, "bisect", "start")
    assert "bisect is under way" in offline.refused(task, "dirty").message
    sandbox.git(task.worktree, "bisect", "reset")
    sandbox.git(task.worktree, "checkout", "-q", "--detach", "main")
    sandbox.commit(task.worktree, {"b": "b"})  # Now the branch and the worktree each lack the other's work.

    assert "has left the branch" in offline.refused(task, "dirty").message


def test_a_task_with_no_change_or_a_cancelled_one_has_nothing_to_merge(offline):
    offline.refused(offline.task(), "nothing-to-merge")
    offline.refused(offline.task({"a": "a"}, {"a": None}), "nothing-to-merge")
    cancelled = offline.cancel(offline.task({"a": "a"}))

    assert "cancelled" in offline.refused(cancelled, "nothing-to-merge").message
    assert [file.path for file in load_change(offline.office, cancelled).files] == ["a"]


def test_a_conflict_is_shown_early_and_refused(offline):
    clash = offline.task({"text": edited(TEN_LINES, l2="theirs")})
    offline.task({"text": edited(TEN_LINES, l9="fine")})
    assert offline.conflicts() == {}
    offline.commit({"text": edited(TEN_LINES, l2="ours")})

    assert offline.conflicts() == {clash.id: ["text"]}
    assert plan_merge(offline.office, clash).refusal.code == "conflict"
    assert offline.refused(clash, "conflict").details["files"] == ["text"]


def test_a_conflict_that_was_resolved_in_a_merge_commit_stays_resolved(offline, sandbox):
    task = offline.task({"text": edited(TEN_LINES, l2="theirs")})
    offline.commit({"text": edited(TEN_LINES, l2="ours")})
    sandbox.git(task.worktree, "merge", "-q", "--no-commit", "-s", "ours", "main")
    sandbox.commit(task.worktree, {"text": edited(TEN_LINES, l2="both")}, "Resolve")
    offline.commit({"later": "l"})
    offline.record_review(task)

    receipt = offline.merge(task)

    assert (offline.folder / "text").read_text() == edited(TEN_LINES, l2="both")
    assert (offline.folder / "later").exists()
    assert "single commit" in receipt.notes[0]


def test_a_base_that_moves_during_the_check_is_gated_again(offline):
    task = offline.task({"a": "a"})
    offline.check("git rev-parse HEAD")

    receipt = offline.merge(task, on=once("check", lambda: offline.commit({"meanwhile": "m"})))

    checked = "".join(event.text for event in offline.events if event.step == "output").split()
    assert (len(checked), checked[-1]) == (2, offline.base)
    assert offline.git("log", "-1", "--format=%s", receipt.before) == "Work on the base"
    assert offline.status == []


def test_a_base_that_never_rests_is_given_up_on(offline):
    task = offline.task({"a": "a"})

    def keep_moving(event):
        if event.step == "rebase":
            offline.git("commit", "-q", "--allow-empty", "-m", "again")

    with pytest.raises(OfficeError, match=f"each of {MOST_ATTEMPTS}"):
        offline.merge(task, on=keep_moving)
    assert sum(event.step == "rebase" for event in offline.events) == MOST_ATTEMPTS
    assert not (offline.folder / "a").exists()


def test_a_task_that_changes_after_it_was_shown_or_during_the_gate_does_not_land(offline, sandbox):
    task = offline.task({"a": "a"})
    offline.check("test -f a")
    offline.refused(task, "changed", tip=offline.base)
    offline.refused(task, "changed", on=once("check", lambda: sandbox.commit(task.worktree, {"b": "b"})))
    offline.record_review(task)

    offline.refused(task, "changed", on=once("check", lambda: offline.cancel(task)))


@pytest.mark.parametrize(
    ("what", "code"), [("commit", "changed"), ("cancel", "changed"), ("run", "run-live")]
)
def test_the_task_is_read_once_more_just_before_the_base_moves(offline, sandbox, what, code):
    task, before = offline.task({"a": "a"}), offline.base
    happen = {
        "commit": lambda: sandbox.commit(task.worktree, {"b": "b"}),
        "cancel": lambda: offline.cancel(task),
        "run": lambda: offline.add_run(task, "running"),
    }[what]
    [request], unchanged = offline.approve(task), offline.read(task)
    watch, recipe = Watch(task.key), task_recipe(offline.office, task.id)
    candidate = land.prepare(offline.office, unchanged, request, None, recipe, watch)
    happen()

    with pytest.raises(OfficeError) as raised:
        land.land(offline.office, offline.read(task), request, candidate, None, watch)

    assert (raised.value.code, offline.base) == (code, before)


def test_the_users_colliding_edit_is_refused_before_the_check_and_after_it(offline):
    task = offline.task({"text": "theirs\n"})
    offline.check("echo ran")
    edit = lambda: (offline.folder / "text").write_text("mine\n")  # noqa: E731

    assert offline.refused(task, "dirty", on=once("output", edit)).details["files"] == ["text"]
    offline.check("echo ran again")
    offline.events.clear()
    offline.refused(task, "dirty")

    assert [event.step for event in offline.events] == ["failed"]
    assert (offline.folder / "text").read_text() == "mine\n"


def test_a_queue_gates_each_on_top_of_the_last_and_goes_on_after_a_failure(desk):
    tasks = [desk.task({name: name}) for name in ("first", "rival", "third")]
    desk.check("! test -f first -a -f rival")

    wishes = [(key, Options()) for key in (*(it.key for it in tasks), "NO-1")]

    outcomes = merge_and_wait(desk.office, wishes, Following(desk.office))

    first, rival, third, unknown = (outcome.receipt or outcome.refusal for outcome in outcomes)
    assert (rival.code, unknown.code) == ("check-failed", "no-such-task")
    assert (third.before, third.commit) == (first.commit, desk.base)


def test_a_missing_identity_is_said_when_a_commit_must_be_made(offline, sandbox):
    behind = offline.task({"a": "a"})
    offline.commit({"b": "b"})
    ahead = offline.task({"c": "c"})
    (sandbox.home / ".gitconfig").unlink()

    assert "user.name" in offline.refused(behind, "no-identity").fix
    assert offline.merge(ahead).notes == []


def test_an_awkward_repository(sandbox):
    main = sandbox.repo("mój kod", FILES | {"old": TEN_LINES * 2, "run": "r\n"}, branch="master")
    sandbox.git(sandbox.root, "clone", "-q", "--bare", main, "remote.git")
    sandbox.git(main, "remote", "add", "origin", sandbox.root / "remote.git")
    sandbox.git(main, "fetch", "-q")
    sandbox.git(
        main, "worktree", "add", "-qb", "trunk", sandbox.root / "linked ü", "--track", "origin/master"
    )
    offline = OfflineDesk(sandbox, sandbox.root / "linked ü")
    offline.set("base", "trunk")
    task = offline.task()
    sandbox.git(task.worktree, "mv", "old", "nëw name")
    (task.worktree / "run").chmod(0o755)
    (task.worktree / "link").symlink_to("./nowhere/")
    sandbox.git(task.worktree, "add", "--all")
    crlf = {".gitattributes": "*.bat text eol=crlf\n", "go.bat": "echo\r\n"}
    sandbox.commit(task.worktree, {"image": b"\0\xff", os.fsdecode(b"caf\xe9"): "x", "-n\n*": "x"} | crlf)
    offline.record_review(task)
    offline.commit({"ahead of the remote": "x"})
    offline.git("tag", "trunk", "HEAD^")
    for hook in ("post-checkout", "pre-rebase", "pre-commit"):
        script(main / ".git/hooks" / hook, "exit 1")
    script(main / ".git/hooks/post-merge", "echo no network >&2; exit 1")
    offline.check("test -x run -a -L link")
    use_awkward_config(sandbox)
    os.environ.update(GIT_DIR=str(sandbox.root / "remote.git"), GIT_OBJECT_DIRECTORY=str(sandbox.home))

    receipt = offline.merge(task)

    del os.environ["GIT_DIR"], os.environ["GIT_OBJECT_DIRECTORY"]
    use_plain_config(sandbox)
    assert (receipt.base, receipt.commit, offline.status) == ("trunk", offline.git("rev-parse", "HEAD"), [])
    assert {"caf\\xe9", "-n\n*", "old", "nëw name", "link", "run"} < {
        entry.path for entry in receipt.manifest
    }
    assert (offline.folder / "go.bat").read_bytes() == b"echo\r\n"
    assert ["no network" in note for note in receipt.notes] == [True]
    assert offline.git("rev-parse", "master") == offline.git("ls-remote", "origin", "master").split()[0]
    offline.assert_tidy()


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


def test_a_post_merge_hook_can_see_what_has_landed(offline, sandbox):
    script(offline.folder / ".git/hooks/post-merge", "git diff --name-only ORIG_HEAD HEAD >~/landed")

    offline.merge(offline.task({"a": "a"}))

    assert (sandbox.home / "landed").read_text() == "a\n"
