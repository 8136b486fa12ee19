"""The user's hooks run in every worktree, and no worktree changes them."""

import subprocess
import sys
import threading
from contextlib import nullcontext

import pytest

from office.base.errors import OfficeError
from office.git import shared_state, worktrees
from office.landing import shared_changes
from office.workspace import shared_git
from office.workspace.obstacles import obstacles
from office.workspace.provision import provision
from tests.support.conda import conda_program
from tests.support.repositories import script
from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow

INSTALL = 'printf "#!/bin/sh\\n%s/lint\\n" "$PWD" >"$(git rev-parse --git-path hooks)/pre-commit"'


def prepared(desk, title="A task"):
    path, said = desk.file(title).worktree, []
    provision(desk.office, path, said.append)
    return path, "\n".join(said)


def shared(desk):
    return shared_state.config(desk.office.repo, "main"), shared_state.hooks(desk.office.repo)


def test_post_checkout_runs_once_in_each_worktree_and_in_the_gates(offline, sandbox):
    log = sandbox.root / "ran"
    script(offline.folder / ".git/hooks/post-checkout", f'echo "$@" >>{log}; echo made >local.env')
    offline.check("grep -q made local.env")
    path, _ = prepared(offline)
    provision(offline.office, path)
    assert (path / "local.env").exists() and log.read_text() == f"{'0' * 40} {offline.base} 1\n"

    assert offline.merge(offline.task({"new": "n"})).check.result == "passed"


def test_a_post_checkout_hook_that_fails_is_said_and_stops_nothing(offline):
    script(offline.folder / ".git/hooks/post-checkout", "echo no network; exit 3")
    offline.set("gate.setup", "touch set-up.env")

    path, said = prepared(offline)

    assert "post-checkout hook exited 3. no network" in said and (path / "set-up.env").exists()


def test_hooks_in_a_generated_folder_run_in_a_worktree(offline, sandbox):
    script(offline.folder / ".husky/_/pre-commit", "echo refused by the hook >&2; exit 1")
    script(offline.folder / ".husky/_/post-checkout", "touch ran.env")
    offline.git("config", "core.hooksPath", ".husky/_")

    path, _ = prepared(offline)

    assert worktrees.uncommitted(path) == [] and (path / "ran.env").exists()
    with pytest.raises(AssertionError, match="refused by the hook"):
        sandbox.commit(path, {"new": "n"})
    assert obstacles(offline.office) == []


def test_a_hooks_path_that_no_worktree_can_follow_is_named(offline):
    offline.git("config", "core.hooksPath", ".git/hooks")

    [found] = obstacles(offline.office)

    assert "no hook runs" in found.cause and f"{offline.folder}/.git/hooks" in found.fix


@pytest.mark.parametrize(
    "step",
    [
        INSTALL,
        f"{INSTALL}; exit 1",
        'ln -sf "$PWD/text" FOLDER/.git/hooks/pre-commit; ln -s "$PWD/text" FOLDER/.git/hooks/pre-push',
        'cd "$(git rev-parse --git-common-dir)/hooks" && mv pre-commit pre-commit.old && echo x >commit-msg',
        "git config core.hooksPath .husky/_",
        "git config --unset-all team.reviewer; git config --add team.lead c",
        'printf "[filter \\"strip\\"]\\nclean = %s/strip\\n" "$PWD" >>FOLDER/.git/config',
    ],
)
def test_what_the_set_up_step_does_to_hooks_and_config_is_put_back(offline, step):
    script(offline.folder / ".git/hooks/pre-commit", "echo mine")
    for key, value in (("team.reviewer", "a"), ("team.reviewer", "b"), ("team.lead", "-a")):
        offline.git("config", "--add", key, value)
    offline.set("gate.setup", step.replace("FOLDER", str(offline.folder)))
    before, said = shared(offline), []

    with pytest.raises(OfficeError) if step.endswith("exit 1") else nullcontext():
        provision(offline.office, offline.file("A task").worktree, said.append)

    assert shared(offline) == before and "this was put back" in said[-1]


@pytest.mark.parametrize("where", ["set-up", "check"])
def test_lefthook_in_the_gate_leaves_the_users_hook(offline, where):
    offline.commit({"lefthook.yml": "pre-commit:\n  commands:\n    lint:\n      run: 'true'\n"})
    hook = script(offline.folder / ".git/hooks/pre-commit", "echo mine")
    install = f"mkdir built && cp {conda_program('lefthook')} built && built/lefthook install"
    install += ' && grep -q "$PWD" "$(git rev-parse --git-path hooks)/pre-commit"'
    offline.set("gate.setup", install if where == "set-up" else "")
    offline.check(install if where == "check" else "true")
    before = shared(offline)

    assert offline.merge(offline.task({"new": "n"})).check.result == "passed"

    assert shared(offline) == before and "mine" in hook.read_text()


def test_a_folder_that_the_step_names_for_hooks_keeps_its_files(offline, sandbox):
    theirs = script(sandbox.home / "team-hooks/pre-commit", "echo theirs")
    offline.set("gate.setup", f"git config core.hooksPath {theirs.parent}")

    prepared(offline)

    assert theirs.exists() and offline.office.repo.setting("core.hooksPath") is None


def test_what_the_user_changes_meanwhile_stays(offline, sandbox):
    started, go = sandbox.root / "started", sandbox.root / "go"
    waiting = f"touch {started}; until test -e {go}; do sleep 0.05; done"
    offline.set("gate.setup", f"git config user.name; git config core.editor ed; {waiting}")
    step = threading.Thread(target=prepared, args=(offline,))
    step.start()
    wait_for(started.exists, "the set-up step")

    hook = script(offline.folder / ".git/hooks/pre-push", "echo mine")
    offline.git("config", "user.name", "Renamed")
    go.touch()
    step.join()

    assert hook.exists() and offline.git("config", "user.name") == "Renamed"
    assert offline.office.repo.setting("core.editor") is None


def test_a_step_that_starts_during_another_does_not_take_its_hook_for_the_users(offline, sandbox):
    hook = script(offline.folder / ".git/hooks/pre-commit", "echo mine")
    first, second = (
        shared_git.shared_git_kept(offline.office, sandbox.root / name, "step", print)
        for name in ("one", "two")
    )

    own = shared(offline)[1]
    first.__enter__()
    script(hook, f"{sandbox.root}/one/lint")
    assert shared_changes.look(offline.office)["hooks"] == own
    with second:
        first.__exit__(None, None, None)
        script(hook, f"{sandbox.root}/two/lint")

    assert "mine" in hook.read_text()


def test_after_a_kill_the_hook_is_found_and_put_back(offline):
    hook, office = script(offline.folder / ".git/hooks/pre-commit", "echo mine"), offline.office
    offline.set("gate.setup", f"{INSTALL}; kill -9 $PREPARER")
    preparing = "import os, pathlib; os.environ['PREPARER'] = str(os.getpid())\n"
    preparing += "from office.context import open_office; here = pathlib.Path.cwd()\n"
    preparing += "from office.workspace.provision import provision; provision(open_office(here, False), here)"
    killed = subprocess.run(
        [sys.executable, "-c", preparing], cwd=offline.file("Killed").worktree, check=False
    )
    assert killed.returncode == -9 and shared_git.left_by_killed_commands(office) == ["hooks/pre-commit"]

    shared_git.put_back(office)

    assert "mine" in hook.read_text() and shared_git.left_by_killed_commands(office) == []
    assert "/lint" in (offline.folder / ".git/office-replaced/pre-commit").read_text()
