import json
import os
import shlex
import shutil
import subprocess
import uuid

import pytest

from office.adoption.adopt import adopt
from office.adoption.options import set_option
from office.adoption.request import Prompts, Request
from office.base.errors import OfficeError
from office.config import kept_copy
from office.config.check import read_check
from office.context import open_office
from office.paperclip import agents, projects
from office.session.listing import find_session
from office.tasks.isolation import policy_problem
from office.tasks.state import State
from tests.support.sandbox import OFFICE
from tests.support.tasks import change, shown


def refusal(**request):
    with pytest.raises(OfficeError) as raised:
        adopt(Request(**request))
    return raised.value


def strategy(office):
    return projects.get_project(office.api, office.project_id).execution_workspace_policy["workspaceStrategy"]


def test_running_it_again_changes_and_duplicates_nothing(company, api, sandbox):
    folder = sandbox.repo("my app é", {"Makefile": "test:\n\ttrue\n"}, branch="trunk")
    first = adopt(Request(folder=folder, new=""))
    assert (first.created, first.office.binding.project_name, first.office.base) == (
        True,
        "my app é",
        "trunk",
    )
    assert list(first.files.values()) == ["wrote"] * 3
    assert read_check(folder).endswith("\nmake test\n")
    assert strategy(first.office)["baseRef"] == "refs/heads/trunk"
    assert sandbox.git(folder, "status", "--short") == "?? .harness/"

    (folder / ".harness" / "NOTES.md").write_text("Mine.\n")
    (sandbox.root / "link").symlink_to(folder)
    before = {path: path.read_bytes() for path in first.files}
    for request in (Request(folder=sandbox.root / "link", new="other"), Request(folder=folder)):
        again = adopt(request)
        assert (again.created, again.office.binding) == (False, first.office.binding)
        assert list(again.files.values()) == ["kept"] * 3
    assert {path: path.read_bytes() for path in first.files} == before
    assert len(projects.list_projects(api, company.id)) == len(agents.list_agents(api, company.id)) == 1


def test_a_project_that_exists_keeps_its_own_worktree_commands(company, api, sandbox):
    folder = sandbox.repo()
    own = {"type": "git_worktree", "baseRef": "main", "provisionCommand": "make deps"}
    body = {"name": "Shop", "executionWorkspacePolicy": {"enabled": True, "workspaceStrategy": own}}
    made = api.post(f"/companies/{company.id}/projects", body)
    assert "Did you mean Shop?" in refusal(folder=folder, project="shpo").fix
    assert not (folder / ".harness").exists()

    adoption = adopt(Request(folder=folder, project="shop", session="till"))
    office = adoption.office
    assert (adoption.created, office.project_id, office.config.session) == (False, made["id"], "till")
    assert read_check(folder) is None
    project = projects.get_project(api, made["id"])
    assert (project.folder, policy_problem(office, project)) == (str(folder), None)
    assert strategy(office)["provisionCommand"] == "make deps"

    sandbox.git(folder, "branch", "release")
    set_option(office, "base", "release")
    assert (office.base, strategy(office)["baseRef"]) == ("release", "refs/heads/release")


def test_a_folder_that_cannot_work_is_refused_before_anything_is_created(sandbox):
    plain, empty, repo = sandbox.root / "plain", sandbox.root / "empty", sandbox.repo(files={"sub/a": ""})
    plain.mkdir()
    sandbox.git(sandbox.root, "init", "-q", empty)
    steps = {
        plain: "git init",
        empty: "git commit",
        repo / "sub": f"office {repo} --new",
        plain / "no": "exists",
    }
    for folder, step in steps.items():
        assert step in refusal(folder=folder, new="x").fix
    assert refusal(folder=repo).code == "not-adopted"
    assert refusal(folder=repo, new="a\nb").code == "usage"
    assert list((sandbox.office_home / "data").iterdir()) == []
    assert not list(sandbox.root.rglob(".harness"))


