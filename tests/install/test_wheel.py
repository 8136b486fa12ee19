"""office installed from its wheel, with no checkout in reach."""

import json
import os
import shutil
import subprocess
import zipfile

import pytest

from office import __version__
from tests.support.clean import PANES, from_adopted_folder_to_merged_work, pane_pids, row
from tests.support.confined import assert_was_confined
from tests.support.installs import ORDINARY_USER, build_wheel, disk_bytes, install, unpack
from tests.support.model import finish
from tests.support.sandbox import ROOT
from tests.support.sessions import pane_text


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build_wheel(tmp_path_factory.mktemp("wheel"))


def runner(sandbox, *office):
    def run(*args):
        done = subprocess.run([*office, *args], cwd=sandbox.home, input="", capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_the_wheel_holds_every_file_of_the_product_and_nothing_else(wheel):
    places = {"office": "office", "panes": "panes", ".harness-template": "office/harness-template"}
    wanted = {
        f"{place}/{path.relative_to(ROOT / folder)}"
        for folder, place in places.items()
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert held == wanted
    assert {name.rpartition(".")[2] for name in held} >= {"py", "tcss", "mjs", "json", "toml", "md", "sh"}


def test_the_embedded_programs_take_under_a_gigabyte(runtime):
    assert disk_bytes(runtime) < 10**9


# tests/clean has the other harnesses confined as this user.
@pytest.mark.parametrize(
    ("harness_name", "user"),
    [
        pytest.param("pi", ORDINARY_USER, id="pi-ordinary"),
        pytest.param("claude", ORDINARY_USER, id="claude-ordinary", marks=pytest.mark.full),
        pytest.param("codex", ORDINARY_USER, id="codex-ordinary", marks=pytest.mark.full),
        pytest.param("opencode", ORDINARY_USER, id="opencode-ordinary", marks=pytest.mark.full),
        pytest.param("pi", [], id="pi-this-user", marks=pytest.mark.full),
    ],
    indirect=["harness_name"],
)
def test_an_installed_office_passes_the_first_clean_test_confined(
    harness_name, user, wheel, unstarted_server, model, sandbox, terminal
):
    os.environ.pop("PYTHONPATH", None)
    office = install(wheel, sandbox.root / "venv")
    run, folder = runner(sandbox, *user, office), sandbox.repo("test-alpha")
    assert run("--version") == f"office {__version__}\n"
    assert "workspaces in use: 8" in run(folder, "--new", "test-alpha", "--sandbox", "on")
    if user:  # The test's own tmux commands must reach that user's server.
        (sandbox.tmux_dir / "tmux-0").mkdir(mode=0o700, exist_ok=True)
        (sandbox.tmux_dir / "tmux-0/default").symlink_to(sandbox.tmux_dir / "tmux-1000/default")
    terminal.run(*user, office, "attach", "test-alpha", cwd=sandbox.home)
    from_adopted_folder_to_merged_work(terminal, sandbox, model, folder, "test-alpha", run)
    [launcher] = sandbox.office_home.glob("data/projects/*/launcher")
    assert f"exec {office.parent}/python" in launcher.read_text()
    assert_was_confined(lambda *args: json.loads(run("--json", "-C", folder, *args)))
    run("server", "stop")


@pytest.mark.parametrize("moved", [False, pytest.param(True, marks=pytest.mark.full)])
def test_agents_and_the_session_outlive_an_upgrade(moved, wheel, company, model, sandbox, terminal):
    """pip, pipx and uv replace an install where it is. A change of installer moves it."""
    os.environ.pop("PYTHONPATH", None)
    old, folder = sandbox.root / "old", sandbox.repo()
    runner(sandbox, *unpack(wheel, old))(folder, "--new", "app")
    terminal.attach("app").wait_for("no tasks in this project")
    # A pane that is still loading its code cannot outlive the removal of that code.
    loaded = dict.fromkeys(PANES[1:], "● live") | {"repair": "Fine"}
    terminal.wait_until(lambda: all(loaded[name] in pane_text(folder, name) for name in loaded), "all panes")
    before = pane_pids("app")

    place = sandbox.root / "new" if moved else old
    run = runner(sandbox, *unpack(wheel, place))
    [version] = place.glob("lib/*/site-packages/office/__init__.py")
    version.write_text(version.read_text().replace(__version__, "99.0"))
    assert run("--version") == "office 99.0\n"
    if moved:
        run(folder)

    model.script(*finish({"STATUS.md": "All is well.\n"}))
    run("-C", folder, "task", "new", "After the upgrade")
    terminal.wait_for(row("After the upgrade", "ready to merge"))
    assert pane_pids("app") == before

    if moved:
        shutil.rmtree(old)
        run("-C", folder, "rebuild")
    else:
        terminal.press("R")
    terminal.wait_until(
        lambda: len(now := pane_pids("app")) == len(PANES) and now["board"] != before["board"], "new panes"
    )
    terminal.wait_for(row("After the upgrade", "ready to merge"))
    [launcher] = sandbox.office_home.glob("data/projects/*/launcher")
    assert f"exec {place}/bin/python" in launcher.read_text()
