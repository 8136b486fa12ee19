import shutil

import pytest

from office.base.errors import OfficeError
from office.config import kept_copy
from office.config import project as project_config
from office.context import open_office
from office.paperclip import projects
from office.repair.checks import apply_fix
from office.tasks.lookup import get_task
from tests.support.repair import failing, fixed, look, named
from tests.support.tasks import change


def test_a_new_office_fails_nothing_and_checking_spends_nothing(model, office, sandbox):
    rows = sandbox.json("repair", cwd=office.folder)

    assert all({"check", "state", "detail", "fix"} <= row.keys() for row in rows)
    assert {row["check"]: row["state"] for row in rows if row["state"] != "ok"} == {
        "check.sh": "warn",
        "sandbox": "warn",
        "panes": "warn",
        **{row["check"]: "warn" for row in rows if row["check"] == "disk space" and row["state"] == "warn"},
    }
    assert "no check configured" in next(row["detail"] for row in rows if row["check"] == "check.sh")
    assert model.requests == []


def test_outside_an_office_it_says_so(sandbox):
    assert sandbox.json("repair", "--fix", cwd=sandbox.repo(), status=1)["error"] == "not-adopted"


def test_with_no_copy_the_three_files_are_written_anew_and_a_broken_one_is_only_named(office, sandbox):
    folder, config = office.folder, project_config.config_path(office.folder)
    sandbox.git(folder, "switch", "-qc", "side")
    shutil.rmtree(folder / ".harness")
    kept_copy.discard(folder)

    rows = look(folder)
    named(rows, "harness.toml", "fail", "is missing")
    named(rows, "check.sh", "fail", "is missing")
    named(rows, "NOTES.md", "warn", "is missing")
    assert (rows["base branch"].state, rows["base branch"].waits_for) == ("warn", "harness.toml")
    assert failing(fixed(folder, "harness.toml")) == {}
    assert project_config.load(folder).base == "main"

    (folder / ".harness/NOTES.md").unlink()
    (folder / ".harness/check.sh").unlink()
    kept_copy.discard(folder)
    assert fixed(folder, "NOTES.md")["check.sh"].detail.startswith("no check configured")

    good = config.read_text()
    config.write_text(f"bsae = 'x'\n{good}")
    (folder / ".harness/check.sh").write_bytes(b"true\r\n")
    (folder / ".harness/NOTES.md").write_bytes(b"fine\n\xff")
    rows = look(folder)
    assert not named(rows, "harness.toml", "fail", "line 1").fixable
    named(rows, "NOTES.md", "fail", "line 2")
    assert (rows["check.sh"].state, rows["check.sh"].detail) == ("ok", "true")
    with pytest.raises(OfficeError, match="cannot fix this"):
        apply_fix(folder, "harness.toml")
    assert config.read_text() == f"bsae = 'x'\n{good}"


def test_workspace_policy_and_project(office, sandbox):
    project = projects.get_project(office.api, office.project_id)
    projects.set_folder(office.api, project, str(sandbox.home), "elsewhere")
    projects.set_policy(office.api, project.id, {"enabled": False})

    rows = look(office.folder)
    named(rows, "workspace", "fail", str(sandbox.home))
    named(rows, "worktree policy", "fail", "your own checkout")
    fixed(office.folder, "workspace")
    assert failing(fixed(office.folder, "worktree policy")) == {}

    office.api.patch(f"/projects/{project.id}", {"archivedAt": "2020-01-01T00:00:00.000Z"})
    rows = look(office.folder)
    named(rows, "project", "fail", "has no project app")
    assert rows["workspace"].waits_for == "project"
    office.api.patch(f"/projects/{project.id}", {"archivedAt": None})
    assert failing(look(office.folder)) == {}


def test_a_moved_folder_is_followed_with_its_worktrees_and_agents(office, sandbox):
    task = change(office, "Keep me", {"a.txt": "a\n"})
    moved = office.folder.rename(office.folder.with_name("new nämé"))

    named(look(office.folder), "folder", "fail", "is gone")
    named(look(moved), "folder", "fail", f"moved here from {office.folder}")
    assert failing(fixed(moved, "folder")) == {}

    assert get_task(open_office(moved), task.key).has_commits
    assert sandbox.git(task.worktree, "status", "--porcelain") == ""
