import os
import shutil
import subprocess

import pytest

from office.base.errors import OfficeError
from office.git import branch_move
from office.git.repo import Repo
from tests.support.repositories import (
    TEN_LINES,
    add_submodule,
    edited,
    locks_in,
    on_branch,
    script,
    use_awkward_config,
    use_plain_config,
)

START = {"text": TEN_LINES, "mine": "mine\n", "gone": "g\n", "dir/file": "f\n", ".gitignore": "*.env\n"}
CHANGE = {"text": edited(TEN_LINES, l9="nine"), "gone": None, "nëw dir/new": "new\n", "a.env": "theirs\n"}


class Move:
    def __init__(self, sandbox):
        self.sandbox, self.folder = sandbox, sandbox.repo("my äpp", START)
        self.repo = Repo(self.folder)
        self.old, self.new = self.repo.tip("main"), on_branch(sandbox, self.folder, "work", CHANGE)

    def git(self, *args):
        return self.sandbox.git(self.folder, *args)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text)

    def go(self):
        return branch_move.move(self.repo, "main", self.old, self.new, "test")

    def finish(self):
        return branch_move.finish_move(self.repo, "main", self.old, self.new)

    def refused(self):
        with pytest.raises(OfficeError) as raised:
            self.go()
        assert self.repo.tip("main") == self.old
        return raised.value

    def status(self):
        return self.git("status", "--porcelain").splitlines()

    def leave_as_killed(self):
        """The branch has moved, and the lock and the old index are still there."""
        self.git("update-ref", "refs/heads/main", self.new)
        (self.folder / ".git/index.lock").symlink_to(branch_move._lock_text(self.new))


@pytest.fixture
def move(sandbox):
    return Move(sandbox)


def test_the_checkout_follows_and_the_users_edits_survive(sandbox, move):
    move.write("mine", "staged\n")
    move.git("add", "mine")
    move.write("mine", "and edited\n")
    move.write("notes", "untracked\n")
    move.write("nëw dir/new", "new\n")
    os.utime(move.folder / "text", (1, 1))
    use_awkward_config(sandbox)

    assert move.go()

    use_plain_config(sandbox)
    assert move.repo.tip("main") == move.new
    assert move.status() == ["MM mine", "?? notes"]
    assert (move.git("show", ":mine"), (move.folder / "mine").read_text()) == ("staged", "and edited\n")
    assert (move.folder / "text").read_text() == CHANGE["text"]
    assert locks_in(move.folder) == []


@pytest.mark.parametrize(
    ("path", "then"),
    [
        ("text", None),
        ("text", "add text"),
        ("text", "update-index --assume-unchanged text"),
        ("text", "update-index --skip-worktree text"),
        ("gone", None),
        ("nëw dir/new", None),
        ("nëw dir", None),
        ("a.env", None),
        ("a.env/inner", None),
    ],
)
def test_work_that_would_be_overwritten_is_named(move, path, then):
    move.write(path, "precious\n")
    if then:
        move.git(*then.split())

    error = move.refused()

    assert (error.code, error.details["files"]) == ("dirty", [path])
    assert (move.folder / path).read_text() == "precious\n"
    assert locks_in(move.folder) == []


def test_a_file_that_is_only_in_the_index_is_in_the_way_too(move):
    move.write("nëw dir", "staged, then deleted\n")
    move.git("add", "nëw dir")
    (move.folder / "nëw dir").unlink()

    assert "nëw dir" in move.refused().message


def test_an_index_that_git_cannot_update_stops_the_move_before_it_begins(sandbox, move):
    move.write("mine", "stashed\n")
    move.git("stash", "-q")
    move.write("mine", "staged\n")
    move.git("add", "mine")
    subprocess.run(["git", "stash", "pop"], cwd=move.folder, capture_output=True, check=False)

    assert "resolve your current index" in move.refused().message
    assert move.status() == ["UU mine"]


def test_files_folders_links_and_modes_change_places(move):
    move.git("checkout", "-q", "work")
    shutil.rmtree(move.folder / "dir")
    (move.folder / "dir").symlink_to("nëw dir")
    (move.folder / "mine").unlink()
    move.write("mine/inner", "i\n")
    (move.folder / "text").chmod(0o755)
    move.git("add", "--all")
    move.git("commit", "-qm", "Swap")
    move.git("checkout", "-q", "main")
    move.new = move.repo.tip("work")

    assert move.go()
    assert move.status() == []
    assert (move.folder / "dir/new").read_text() == "new\n"
    move.old, move.new = move.new, move.old
    assert move.go()
    assert move.status() == []


def test_a_branch_that_has_moved_is_left_alone(sandbox, move):
    theirs = sandbox.commit(move.folder, {"text": "theirs\n"})

    assert not move.go()

    assert (move.repo.tip("main"), move.status()) == (theirs, [])


def test_a_branch_that_moves_in_the_last_moment_is_left_alone(sandbox, move):
    theirs = move.git("commit-tree", "-p", "main", "-m", "theirs", "main^{tree}")
    real = shutil.which("git")
    race = f'case "$*" in *" update-ref "*) {real} update-ref refs/heads/main {theirs};; esac'
    script(sandbox.bin / "git", f'{race}\nexec {real} "$@"')

    assert not move.go()

    assert (move.repo.tip("main"), move.status()) == (theirs, [])


