"""Git works in full in the sandbox, and only the task's work comes back."""

import os
import signal
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from office.git import reflog, worktrees
from office.git.private_dir import PrivateDir, remove
from office.git.repo import Repo
from office.landing import run_watch
from office.workspace.provision import provision
from tests.support import filters
from tests.support.conda import conda_program
from tests.support.confined import confine, inside, shell_in
from tests.support.landing import FILES
from tests.support.offline import OfflineDesk
from tests.support.repositories import script
from tests.support.waiting import wait_for

COMMIT = "echo {0} >{0} && git add -A && git commit -qm {0}".format


def subjects(desk, task):
    return desk.git("log", "--format=%s", f"main..{task.branch}").splitlines()


def as_a_run(desk, task, commands):
    run_watch.begin(desk.office, "run", task.id, task.key, task.worktree)
    inside(desk.office, task.worktree, commands)
    return run_watch.end(desk.office, "run")


def test_commits_come_back_as_they_are_made_and_the_base_goes_in_as_it_moves(boxed):
    task = boxed.task()
    with shell_in(boxed.office, task.worktree) as run:
        run(f"{COMMIT('one')} && git commit -q --amend -m first")
        wait_for(lambda: subjects(boxed, task) == ["first"], "the commit")
        wait_for(lambda: not worktrees.uncommitted(task.worktree), "a clean worktree")
        moved = boxed.commit({"later": "1\n"})
        wait_for(lambda: run("git rev-parse main") == moved, "the base")
        run(f"git rebase -q main && {COMMIT('two')} && git gc -q --prune=now && git fsck")
    assert subjects(boxed, task) == ["two", "first"]
    assert boxed.git("rev-parse", f"{task.branch}~2") == moved
    assert set(boxed.git("rev-list", f"main..{task.branch}").split()) <= reflog.made_on(
        boxed.office.repo, task.branch
    )
    assert boxed.sandbox.git(task.worktree, "status", "--porcelain") == ""
    boxed.git("fsck", "--full")


def test_its_stash_branches_and_tags_last_from_run_to_run_and_never_come_out(boxed):
    task, before = boxed.task(), boxed.git("for-each-ref")
    inside(boxed.office, task.worktree, "echo draft >>text; git stash -q; git branch spare; git tag v1")
    assert boxed.git("for-each-ref") == before
    boxed.sandbox.commit(task.worktree, {"by-hand": "1\n"}, "By hand")
    said = inside(
        boxed.office,
        task.worktree,
        "git rev-parse spare v1 >/dev/null; git stash pop -q; git log -1 --format=%s",
    )
    assert said == "By hand"
    assert [file.path for file in worktrees.uncommitted(task.worktree)] == ["text"]


def test_an_unfinished_rebase_holds_the_change_until_the_next_run_finishes_it(boxed):
    task = boxed.task({"text": "ours\n"})
    boxed.commit({"text": "theirs\n"})
    as_a_run(boxed, task, "! git rebase -q main")
    assert worktrees.operation_under_way(Repo(task.worktree)) == "rebase"
    assert "rebase is under way in the sandbox" in boxed.refused(task, "dirty").message
    as_a_run(boxed, task, "echo both >text; git add text; git rebase --continue")
    boxed.record_review(task)
    boxed.merge(task)
    assert (boxed.folder / "text").read_text() == "both\n"


def test_a_person_gives_up_an_unfinished_rebase_with_a_reset(boxed):
    task = boxed.task({"text": "ours\n"})
    boxed.commit({"text": "theirs\n"})
    as_a_run(boxed, task, "! git rebase -q main")
    boxed.sandbox.git(task.worktree, "reset", "-q", "--hard")
    assert worktrees.operation_under_way(Repo(task.worktree)) is None
    assert inside(boxed.office, task.worktree, "git status -sb; cat text") == f"## {task.branch}\nours"


