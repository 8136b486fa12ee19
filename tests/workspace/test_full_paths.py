"""A full path to the user's checkout in a command, a file or a variable, in any language."""

import os
from pathlib import Path

import pytest

from office.git.repo import Repo
from office.keeper.asking import ask_check
from office.landing.views import visitor_environment
from office.status.judge import judge
from office.workspace.full_paths import FullPaths
from office.workspace.redirect import Redirect
from tests.support.offline import OfflineDesk

pytestmark = pytest.mark.slow

# The test loads the source beside itself, as `require("../src")` does.
FILES = {"src/app.sh": "true\n", "tests/run": '. "$(dirname "$0")/../src/app.sh"\n', ".gitignore": "*.env\n"}
BROKEN, GOOD = {"src/app.sh": "false\n"}, {"src/app.sh": "true; true\n"}


@pytest.fixture
def app(offline):
    offline.commit(FILES)
    (offline.folder / "local.env").write_text("")
    return offline


@pytest.mark.parametrize("place", ["the check", ".harness/all", "gate.setup", "Makefile", "local.env"])
def test_a_change_is_judged_with_the_path_pointed_at_it(app, place):
    test = f"sh {app.folder}/tests/run"
    checks = {
        "the check": f"sh -n src/app.sh && {test}",  # The first part does see the change.
        ".harness/all": 'sh "$(dirname "$0")/all"',
        "gate.setup": "sh built/app.sh",
        "Makefile": "make test",
        "local.env": "sh local.env",
    }
    app.check(checks[place])
    if place == "gate.setup":
        app.set(place, f"cp -r {app.folder}/src built")
    elif place == "Makefile":
        app.commit({place: f"ROOT := {app.folder}\ntest:\n\tsh $(ROOT)/tests/run\n"})
    elif place != "the check":
        (app.folder / place).write_text(test)
        app.set("gate.copy", "local.env")

    refusal = app.refused(app.task(BROKEN), "check-failed")

    assert f"once the full path in {place} led to the change. The base passes" in refusal.message
    assert app.merge(app.task(GOOD)).check.result == "passed"
    assert app.status == []


def test_a_verify_command_is_pointed_at_the_change_too(app):
    refusal = app.refused(app.task(BROKEN, verify=f"sh {app.folder}/tests/run"), "check-failed")
    assert "the full path in the verify command" in refusal.message


def test_a_change_cannot_loosen_a_script_that_the_check_takes_from_the_checkout(app):
    app.commit({"ci": "sh tests/run\n"})
    app.check(f"sh {app.folder}/ci")
    app.refused(app.task(BROKEN | {"ci": "true\n"}), "check-failed")


def test_a_path_that_cannot_be_pointed_is_refused_only_if_it_hides_the_change(app):
    start = f"set -e\nfor root in {app.folder}; do . $root/local.env; done\n"
    app.check(start + "sh $root/tests/run")
    refusal = app.refused(app.task(BROKEN), "check-blind")
    assert "it is named in the check" in refusal.message and "gate.copy" in refusal.fix

    app.check(start + "sh tests/run")
    assert app.merge(app.task(GOOD)).check.result == "passed"


def test_the_try_of_the_base_does_not_warn_of_a_path_that_is_pointed(app):
    app.check(f"sh {app.folder}/tests/run")
    with app.keeper() as keeper:
        request = ask_check(app.office, None)
        assert keeper.until(lambda: app.outcome(request)).run.passed
    assert judge(app.office, app.tasks()).snapshot.base_problem is None


def test_an_honest_check_runs_once_even_with_its_worktrees_under_the_checkout(sandbox):
    folder = sandbox.repo(files=FILES | {".gitignore": "*.env\ndata/\n"})
    os.environ["OFFICE_HOME"] = str(folder / "data")
    app = OfflineDesk(sandbox, folder)
    app.commit({"README.md": f"cd {folder}\n"})
    (folder / "local.env").write_text("")
    app.check(f"MAIN={folder}\n. $MAIN/local.env\necho run >>{folder}/data/runs\nsh $PWD/tests/run")

    assert app.merge(app.task(GOOD)).check.result == "passed"
    assert (folder / "data/runs").read_text() == "run\n"


def test_a_path_among_a_variables_options_is_the_worktrees(app):
    options = "--require {0}/src/app.sh --env-file={1}/local.env -I{0}/src"
    os.environ["NODE_OPTIONS"] = options.format(app.folder, app.folder)
    worktree = app.task(GOOD).worktree
    assert visitor_environment(app.office, worktree)["NODE_OPTIONS"] == options.format(worktree, app.folder)


def test_what_counts_as_a_path_to_the_source(sandbox):
    folder = sandbox.repo(files=FILES).rename(Path.home() / "my app")
    sandbox.git(folder, "worktree", "add", "--detach", worktree := sandbox.root / "the change")
    (link := sandbox.root / "link").symlink_to(folder)
    paths = FullPaths(Redirect(folder, Repo(worktree)))
    moved = {
        f"npm --prefix '{folder}' test": f"npm --prefix '{worktree}' test",
        r"sh ~/my\ app/tests/* x": f'sh "{worktree}/tests"/* x',
        'go -C "$HOME/my app" test': f'go -C "{worktree}" test',
        f"require('{link}/src/app')": f"require('{worktree}/src/app')",
        f'"lib": "file://{link}/src/",': f'"lib": "file://{worktree}/src/",',
        f"-I{link}/src:{link}": f'-I"{worktree}/src":"{worktree}"',
    }
    kept = [
        *(f"cat {link}/local.env", f"sh {link}/.harness/lint", f"git -C {link} log", f"# cd {link}"),
        *(f"'{folder}-common'", f"/mnt{link}/src", f"'{worktree}/src'", f"https://example.com{link}"),
    ]
    assert {text: paths.redirected(text) for text in moved} == moved
    assert [text for text in kept if paths.are_in(text)] == []
