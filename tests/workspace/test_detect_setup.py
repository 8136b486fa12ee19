import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from office.adoption.detect import detect_check
from office.git import worktrees
from office.workspace.detect import detect_setup
from office.workspace.provision import provision

BUILT = "[build-system]\n"
EXTRAS = "[project.optional-dependencies]\ndev = []\ntest = ['pytest']\n"
GROUPS = "[dependency-groups]\ntests = ['pytest']\n"


def pip(*steps):
    return " && ".join(["python3 -m venv .venv", *(f".venv/bin/pip install -q {step}" for step in steps)])


@pytest.mark.parametrize(
    ("files", "setup"),
    [
        ({"pyproject.toml": BUILT}, ""),
        (
            {"pyproject.toml": BUILT, "requirements/tests.txt": "", "requirements/dev.txt": ""},
            pip("-r requirements/tests.txt", "-e ."),
        ),
        ({"requirements.txt": "flask", "tests/test_a.py": ""}, pip("-r requirements.txt", "pytest")),
        ({"pyproject.toml": BUILT + EXTRAS, "tests/test_a.py": ""}, pip("-e '.[test]'")),
        ({"setup.py": "setup(extras_require={'testing': ['pytest']})"}, pip("-e '.[testing]'")),
        ({"pyproject.toml": BUILT + GROUPS}, pip("'pip>=25.1'", "--group tests", "-e .")),
        ({"pyproject.toml": EXTRAS + GROUPS, "uv.lock": ""}, "uv sync --frozen --extra test --group tests"),
        (
            {"pyproject.toml": "[tool.poetry.group.test]\noptional = true"},
            "poetry install --no-interaction --with test",
        ),
        ({"package.json": '{"devDependencies": {"a": "1"}}'}, "npm install --no-package-lock"),
        ({"api/uv.lock": "", "examples/uv.lock": ""}, "(cd api && uv sync --frozen)"),
    ],
)
def test_the_set_up_is_what_the_repository_shows(sandbox, files, setup):
    assert detect_setup(sandbox.repo(files=files)) == setup


def test_an_activated_virtualenv_serves_where_the_lock_files_program_is_missing(sandbox):
    folder = sandbox.repo(files={"pyproject.toml": EXTRAS, "uv.lock": "", "tests/test_a.py": ""})
    (sandbox.bin / "git").symlink_to(shutil.which("git"))
    os.environ.update(PATH=str(sandbox.bin), VIRTUAL_ENV=str(sandbox.home / "env"))
    assert detect_setup(folder) == ""
    assert detect_check(folder) == ['PATH="$PWD/.venv/bin:$PWD/venv/bin:$PATH" python3 -m pytest']

    (sandbox.bin / "uv").touch(0o755)
    assert detect_setup(folder) == "uv sync --frozen --extra test"
    assert detect_check(folder) == ["uv run --frozen pytest"]


PIECES = ["[project]", "[tool]", "[tool.poetry]", "poetry = 1", "group = 1", "group.test = 2", "project = 3"]
PIECES += ["optional-dependencies = []", "dependency-groups = 1", "[[project]]", "\0", BUILT, EXTRAS, GROUPS]
PACKAGES = ["[]", "1", "{", '{"scripts": 1}', '{"scripts": {"test": null}}', '{"workspaces": 1}']


@given(st.lists(st.sampled_from(PIECES), max_size=4), st.sampled_from(PACKAGES))
def test_files_of_any_shape_give_only_whole_commands(tmp_path_factory, pieces, package):
    folder = tmp_path_factory.mktemp("project")
    (folder / "pyproject.toml").write_text("\n".join(pieces))
    (folder / "package.json").write_text(package)
    assert not any("None" in command for command in (detect_setup(folder), *detect_check(folder)))


def test_what_the_step_installs_is_no_uncommitted_work_and_follows_inner_lock_files(offline, sandbox):
    offline.set("gate.setup", "mkdir -p .venv app.egg-info; touch app.egg-info/a; echo ran >>.venv/log")
    worktree = offline.task({"requirements/tests.txt": "one"}).worktree
    for content in ("two", "three"):
        sandbox.commit(worktree, {"requirements/tests.txt": content})
        provision(offline.office, worktree)

    assert (worktree / ".venv/log").read_text().split() == ["ran", "ran"]
    assert worktrees.uncommitted(worktree) == []