@pytest.mark.parametrize(
    "commands",
    [
        f"git switch -qc mine; {COMMIT('work')}",
        f"git switch -q --detach; {COMMIT('work')}",
        f"git switch -qc mine; {COMMIT('work')}; git switch -q -",
        f"git switch -q main; {COMMIT('work')}",
        f"{COMMIT('work')}; git branch -m renamed",
    ],
)
def test_work_that_has_left_the_branch_is_brought_to_it(offline, commands):
    confine(offline.office, "bubblewrap")
    task, base = offline.task(), offline.base
    as_a_run(offline, task, commands)
    assert subjects(offline, task) == ["work"]
    assert offline.sandbox.git(task.worktree, "status", "-sb") == f"## {task.branch}"
    assert offline.office.repo.branch_tips().keys() == {"main", task.branch}
    assert offline.base == base


def test_a_commit_made_outside_meanwhile_is_not_overwritten(offline):
    confine(offline.office, "bubblewrap")
    task = offline.task()
    with shell_in(offline.office, task.worktree) as run:
        offline.sandbox.commit(task.worktree, {"by-hand": "1\n"}, "By hand")
        run(COMMIT("work"))
    assert subjects(offline, task) == ["By hand"]
    assert offline.sandbox.git(task.worktree, "log", "-1", "--format=%s") == "work"


