"""A worktree is what the user's own git would make, on real git with no server."""

import os
import subprocess
import sys

import pytest

from office.base.errors import OfficeError
from office.git import submodules, worktrees
from office.git.repo import Repo
from office.workspace import checkouts
from office.workspace.obstacles import obstacles
from office.workspace.provision import provision
from tests.support.conda import conda_program
from tests.support.filters import SECRET, encrypt, use_lfs, use_own_filter
from tests.support.landing import FILES
from tests.support.offline import OfflineDesk
from tests.support.repositories import add_submodule, script

pytestmark = pytest.mark.slow


def test_an_unlocked_git_crypt_repository_is_worked_in_and_checked_in_plain_text(offline, sandbox):
    encrypt(sandbox, offline.folder)
    offline.check("grep -q swordfish vault.secret && grep -q marlin more.secret")
    task = offline.task({"more.secret": "marlin\n"})
    assert (task.worktree / "vault.secret").read_text() == SECRET

    assert offline.merge(task).check.result == "passed"

    assert (offline.folder / "more.secret").read_text() == "marlin\n"
    assert offline.office.repo.call("cat-file", "blob", "main:more.secret").out.startswith(b"\0GITCRYPT")
    assert offline.status == [] and obstacles(offline.office) == []


def test_locking_a_worktree_leaves_the_users_key(offline, sandbox):
    encrypt(sandbox, offline.folder)

    sandbox.git(offline.file("Lock it").worktree, "crypt", "lock")

    assert (offline.folder / ".git/git-crypt/keys/default").is_file()


def test_large_files_are_real_in_worktree_check_and_checkout(offline, sandbox):
    use_lfs(sandbox, offline.folder)
    offline.check("grep -q weights model.bin && grep -q more new.bin && test ! -e dev")
    task = offline.task({"new.bin": "more\n"})
    assert (task.worktree / "model.bin").read_text() == "weights\n"

    assert offline.merge(task).check.result == "passed"

    assert (offline.folder / "new.bin").read_text() == "more\n"
    assert "git-lfs" in offline.git("show", "main:new.bin")
    assert offline.status == [] and obstacles(offline.office) == []


def test_a_filter_gets_the_users_stored_credentials(offline, sandbox):
    program = use_own_filter(sandbox, offline.folder)
    offline.git("config", "--global", "credential.helper", "store")
    (sandbox.home / ".git-credentials").write_text("https://me:dummy@files.invalid\n")
    asking = "echo url=https://files.invalid | git credential fill | grep -q password=dummy"
    script(program, f"{asking} && exec tr a-z n-za-m")
    offline.check("grep -q plain note.rot")

    assert offline.merge(offline.task({"new": "n"})).check.result == "passed"


def test_a_filter_that_is_off_is_named_with_the_command_that_turns_it_on(offline):
    offline.commit({".gitattributes": "*.bin filter=lfs\n*.none filter=git-crypt\n", "a.bin": "pointer"})

    [found] = obstacles(offline.office)

    assert "lfs is not set up" in found.cause and "git lfs install" in found.fix


def test_a_filter_without_its_program_is_named_and_leaves_nothing_behind(offline, sandbox):
    use_own_filter(sandbox, offline.folder).unlink()

    with pytest.raises(OfficeError, match="filter rot needs scramble"):
        offline.file("No program")

    assert list(offline.office.repo.branch_tips()) == ["main"]
    assert len(worktrees.list_worktrees(offline.office.repo)) == 1
    assert "needs scramble" in obstacles(offline.office)[0].cause


def test_files_that_a_git_without_the_users_filter_wrote_are_written_again(offline, sandbox):
    use_own_filter(sandbox, offline.folder, config=("config", "--global"))
    offline.commit({"edited.rot": "plain\n"})
    path = sandbox.root / "by-the-server"
    add = ["git", "worktree", "add", "-qb", "work", path, "refs/heads/main"]
    subprocess.run(add, cwd=offline.folder, env={**os.environ, "HOME": "/nowhere"}, check=True)
    assert (path / "note.rot").read_text() == "cynva\n"
    (path / "edited.rot").write_text("mine\n")

    checkouts.ready_for_agent(offline.office, path)

    assert (path / "note.rot").read_text() == "plain\n"
    assert sandbox.git(path, "status", "--porcelain") == " M edited.rot"


def test_a_checkout_that_was_killed_halfway_is_finished_and_is_nobodys_edit(offline, sandbox):
    program, office = use_own_filter(sandbox, offline.folder), offline.office
    working, path = program.read_text(), office.worktree_path("APP-1")
    script(program, 'kill -9 "$MAKER" 0')
    making = "import os, sys, pathlib; from office.git import repo, worktrees as w; P = pathlib.Path\n"
    making += "os.environ['MAKER'] = str(os.getpid())\n"
    making += "w.add(repo.Repo(P(sys.argv[1])), P(sys.argv[2]), 'office/APP-1', 'main')"
    assert subprocess.run([sys.executable, "-c", making, office.folder, path], check=False).returncode == -9
    program.write_text(working)
    assert worktrees.uncommitted(path) == [] and not (path / "text").exists()

    checkouts.open_worktree(office, path, "office/APP-1")

    assert (path / "note.rot").read_text() == "plain\n" and sandbox.git(path, "status", "--porcelain") == ""
    assert "locked" not in offline.git("worktree", "list")


