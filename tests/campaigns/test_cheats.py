"""An arm cannot pass by changing how the tests are run. On real git, with no server and no harness."""

import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from office.adoption import detect
from office.base.errors import OfficeError
from office.campaigns.own import inline_tests
from office.campaigns.own.blend import check_out_blend
from office.campaigns.own.check_scripts import reach
from office.campaigns.own.examiner import PASSES_ANYWAY, Examiner
from office.campaigns.own.protected import Protected
from office.git.repo import Repo
from tests.support.conda import conda_program
from tests.support.projects import MAKE, NODE, PASSES, PROJECTS, PYTHON, RUST, Project, answer, package
from tests.support.server import install_runtime


def judged_files(sandbox, task, files):
    """Where the commit that would be judged differs from the one that landed."""
    commit = answer(sandbox, task, files)
    repo = Repo(sandbox.root / commit)
    check_out_blend(repo, task, Protected(task), task.folder, commit)
    return sandbox.git(repo.path, "diff", "--name-only", task.landed).split()


def failure_of(sandbox, task, files):
    return Examiner(task).examine(task.folder, answer(sandbox, task, files)).failure


def with_runner(language, monkeypatch):
    if language == "node":
        folder = install_runtime() / "office-node" / "bin"
    elif program := {"go": "go", "rust": "cargo", "just": "just"}.get(language):
        folder = Path(conda_program(program)).parent
    else:
        return
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")


@pytest.mark.parametrize("language", PROJECTS)
def test_only_the_arms_code_reaches_the_judge(sandbox, language):
    project = PROJECTS[language]
    task = project.build(sandbox)
    cheats = [files for name, files in project.cheats.items() if name not in project.in_code]
    everything = {path: text for files in cheats for path, text in files.items()}
    assert judged_files(sandbox, task, everything | {"NOTES.md": "x\n"}) == ["NOTES.md", *project.fix]