def test_a_clone_of_an_adopted_folder_needs_a_project_of_its_own(office, sandbox):
    sandbox.git(office.folder, "add", ".harness")
    sandbox.git(office.folder, "commit", "-qm", "Share the set-up")
    clone = sandbox.root / "elsewhere" / office.folder.name
    sandbox.git(sandbox.root, "clone", "-q", office.folder, clone)
    assert str(office.folder) in refusal(folder=clone).message

    file = clone / ".harness" / "harness.toml"
    file.write_text(file.read_text().replace(office.project_id, str(uuid.uuid4())))
    assert refusal(folder=clone).code == "no-such-project"

    second = adopt(Request(folder=clone, new=""))
    assert (second.created, list(second.files.values())) == (True, ["kept"] * 3)
    assert second.office.binding.session != office.binding.session
    assert open_office(clone).project_id == second.office.project_id != office.project_id


def test_a_moved_folder_keeps_its_project_and_its_worktrees(office, sandbox):
    task = change(office, "Before the move", {"a.txt": "a\n"})
    assert open_office(task.worktree).folder == office.folder
    moved = shutil.move(office.folder, sandbox.root / "moved")
    again = adopt(Request(folder=moved)).office
    assert (again.project_id, again.binding.session) == (office.project_id, office.binding.session)
    assert projects.get_project(again.api, again.project_id).folder == str(moved)
    assert shown(again, task.key).state is State.READY
    assert sandbox.git(task.worktree, "status", "--short") == ""


def test_ignored_files_are_copied_only_when_the_user_agrees(company, sandbox):
    for yes, copied in ((False, ()), (True, (".env",))):
        folder = sandbox.repo(f"app-{yes}", {".gitignore": ".env\n", "package-lock.json": "{}"})
        (folder / ".env").write_text("A=1\n")
        sandbox.git(folder, "switch", "-qc", "topic")
        adoption = adopt(Request(folder=folder, new=""), Prompts(yes))
        config = adoption.office.config
        assert (config.gate.copy, config.gate.setup, config.base) == (copied, "npm ci", "main")
        assert any("gate.copy .env" in note for note in adoption.notes) is not yes


class Agreeing(Prompts):
    attended = True

    def offer(self, question):
        return True


def test_pull_requests_are_offered_for_a_github_remote(company, sandbox):
    folder = sandbox.repo()
    sandbox.git(folder, "remote", "add", "origin", "git@github.com:example/app.git")
    assert adopt(Request(folder=folder, new=""), Agreeing()).office.config.landing == "pr"


def test_another_tools_file_is_converted_with_a_backup_when_the_user_agrees(company, api, sandbox):
    folder = sandbox.repo()
    made = api.post(f"/companies/{company.id}/projects", {"name": "Shop"})
    theirs = (
        f'[paperclip]\nurl = "http://127.0.0.1:1"\nproject_id = "{made["id"]}"\n[tmux]\nsession = "till"\n'
    )
    (folder / ".harness").mkdir()
    (folder / ".harness" / "harness.toml").write_text(theirs)
    with pytest.raises(OfficeError, match="Convert it"):
        adopt(Request(folder=folder))
    office = adopt(Request(folder=folder), Prompts(yes=True)).office
    assert (office.embedded, office.config.project_id, office.config.session) == (True, made["id"], "till")
    assert (folder / ".harness" / "harness.toml.bak").read_text() == theirs


def test_on_a_branch_from_before_harness_was_committed_the_bases_files_apply(office, sandbox):
    folder = office.folder
    set_option(office, "check", "test -f wanted.txt")
    sandbox.git(folder, "branch", "old")
    sandbox.git(folder, "add", ".harness")
    sandbox.git(folder, "commit", "-qm", "Share the set-up")
    task = change(office, "Not what is wanted", {"other.txt": "other\n"})
    sandbox.git(folder, "switch", "-q", "old")
    assert list(adopt(Request(folder=folder)).files.values()) == ["kept"] * 3
    assert sandbox.json("merge", task.key, cwd=folder, status=1)["error"] == "check-failed"
    with pytest.raises(OfficeError, match="committed on the base"):
        set_option(office, "check", "true")
    assert sandbox.git(folder, "status", "--short") == ""

    sandbox.git(folder, "switch", "-q", "main")
    assert adopt(Request(folder=folder, base="old")).office.base == "old"
    assert strategy(office)["baseRef"] == "refs/heads/old"


