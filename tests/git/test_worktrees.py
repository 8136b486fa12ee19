import shutil

import pytest

from office.base.errors import OfficeError
from office.git import submodules, worktrees
from office.git.repo import Repo
from tests.support.repositories import add_submodule, script, use_awkward_config


def test_adding_is_repeatable_and_keeps_the_branch_of_a_lost_folder(sandbox):
    folder = sandbox.repo()
    script(folder / ".git/hooks/post-checkout", "exit 1")
    repo, path = Repo(folder), sandbox.root / "wörk trees" / "one"
    worktrees.add(repo, path, "office/A-1", "main")
    tip = sandbox.commit(path, {"work": "w"})
    worktrees.add(repo, path, "office/A-1", "main")
    shutil.rmtree(path)
    assert [each.missing for each in worktrees.list_worktrees(repo)] == [False, True]

    worktrees.add(repo, path, "office/A-1", "main")

    assert worktrees.list_worktrees(repo)[1] == worktrees.Worktree(path, tip, "office/A-1", False, False)


def test_removing_refuses_uncommitted_files_a_lock_and_the_main_checkout(sandbox):
    folder = sandbox.repo(files={"kept": "k", "gone": "g", ".gitignore": "*.log\n"})
    repo, path = Repo(folder), sandbox.root / "one"
    worktrees.add(repo, path, "work", "main")
    (path / "gone").unlink()
    (path / "new").mkdir()
    for name in ("kept", "new/file", "noise.log"):
        (path / name).write_text("edited")
    use_awkward_config(sandbox)

    found = {(file.path, file.kind) for file in worktrees.uncommitted(path)}
    assert found == {("kept", "modified"), ("gone", "deleted"), ("new/file", "untracked")}
    with pytest.raises(OfficeError, match="gone, kept, new/file"):
        worktrees.remove(repo, path)
    sandbox.git(folder, "worktree", "lock", path)
    for refused in (path, folder):
        with pytest.raises(OfficeError, match="locked, or is the main checkout"):
            worktrees.remove(repo, refused, force=True)
    sandbox.git(folder, "worktree", "unlock", path)
    worktrees.remove(repo, path, force=True)

    assert not list(sandbox.root.glob("*one*"))
    assert len(worktrees.list_worktrees(repo)) == 1
    assert repo.tip("work")


def test_an_index_that_is_only_behind_its_branch_holds_no_work(sandbox):
    folder = sandbox.repo()
    sandbox.commit(folder, {"new": "n", "README.md": "edited"})
    sandbox.git(folder, "read-tree", "HEAD~1")
    assert worktrees.uncommitted(folder) == []

    (folder / "new").write_text("edited again")
    assert [file.path for file in worktrees.uncommitted(folder)] == ["README.md", "new"]
    sandbox.git(folder, "add", "new")
    (folder / "new").write_text("n")

    assert "new" in [file.path for file in worktrees.uncommitted(folder)]


def test_a_throwaway_checkout_is_whole_although_the_users_is_sparse(sandbox):
    folder = sandbox.repo(files={"in/a": "a", "out/b": "b"})
    sandbox.git(folder, "sparse-checkout", "set", "in")
    repo, path = Repo(folder), sandbox.root / "throwaway"

    worktrees.add_detached(repo, path, "main")
    assert (path / "out/b").exists()
    (path / "out").chmod(0o500)
    worktrees.discard_detached(repo, path)

    assert not path.exists()
    assert len(worktrees.list_worktrees(repo)) == 1


def test_submodules_come_from_the_local_copy_and_their_own_commits_are_noticed(sandbox):
    folder = sandbox.repo()
    shutil.rmtree(add_submodule(sandbox, folder))
    path = sandbox.root / "one"
    worktrees.add(Repo(folder), path, "work", "main")

    submodules.populate(Repo(path), [folder])
    assert (path / "lib/lib.txt").read_text() == "one\n"
    assert submodules.only_here(Repo(path), folder) == []
    sandbox.commit(path / "lib", {"lib.txt": "two\n"})

    assert submodules.only_here(Repo(path), folder) == ["lib"]
