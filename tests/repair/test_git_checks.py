import os
import subprocess

from office.adoption.options import set_option
from office.paperclip import issues
from office.repair import git_checks
from office.repair.checks import apply_fix
from office.tasks.actions import cancel
from tests.support.repair import failing, fixed, look, named
from tests.support.tasks import change
from tests.support.waiting import wait_for


def test_base_branch_and_identity(office, sandbox):
    sandbox.git(office.folder, "branch", "-m", "main", "mainline")
    (sandbox.home / ".gitconfig").write_text("[user]\n\tuseConfigOnly = true\n")

    rows = look(office.folder)
    named(rows, "base branch", "fail", "Did you mean mainline?")
    named(rows, "git identity", "warn", "git config --global user.name")

    set_option(office, "base", "mainline")
    sandbox.git(office.folder, "config", "--global", "user.name", "Test")
    sandbox.git(office.folder, "config", "--global", "user.email", "test@example.invalid")
    rows = look(office.folder)
    assert failing(rows) == {} and rows["git identity"].state == "ok"


def test_a_lock_is_stale_only_once_its_git_is_dead(office, sandbox):
    lock = office.folder / ".git/index.lock"
    (office.folder / "README.md").write_text("edited\n")
    editing = {**os.environ, "GIT_EDITOR": f"touch {sandbox.root}/editing; read -r _ #"}
    with subprocess.Popen(
        ["git", "commit", "-a"], cwd=office.folder, env=editing, stdin=subprocess.PIPE
    ) as git:
        wait_for((sandbox.root / "editing").exists, "git to open its editor")
        assert lock.exists() and git_checks.stale_locks(office) == []
        git.kill()

    (not_gits := office.folder / ".git/another-tool.lock").touch()
    os.utime(not_gits, (0, 0))
    named(look(office.folder), "git locks", "fail", str(lock))
    fixed(office.folder, "git locks")
    assert not_gits.exists()
    sandbox.git(office.folder, "commit", "-qam", "It works again")


def test_orphaned_worktrees_go_and_nothing_is_lost_with_them(office, sandbox):
    gone, deleted, dirty, active = (
        change(office, title, {"big.txt": "x" * 4096}) for title in ("Gone", "Deleted", "Dirty", "Active")
    )
    (dirty.worktree / "draft.txt").write_text("only here")
    cancel(office, gone)
    cancel(office, dirty)
    office.api.delete(f"/issues/{deleted.id}")
    assert issues.get_issue(office.api, active.id).status != "cancelled"

    row = named(look(office.folder), "worktrees", "warn", "3 worktrees, 12.")
    assert f"{gone.key} (4.1 KiB)" in row.detail and active.key not in row.detail

    rows = {row.check: row for row in apply_fix(office.folder, "worktrees")}
    assert not named(rows, "worktrees", "warn", "has uncommitted files: draft.txt").fixable
    assert [task.worktree.exists() for task in (gone, deleted, dirty, active)] == [False, False, True, True]
    assert office.repo.tip(gone.branch) == gone.tip and office.repo.tip(deleted.branch) == deleted.tip

    (dirty.worktree / "draft.txt").unlink()
    fixed(office.folder, "worktrees")