def test_a_read_only_folder_is_refused(sandbox):
    folder = sandbox.repo()
    folder.chmod(0o555)
    # Root may write anywhere, except as an ordinary user of a namespace.
    prefix = ["unshare", "--user", "--map-user=1000"] if os.getuid() == 0 else []
    done = subprocess.run([*prefix, *OFFICE, folder, "--new"], capture_output=True, text=True, check=False)
    folder.chmod(0o755)
    assert (done.returncode, "is read-only" in done.stderr) == (1, True), done.stderr


def test_a_lost_harness_toml_keeps_the_base_and_says_what_is_lost(company, sandbox):
    folder = sandbox.repo("with\u3000a wide space")
    sandbox.git(folder, "branch", "release")
    sandbox.adopt(folder, base="release")
    shutil.rmtree(folder / ".harness")
    assert "as last known" in adopt(Request(folder=folder)).notes[0]
    shutil.rmtree(folder / ".harness")
    kept_copy.discard(folder)

    again = adopt(Request(folder=folder))

    assert again.office.base == "release" and "back at their defaults" in again.notes[0]


def test_a_renamed_machine_is_not_taken_for_a_teammates(company, shared_server, sandbox):
    shared_server.offer_as_a_teams()
    (sandbox.office_home / "data" / "server").unlink()  # So that it is somebody else's server.
    office = sandbox.adopt(sandbox.repo())
    project = projects.get_project(office.api, office.project_id)
    projects.set_folder(office.api, project, str(office.folder), "its-old-name")

    assert adopt(Request(folder=office.folder)).office.binding.elsewhere is None


def test_a_path_after_new_adopts_nothing(sandbox):
    here, meant = sandbox.repo("here"), sandbox.repo("meant")
    assert f"office {meant} --new" in sandbox.json("--new", meant, cwd=here, status=2)["fix"]


def test_a_forgotten_folder_can_have_a_new_project(office, sandbox):
    shutil.rmtree(office.folder)
    assert sandbox.json("-C", office.folder, "close", "--forget", status=1)["error"] == "needs-confirmation"
    folder = sandbox.repo()
    assert "office close --forget" in adopt(Request(folder=folder, new="other")).notes[1]
    shutil.rmtree(folder)

    sandbox.run("-C", folder, "close", "--forget", "--yes")

    assert sandbox.json("ls") == []
    other = sandbox.adopt(sandbox.repo(), "other")
    sandbox.run("-C", folder, "close", "--forget", "--yes")
    assert len({office.project_id, other.project_id, sandbox.adopt(folder, "third").project_id}) == 3


def test_open_panes_follow_a_layout_a_new_project_and_a_move(office, sandbox, terminal):
    sandbox.run(office.folder, "--layout", "desk")
    assert set(sandbox.json(office.folder)["panes"].values()) == {"adopted"}
    assert find_session(office.folder).layout == "desk"

    office.api.patch(f"/projects/{office.project_id}", {"archivedAt": "2020-01-01T00:00:00Z"})
    second = sandbox.json(office.folder, "--new", "second")
    assert second["panes"]["board"] == "replaced"
    sandbox.run("-C", office.folder, *second["notes"][0].partition(": office ")[2].split())

    session, moved = find_session(office.folder), office.folder.with_name("moved")
    terminal.attach(session.name).press("M-1")
    terminal.wait_for_pane("shell")
    terminal.type(f"cd ..; mv app moved; cd moved; {shlex.join(OFFICE)} --json >~/said; echo status $?\r")
    terminal.wait_for("status 0")
    assert find_session(moved).id == session.id
    assert json.loads((sandbox.home / "said").read_text())["panes"]["board"] == "replaced"