KILLED = """
import os, signal, sys
from pathlib import Path
from office.context import open_office
from office.git import hand_over
from office.landing import run_watch
from tests.support.confined import shell_in
office, worktree = open_office(Path.cwd(), start_server=False), Path(sys.argv[1])
run_watch.begin(office, "run", sys.argv[2], sys.argv[3], worktree)
hand_over._LOOK_SECONDS = 3600
with shell_in(office, worktree) as run:
    run(sys.argv[4])
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_commits_come_back_after_a_kill(boxed):
    task = boxed.task()
    marker = (task.worktree / ".git").read_text()
    command = [sys.executable, "-c", KILLED, task.worktree, task.id, task.key, COMMIT("work")]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": str(boxed.sandbox.root)}
    assert subprocess.run(command, cwd=boxed.folder, env=env, check=False).returncode == -signal.SIGKILL
    assert subjects(boxed, task) == []
    boxed.reconcile()
    assert subjects(boxed, task) == ["work"]
    assert (task.worktree / ".git").read_text() == marker
    assert boxed.sandbox.git(task.worktree, "status", "--porcelain") == ""


def test_the_users_hooks_excludes_and_conditional_config_apply(boxed):
    script(boxed.folder / ".git/hooks/commit-msg", 'echo "Hooked: yes" >>"$1"')
    (boxed.folder / ".git/info/exclude").write_text("scratch\n")
    (boxed.sandbox.home / "work.inc").write_text("[user]\n\tname = At Work\n")
    boxed.git("config", "--global", f"includeIf.gitdir:{boxed.folder}/.path", "work.inc")
    task = boxed.task()
    inside(boxed.office, task.worktree, f"touch scratch; {COMMIT('work')}")
    shown = boxed.git("show", "--name-only", "--format=%an %B", task.branch)
    assert shown.split() == ["At", "Work", "work", "Hooked:", "yes", "work"]


@pytest.mark.slow
def test_lfs_files_can_be_read_and_added(boxed):
    filters.use_lfs(boxed.sandbox, boxed.folder)
    task = boxed.task()
    added = f"rm model.bin; git checkout -q model.bin; cat model.bin; {COMMIT('new.bin')}"
    assert inside(boxed.office, task.worktree, added) == "weights"
    assert boxed.git("show", f"{task.branch}:new.bin").startswith("version https://git-lfs")
    boxed.git("lfs", "fsck", "--objects", task.branch)
    boxed.record_review(task)
    boxed.merge(task)
    assert (boxed.folder / "new.bin").read_text() == "new.bin\n"


def with_submodule(desk):
    library = desk.sandbox.repo("library", {"lib": "1\n"})
    desk.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "vendor")
    desk.git("commit", "-qm", "Add a library")


@pytest.mark.slow
def test_a_commit_in_a_submodule_is_checked(boxed):
    with_submodule(boxed)
    boxed.check("grep -q 2 vendor/lib")
    task = boxed.task()
    provision(boxed.office, task.worktree)
    inside(boxed.office, task.worktree, "echo 2 >vendor/lib")
    assert [file.path for file in worktrees.uncommitted(task.worktree)] == ["vendor"]
    inside(boxed.office, task.worktree, "git -C vendor commit -qam Two; git commit -qam 'Use two'")
    boxed.record_review(task)
    assert boxed.merge(task).check.result == "passed"


@pytest.mark.slow
def test_what_lands_is_signed_though_the_key_is_hidden(boxed):
    key = boxed.sandbox.home / ".ssh/id_ed25519"
    key.parent.mkdir()
    keygen = conda_program("sshd").removesuffix("sshd") + "ssh-keygen"
    subprocess.run([keygen, "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    signing = {
        "gpg.format": "ssh",
        "gpg.ssh.program": keygen,
        "user.signingKey": key,
        "commit.gpgSign": "true",
    }
    for name, value in signing.items():
        boxed.git("config", name, value)
    task = boxed.task()
    inside(boxed.office, task.worktree, f"! cat {key}; {COMMIT('work')}")
    boxed.record_review(task)
    boxed.merge(task)
    assert "BEGIN SSH SIGNATURE" in boxed.git("cat-file", "commit", "main")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["sha256", "reftable", "shallow", "partial", "sparse", "split-index"])
def test_other_kinds_of_repository(sandbox, kind):
    (sandbox.bin / "git").symlink_to(conda_program("git"))
    origin, folder = sandbox.repo("origin", FILES | {"far/file": "1\n"}), sandbox.root / 'code/an "app"'
    sandbox.commit(origin, {"text": "second\n"})
    sandbox.git(origin, "config", "uploadpack.allowFilter", "true")
    if kind == "sha256":
        sandbox.git(sandbox.root, "init", "-qb", "main", "--object-format=sha256", folder)
        sandbox.commit(folder, FILES)
    else:
        options = {
            "reftable": "--ref-format=reftable",
            "shallow": "--depth=1",
            "partial": "--filter=blob:none",
            "sparse": "--sparse",
            "split-index": "--config=core.splitIndex=true",
        }
        sandbox.git(sandbox.root, "clone", "-q", options[kind], origin.as_uri(), folder)
    desk = OfflineDesk(sandbox, folder)
    confine(desk.office, "bubblewrap")
    task = desk.task({"by-hand": "1\n"})
    desk.commit({"later": "1\n"})
    as_a_run(desk, task, f"{COMMIT('work')}; git rebase -q main; git log -p >/dev/null")
    assert desk.git("diff", "--name-only", "main", task.branch).split() == ["by-hand", "work"]
    assert sandbox.git(task.worktree, "status", "--porcelain") == ""


REF_NAMES = st.from_regex(r"refs/(heads|tags)/[a-z]{1,3}", fullmatch=True)
IDS = st.from_regex(r"[0-9a-f]{40}", fullmatch=True)


def test_only_whole_refs_are_read_whatever_is_in_the_private_folder(tmp_path):
    (tmp_path / ".git").mkdir()
    private = PrivateDir(Repo(tmp_path))

    @given(st.dictionaries(REF_NAMES, IDS), st.dictionaries(REF_NAMES, IDS), st.binary())
    @settings(max_examples=40)
    def holds(packed, loose, noise):
        remove(private.path)
        files = {name: f"{value}\n".encode() for name, value in loose.items()}
        lines = "".join(f"{value} {name}\n" for name, value in packed.items()).encode()
        files |= {"packed-refs": lines + noise, "refs/noise": noise, "HEAD": noise, "logs/HEAD": noise}
        for name, content in files.items():
            (private.path / name).parent.mkdir(parents=True, exist_ok=True)
            (private.path / name).write_bytes(content)
        assert private.refs() == packed | loose
        assert (private.head(private.refs())[1], private.log("HEAD")) == (None, [])

    holds()
