import os

import pytest

from office.base.errors import OfficeError
from office.git import worktrees
from office.git.repo import Repo, branch_ref, find_root
from tests.support.repositories import on_branch, script, use_awkward_config


def test_branches_are_read_whatever_the_settings_and_names(sandbox):
    folder = sandbox.repo("mój kod", branch="trunk")
    tip = on_branch(sandbox, folder, "office/Ä-1", {"a": "a"})
    sandbox.git(folder, "branch", "idle")
    sandbox.git(folder, "tag", "trunk", tip)
    use_awkward_config(sandbox)
    repo = Repo(folder)

    assert repo.current_branch() == "trunk"
    assert repo.branch_tips() == {"trunk": repo.tip("idle"), "idle": repo.tip("trunk"), "office/Ä-1": tip}
    assert repo.unmerged_branches(branch_ref("trunk")) == {"office/Ä-1"}
    assert [repo.resolve(name) for name in ("absent", "--all", "")] == [None] * 3
    assert repo.version_problem() is None


def test_inherited_variables_do_not_point_git_elsewhere(sandbox):
    folder, other = sandbox.repo(), sandbox.repo("other", {"other": "other"}, branch="other")
    os.environ.update(
        GIT_DIR=f"{other}/.git",
        GIT_WORK_TREE=str(other),
        GIT_INDEX_FILE=f"{other}/.git/index",
        GIT_OBJECT_DIRECTORY=f"{other}/.git/objects",
        GIT_CONFIG_PARAMETERS="'core.bare=true'",
    )

    assert find_root(folder) == folder
    assert Repo(folder).current_branch() == "main"
    assert worktrees.uncommitted(folder) == []


def test_git_gets_no_editor_prompt_or_token(sandbox):
    folder = sandbox.repo()
    os.environ.update(GIT_EDITOR="sleep 600", EDITOR="sleep 600", PAPERCLIP_API_KEY="secret")
    script(folder / ".git/hooks/pre-commit", "env >seen")
    repo = Repo(folder)

    with pytest.raises(OfficeError, match="editor"):
        repo.run("commit", "--allow-empty", timeout=60)
    with pytest.raises(OfficeError, match="prompts disabled"):
        repo.run("credential", "fill", stdin=b"protocol=https\nhost=example.invalid\n\n", timeout=60)
    assert "secret" not in (folder / "seen").read_text()


def test_a_git_that_hangs_is_ended_and_leaves_no_lock(sandbox):
    folder = sandbox.repo()
    script(folder / ".git/hooks/pre-commit", "sleep 600")
    (folder / "README.md").write_text("edited")

    with pytest.raises(OfficeError, match="no answer"):
        Repo(folder).run("commit", "-am", "x", timeout=0.3)

    assert not (folder / ".git/index.lock").exists()


def test_the_root_is_found_from_inside_and_refused_outside(sandbox):
    folder = sandbox.repo(files={"deep/er/file": "x"})
    (sandbox.root / "link").symlink_to(folder)
    sandbox.git(folder, "worktree", "add", "-q", sandbox.root / "linked")

    assert find_root(sandbox.root / "link/deep/er") == folder
    assert Repo(find_root(sandbox.root / "linked/deep")).common_dir == folder / ".git"
    for outside in (sandbox.home, sandbox.root / "absent", folder / ".git"):
        with pytest.raises(OfficeError) as refused:
            find_root(outside)
        assert refused.value.code == "not-a-repository"


def test_the_stamp_differs_exactly_when_a_branch_moved(sandbox):
    folder = sandbox.repo()
    repo = Repo(folder)
    stamps = [repo.refs_stamp()]
    sandbox.git(folder, "status")
    assert repo.refs_stamp() == stamps[0]

    for command in ("branch a/b", "commit --allow-empty -m x", "pack-refs --all", "branch -D a/b"):
        sandbox.git(folder, *command.split())
        stamps.append(repo.refs_stamp())

    assert len(set(stamps)) == len(stamps)


def test_a_missing_identity_is_named(sandbox):
    repo = Repo(sandbox.repo())
    assert repo.identity_problem() is None

    (sandbox.home / ".gitconfig").unlink()

    assert "user.email" in repo.identity_problem()