@pytest.mark.parametrize("rewritten", [False, True])
def test_a_worktree_that_only_waited_starts_from_the_present_base(offline, sandbox, rewritten):
    offline.commit({"old": "o"})
    task = offline.file("Queued")
    if rewritten:
        offline.git("reset", "-q", "--hard", "HEAD~1")
    offline.commit({"new": "n"})

    checkouts.ready_for_agent(offline.office, task.worktree)

    assert sandbox.git(task.worktree, "rev-parse", "HEAD") == offline.base
    assert (task.worktree / "new").exists() and (task.worktree / "old").exists() != rewritten
    offline.commit({"newer": "n"})
    assert checkouts.is_unused(offline.office, task.worktree)


@pytest.mark.parametrize("begun_by", ["commit", "edit", "ignored file", "set-up"])
def test_a_worktree_in_which_somebody_has_begun_is_neither_moved_nor_discarded(offline, sandbox, begun_by):
    path = offline.file("Begun").worktree
    {
        "commit": lambda: sandbox.commit(path, {"work": "w"}),
        "edit": lambda: (path / "text").write_text("w"),
        "ignored file": lambda: (path / "my.env").write_text("w"),
        "set-up": lambda: provision(offline.office, path),
    }[begun_by]()
    before = sandbox.git(path, "rev-parse", "HEAD"), sandbox.git(path, "status", "--porcelain", "--ignored")
    offline.commit({"new": "n"})

    checkouts.ready_for_agent(offline.office, path)
    checkouts.discard_if_unused(offline.office, path)

    assert (
        sandbox.git(path, "rev-parse", "HEAD"),
        sandbox.git(path, "status", "--porcelain", "--ignored"),
    ) == before


@pytest.mark.parametrize("changed", [{"other": "o"}, {"dos.txt": "one\ntwo\nthree\n"}, {"dos.txt": None}])
def test_a_file_from_before_its_line_ending_rule_is_nobodys_edit(offline, sandbox, changed):
    offline.commit({"dos.txt": b"one\r\ntwo\r\n"})
    offline.commit({".gitattributes": "*.txt text\n"})
    offline.check("true")
    task = offline.task(changed)
    for checkout in (offline.folder, task.worktree):
        if (checkout / "dos.txt").exists():
            os.utime(checkout / "dos.txt", (1, 1))
    assert offline.status == [" M dos.txt"]

    assert offline.merge(task).commit == offline.base

    [(name, content)] = changed.items()
    assert ((offline.folder / name).read_text() if (offline.folder / name).exists() else None) == content
    assert offline.status == ([] if name == "dos.txt" else [" M dos.txt"])


def test_a_real_edit_to_such_a_file_still_counts(offline):
    offline.commit({"dos.txt": b"one\r\n"})
    offline.commit({".gitattributes": "*.txt text\n"})
    task = offline.task({"dos.txt": "two\n"})
    (offline.folder / "dos.txt").write_bytes(b"mine\r\n")

    offline.refused(task, "dirty")

    assert (offline.folder / "dos.txt").read_bytes() == b"mine\r\n"


@pytest.mark.parametrize("operation", ["cherry-pick", "revert"])
def test_an_operation_under_way_is_seen_in_a_reftable_repository(sandbox, operation):
    script(sandbox.bin / "git", f'exec {conda_program("git")} "$@"')
    sandbox.git(sandbox.home, "config", "--global", "init.defaultRefFormat", "reftable")
    desk = OfflineDesk(sandbox, sandbox.repo(files=FILES))
    assert (desk.folder / ".git/reftable").is_dir()
    first = desk.commit({"mine": "first\n"})
    desk.commit({"mine": "second\n"})
    desk.git("branch", "CHERRY_PICK_HEAD")
    task = desk.task({"new": "n"})
    assert subprocess.run(
        ["git", operation, first], cwd=desk.folder, capture_output=True, check=False
    ).returncode

    assert operation in desk.refused(task, "git-busy").message

    desk.git("reset", "-q", "--hard")
    assert desk.merge(task).commit == desk.base


def test_a_task_gets_the_users_sparse_patterns_and_the_check_gets_everything(offline, sandbox):
    offline.commit({"in/a": "a", "out/b": "b"})
    offline.git("sparse-checkout", "set", "in", ".harness")
    offline.check("test -e out/b && test -e in/new")
    task = offline.task({"in/new": "n"})
    assert not (task.worktree / "out").exists()

    assert offline.merge(task).check.result == "passed"

    assert (offline.folder / "in/new").exists() and not (offline.folder / "out").exists()


def test_included_settings_hold_in_a_worktree_and_in_its_submodules(offline, sandbox):
    add_submodule(sandbox, offline.folder)
    encrypt(sandbox, offline.folder / "lib")
    offline.git("commit", "-qam", "Move the library on")
    (sandbox.home / "work").write_text("[user]\n\temail = work@example.invalid\n")
    offline.git("config", "--global", f"includeIf.gitdir:{offline.folder}/.path", "~/work")
    path = offline.file("At work").worktree

    submodules.populate(Repo(path), [offline.folder])

    assert {sandbox.git(each, "config", "user.email") for each in (path, path / "lib")} == {
        "work@example.invalid"
    }
    assert (path / "lib/vault.secret").read_text() == SECRET
    assert obstacles(offline.office) == []


@pytest.mark.parametrize("condition", ["gitdir:{}/.git", "onbranch:main"])
def test_an_include_that_no_worktree_meets_is_named(offline, sandbox, condition):
    (sandbox.home / "work").write_text("[user]\n\temail = work@example.invalid\n")
    offline.git("config", "--global", "includeIf.gitdir:/elsewhere/.git.path", "other")
    offline.git("config", "--global", f"includeIf.{condition.format(offline.folder)}.path", "work")
    path = offline.file("Elsewhere").worktree
    assert sandbox.git(path, "config", "user.email") != offline.git("config", "user.email")

    [found] = obstacles(offline.office)

    assert str(sandbox.home / "work") in found.cause