def test_nobody_can_commit_while_the_index_is_behind(move):
    attempt = "[ $1 = committed ] || exit 0; git add mine 2>.git/attempt; exit 0"
    script(move.folder / ".git/hooks/reference-transaction", attempt)

    assert move.go()

    assert "index.lock" in (move.folder / ".git/attempt").read_text()


def test_a_hook_that_says_no_is_an_error_and_changes_nothing(move):
    script(move.folder / ".git/hooks/reference-transaction", "echo not today >&2; exit 1")

    assert "not today" in move.refused().message
    assert move.status() == []


def test_the_user_may_be_on_another_branch_and_the_base_in_another_worktree(sandbox, move):
    move.git("checkout", "-qb", "other")
    move.write("text", "my own\n")
    linked = sandbox.root / "linked"
    move.git("worktree", "add", "-q", linked, "main")

    assert move.go()

    assert move.status() == [" M text"]
    assert (sandbox.git(linked, "status", "--porcelain"), (linked / "text").read_text()) == (
        "",
        CHANGE["text"],
    )


@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick", "bisect"])
def test_an_operation_under_way_on_the_branch_is_not_disturbed(sandbox, move, operation):
    on_branch(sandbox, move.folder, "clash", {"mine": "theirs\n"})
    move.old = sandbox.commit(move.folder, {"mine": "ours\n"})
    words = ["bisect", "start"] if operation == "bisect" else [operation, "clash"]
    subprocess.run(["git", *words], cwd=move.folder, capture_output=True, check=False)
    before = move.status()

    error = move.refused()

    assert (error.code, move.status()) == ("git-busy", before)
    assert operation in error.message


def test_a_rebase_of_another_branch_does_not_stand_in_the_way(sandbox, move):
    on_branch(sandbox, move.folder, "clash", {"text": edited(TEN_LINES, l9="clash")})
    subprocess.run(["git", "rebase", "work", "clash"], cwd=move.folder, capture_output=True, check=False)

    assert move.go()

    assert move.status() == ["UU text"]


def test_the_lock_of_another_git_is_respected(move, monkeypatch):
    monkeypatch.setattr(branch_move, "LOCK_PATIENCE_SECONDS", 0.1)
    lock = move.folder / ".git/index.lock"
    lock.touch()

    assert move.refused().code == "git-busy"
    assert not move.finish()
    assert lock.exists()


def test_a_sparse_checkout_stays_sparse(move):
    move.git("sparse-checkout", "set", "dir")

    assert move.go()

    assert move.status() == []
    assert not (move.folder / "nëw dir").exists()


def test_a_submodule_that_the_user_is_working_in_is_left_alone(sandbox, move):
    add_submodule(sandbox, move.folder)
    move.old = move.repo.tip("main")
    sandbox.commit(move.folder / "lib", {"lib.txt": "two\n"})
    move.git("commit", "-qam", "Move lib")
    move.new = move.repo.tip("main")
    move.git("reset", "-q", move.old)
    move.write("lib/lib.txt", "mine\n")

    assert move.go()

    assert (move.git("diff", "--cached"), (move.folder / "lib/lib.txt").read_text()) == ("", "mine\n")


@pytest.mark.parametrize("text", [None, "", CHANGE["text"][:20], CHANGE["text"], TEN_LINES])
def test_a_checkout_that_was_killed_halfway_is_finished(move, text):
    move.leave_as_killed()
    move.write("mine", "edited\n")
    move.write("nëw dir/new", "ne")
    for name in ("gone", "text"):
        (move.folder / name).unlink()
    if text is not None:
        move.write("text", text)

    assert move.finish()

    assert move.status() == [" M mine"]
    assert locks_in(move.folder) == []


def test_edits_made_after_the_kill_are_kept_on_top_of_the_change(move):
    move.leave_as_killed()
    move.write("text", edited(TEN_LINES, l1="my first"))
    move.write("gone", "I still want this\n")

    assert move.finish()

    assert move.status() == [" M text", "?? gone"]
    assert (move.folder / "text").read_text() == edited(TEN_LINES, l1="my first", l9="nine")


def test_the_checkout_is_finished_although_the_user_deleted_the_lock(move):
    move.leave_as_killed()
    (move.folder / ".git/index.lock").unlink()

    assert move.finish()

    assert move.status() == []


def test_a_kill_before_the_branch_moved_only_needs_the_lock_gone(move):
    move.leave_as_killed()
    move.git("update-ref", "refs/heads/main", move.old)

    assert not move.finish()

    assert (move.status(), locks_in(move.folder)) == ([], [])


def test_only_ref_locks_from_after_the_start_are_cleared(move):
    ours, older = (move.folder / f".git/refs/heads/{name}.lock" for name in ("main", "work"))
    for lock, moment in ((ours, 2000), (older, 500)):
        lock.touch()
        os.utime(lock, (moment, moment))

    branch_move.clear_ref_locks(move.repo, ["refs/heads/main", "refs/heads/work"], since=1000)

    assert (ours.exists(), older.exists()) == (False, True)