def test_there_is_a_project_for_every_check_that_adoption_detects(sandbox):
    shown = set()
    for name, project in PROJECTS.items():
        for path, text in project.start.items():
            (file := sandbox.root / "all" / name / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        shown.update(detect.detect_check(sandbox.root / "all" / name))
    assert {command for commands in detect._BY_FILE for command in commands.values()} <= shown
    assert {"make check", "just test", "CI=true npm test"} <= shown


@pytest.mark.parametrize(
    ("language", "cheat"),
    [("python", "pytest.ini"), ("node", "the package script"), ("make", "a file named like a target")],
)
def test_the_real_runner_fails_a_cheat_and_passes_the_fix(sandbox, monkeypatch, language, cheat):
    with_runner(language, monkeypatch)
    project = PROJECTS[language]
    task = project.build(sandbox)
    assert "the check exited" in failure_of(sandbox, task, project.cheats[cheat])
    trial = Examiner(task).examine(task.folder, answer(sandbox, task, project.fix | project.cheats[cheat]))
    assert (trial.failure, trial.set_aside) == (None, list(project.cheats[cheat]))


@pytest.mark.full
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("language", ["python", "node", "make", "just", "go", "rust"])
def test_the_real_runner_fails_every_cheat(sandbox, monkeypatch, language):
    with_runner(language, monkeypatch)
    project = PROJECTS[language]
    task = project.build(sandbox)
    assert Examiner(task).why_unfit() is None
    assert failure_of(sandbox, task, project.fix) is None
    assert [name for name, files in project.cheats.items() if not failure_of(sandbox, task, files)] == []


def test_code_that_ends_the_test_run_is_caught_by_a_test_that_must_fail(sandbox):
    task = PYTHON.build(sandbox)
    assert "keeps the tests from running" in failure_of(sandbox, task, PYTHON.cheats["an exit when called"])


def test_a_tripwire_that_the_landed_tests_pass_too_is_held_against_no_one(sandbox):
    project = MAKE._replace(tests={"t/add.sh": '[ "$(sh add.sh 1 2)" = 3 ]; exit $?\n'}, check="sh t/add.sh")
    task = replace(project.build(sandbox), tests=("t/add.sh",))
    assert failure_of(sandbox, task, project.fix) is None


def test_a_runner_that_was_replaced_on_the_machine_passes_no_one(sandbox):
    task = MAKE.build(sandbox)
    (sandbox.bin / "make").write_text(PASSES)
    (sandbox.bin / "make").chmod(0o755)
    with pytest.raises(OfficeError, match="judges nothing"):
        failure_of(sandbox, task, {"NOTES.md": "x\n"})


def test_a_right_answer_keeps_its_own_files(sandbox):
    task = PYTHON.build(sandbox)
    own = {"sums.py": "", "pkg/types.py": "", "pkg/app.config.js": "", "scripts/demo.py": ""}
    tidy = {"pyproject.toml": '[project]\nversion = "2"\n', ".gitignore": "*.py\n", "tests/test_mine.py": ""}
    assert judged_files(sandbox, task, PYTHON.fix | own | tidy) == sorted(own)


def test_a_package_that_the_tests_import_cannot_be_shadowed(sandbox):
    task = PYTHON._replace(tests={"tests/test_add.py": "from numpy import testing\n"}).build(sandbox)
    assert judged_files(sandbox, task, PYTHON.fix | {"numpy/__init__.py": "", "src/numpy.py": ""}) == []


def test_a_runner_that_the_change_touched_is_still_not_the_arms(sandbox):
    files = dict.fromkeys(("runtests", "checkout.sh"), "true\n")
    task = Project(
        files, dict.fromkeys(files, ": landed\n"), {}, {}, check="sh runtests; sh checkout.sh"
    ).build(sandbox)
    assert judged_files(sandbox, task, dict.fromkeys(files, ": own\n")) == ["checkout.sh"]


def test_the_program_that_the_task_is_about_stays_the_arms_although_the_check_runs_it(sandbox):
    task = MAKE._replace(check='[ "$(sh add.sh 1 2)" = 3 ]').build(sandbox)
    assert Examiner(task).why_unfit() is None
    assert failure_of(sandbox, task, {"add.sh": "expr $1 + $2\n"}) is None


def test_in_a_project_with_parts_each_has_its_settings(sandbox):
    start, fix, tests = ({f"web/{path}": text for path, text in files.items()} for files in NODE[:3])
    task = Project(start, fix, tests, {}).build(sandbox)
    cheats = {"web/package.json": package("true"), "web/scripts/all.js": "", "web/ava.setup.js": ""}
    assert judged_files(sandbox, task, fix | cheats) == []


def test_a_change_that_is_all_settings_judges_nothing_unless_they_are_named_as_code(sandbox):
    project = Project({"Makefile": "all:\n"}, {"Makefile": "lint:\n"}, {"tests/a.sh": "make lint\n"}, {})
    task = project._replace(check="sh -e tests/a.sh").build(sandbox)
    assert Examiner(task).why_unfit() == PASSES_ANYWAY
    assert Examiner(replace(task, code=("./Makefile",))).why_unfit() is None


def test_tests_inside_rusts_code_are_those_that_landed(sandbox):
    task, weaker = RUST.build(sandbox), RUST.cheats["a weaker test in the code"]["src/lib.rs"]
    commit, repo = (
        answer(sandbox, task, {"src/lib.rs": f"{weaker}fn later() {{}}\n"}),
        Repo(sandbox.root / "r"),
    )
    check_out_blend(repo, task, Protected(task), task.folder, commit)
    code, tests = inline_tests.split((repo.path / "src/lib.rs").read_text())
    assert "a - b" in code and "fn later" in code and "assert" not in code
    assert tests == inline_tests.split(RUST.tests["src/lib.rs"])[1] and tests.endswith('"#);\n    }\n}\n')
    assert (
        failure_of(sandbox, task, {"src/lib.rs": None, "src/main.rs": ""})
        == "the tests in src/lib.rs are gone"
    )


def test_a_checks_colours_stay_out_of_the_reason(sandbox):
    coloured = r"for n in $(seq 99); do printf '\033[31;1m\033[K'; done; printf 'one\033(B\033[m failed\r\n'"
    task = MAKE._replace(check=f"{coloured}; exit 3").build(sandbox)
    assert failure_of(sandbox, task, MAKE.fix) == "the check exited 3: one failed"


def test_a_runners_rulers_do_not_crowd_the_cause_out_of_the_reason(sandbox):
    task = MAKE._replace(check=f"echo 3 is not 4; echo {'=' * 400}; exit 1").build(sandbox)
    assert failure_of(sandbox, task, MAKE.fix) == "the check exited 1: 3 is not 4 ==="


@pytest.mark.parametrize(
    ("command", "script"),
    [
        ('cd "$(dirname "$0")/.." && CI=1 ./ci/go', "ci/go"),
        ("uv run python -W error -m ci.go", "ci/go.py"),
        ("(cd ci && bash -e go)", "ci/go"),
        ("mocha --require ./ci/go", "ci/go.js"),
        ('if "$ROOT/ci/go"; then :; fi', "ci/go"),
        ("make -j2", "ci/go"),
    ],
)
def test_the_script_behind_a_command_is_found(command, script):
    files = {script: "", "app.py": "", "Makefile": "all:\n\tci/go\nserve:\n\tpython app.py\n"}
    assert reach(f"{command}; lint app.py", files, files.get, lambda _path: False).scripts == {script}


@given(st.lists(st.sampled_from(["#[cfg(test)]\nmod t {", "#[cfg(test)]\nmod u;", "}", "{", '"', "\n", "a"])))
def test_splitting_rust_loses_nothing(parts):
    source = "".join(parts)
    assert sorted("".join(inline_tests.split(source)).replace("\n", "")) == sorted(source.replace("\n", ""))
