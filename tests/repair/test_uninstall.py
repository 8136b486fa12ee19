import pytest

from office.runtime import programs
from office.runtime.missing import ensure_programs
from office.session.listing import find_session
from tests.support.server import link_runtime
from tests.support.tasks import change


@pytest.fixture
def own_runtime(runtime, sandbox):
    own = link_runtime(sandbox)
    ensure_programs("pi")
    return own


def test_only_what_office_installed_goes_and_only_after_a_yes(own_runtime, sandbox):
    (own_runtime / "downloads").mkdir()
    (own_runtime / "downloads/.installed").write_text("mine")

    refusal = sandbox.json("uninstall", status=1)
    assert refusal["error"] == "needs-confirmation" and str(programs.folder("pi")) in refusal["message"]
    assert programs.installed("pi")

    sandbox.run("uninstall", "--yes")
    assert [str(path.relative_to(own_runtime)) for path in own_runtime.rglob("*")] == [
        "downloads",
        "downloads/.installed",
    ]
    assert sandbox.run("uninstall").stdout == "nothing is installed\n"


def test_a_whole_office_goes_and_its_unmerged_work_is_named(own_runtime, unstarted_server, sandbox, terminal):
    folder = sandbox.repo()
    sandbox.run(folder, "--new")
    task = change(sandbox.adopt(folder), "Unmerged", {"a.txt": "a\n"})
    (task.worktree / "draft.txt").write_text("only here")
    paperclip = unstarted_server.process("paperclip")

    asked = sandbox.json("uninstall", status=1)["message"]
    assert "uncommitted files: draft.txt" in asked and f"{task.branch} in {folder}" in asked
    sandbox.run("uninstall", "--yes")

    assert not paperclip.is_running() or paperclip.status() == "zombie"
    assert find_session(folder) is None
    assert list(sandbox.office_home.iterdir()) == [] and not own_runtime.exists()
    assert sandbox.git(folder, "rev-parse", task.branch) == task.tip
    assert len(sandbox.git(folder, "worktree", "list").splitlines()) == 1
    assert (folder / ".harness/harness.toml").exists()
