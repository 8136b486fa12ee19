"""Two users and two clones, on a Paperclip that was started separately."""

import json
import os
import queue
import re
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import psutil
import pytest

from office.context import open_office
from office.paperclip import access
from office.runtime import programs
from office.status.feed import StatusFeed
from office.status.watcher import Watcher
from office.tasks.filing import Draft, file_task
from tests.support.model import MODEL, commit, finish, say, shell
from tests.support.sandbox import OFFICE
from tests.support.sshd import running_sshd
from tests.support.team import SeparatePaperclip, Teammate
from tests.support.terminal import tmux
from tests.support.waiting import DEADLINE, wait_for

pytestmark = pytest.mark.xdist_group("separate-paperclip")

CLOSE = (
    'curl -sSf -X PATCH "$PAPERCLIP_API_URL/api/issues/$PAPERCLIP_TASK_ID" -d \'{"status":"done"}\' '
    '-H "Authorization: Bearer $PAPERCLIP_API_KEY" -H "Content-Type: application/json" '
    '-H "X-Paperclip-Run-Id: $PAPERCLIP_RUN_ID"'
)


@pytest.fixture(scope="module")
def paperclip(runtime):
    server = SeparatePaperclip(Path(tempfile.mkdtemp(prefix="of-team-")).resolve())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OFFICE_RUNTIME", str(runtime))
        try:
            server.start()
            yield server
        finally:
            server.stop()
            shutil.rmtree(server.folder, ignore_errors=True)


def save_cli_login(home, url, token):
    (home / ".paperclip").mkdir()
    context = {"version": 2, "currentProfile": "work", "profiles": {"work": {"apiBase": url}}}
    (home / ".paperclip" / "context.json").write_text(json.dumps(context))
    auth = {"version": 1, "credentials": {url: {"apiBase": url, "token": token}}}
    (home / ".paperclip" / "auth.json").write_text(json.dumps(auth))


def log_in(paperclip, teammate):
    """`office login`, approved as the member would in a browser."""
    argv = [*OFFICE, "login", paperclip.url, "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(argv, env=teammate.environment(), **pipes) as login:
        login.stderr.readline()
        challenge, secret = re.search(r"([-0-9a-f]{36})\?token=(\S+)", login.stderr.readline()).groups()
        paperclip.as_member("POST", f"/cli-auth/challenges/{challenge}/approve", {"token": secret})
        return json.loads(login.stdout.read())


def test_an_existing_server_is_offered_and_its_past_and_agents_are_kept(paperclip, sandbox):
    admin, folder = paperclip.admin, sandbox.repo()
    save_cli_login(sandbox.home, paperclip.url, admin.token)
    companies = [paperclip.new_company(), paperclip.new_company()]
    body = {"name": "Shop", "workspace": {"sourceType": "local_path", "cwd": str(folder), "isPrimary": True}}
    project, _ = (admin.post(f"/companies/{company['id']}/projects", body) for company in companies)
    route = f"/companies/{companies[0]['id']}"
    config = {"command": "echo", "args": ["did the work"], "cwd": str(sandbox.root)}
    admin.post(f"{route}/agents", {"name": "Veteran", "adapterType": "process", "adapterConfig": config})
    old = admin.post(f"{route}/issues", {"title": "Long done", "projectId": project["id"], "status": "done"})
    unmerged = admin.post(f"{route}/issues", {"title": "Left", "projectId": project["id"], "status": "done"})
    sandbox.git(folder, "switch", "-qc", f"office/{unmerged['identifier']}")
    sandbox.commit(folder, {"left.txt": "left\n"})
    sandbox.git(folder, "switch", "-q", "main")
    admin.patch("/instance/settings/experimental", {"enableIsolatedWorkspaces": False})

    def refusal(*flags):
        refused = sandbox.json(folder, "--project", "Shop", *flags, status=1)
        assert not (folder / ".harness").exists()
        return refused

    assert paperclip.url in refusal()["message"]
    assert all(company["name"] in refusal("--url", paperclip.url)["message"] for company in companies)
    flags = ("--company", companies[0]["name"])
    assert "whole server" in refusal("--url", paperclip.url, *flags)["message"]
    assert not access.isolation_switch(admin)

    adopted = sandbox.json(folder, "--project", "Shop", *flags, "--yes")
    assert (adopted["url"], adopted["project"]["id"]) == (paperclip.url, project["id"])
    assert access.isolation_switch(admin)
    assert not (sandbox.office_home / "data" / "server").exists()
    assert paperclip.url.rpartition(":")[2] not in (folder / ".harness" / "harness.toml").read_text()
    ask = partial(sandbox.json, cwd=folder)
    ask("close", "--yes")
    states = {task["id"]: task["state"] for task in ask("task", "list")}
    assert states == {old["id"]: "closed", unmerged["id"]: "ready to merge"}

    assert re.search(r"Veteran.*unmanaged", sandbox.run("agent", "list", cwd=folder).stdout)
    key = ask("task", "new", "For the veteran", "--assign", "veteran")["key"]
    wait_for(
        lambda: "did the work" in sandbox.run("task", "log", key, cwd=folder, status=None).stdout, every=1
    )
    ask("task", "cancel", key, "--yes")


def test_a_member_joins_from_a_clone_and_both_see_tasks_reviews_and_receipts(paperclip, model, sandbox):
    token, home = paperclip.admin.token, sandbox.repo("shop", {"Makefile": "test:\n\tenv\n"})
    given = {"PAPERCLIP_API_URL": paperclip.url, "PAPERCLIP_API_KEY": token}
    sandbox.run(home, "--new", "--company", paperclip.new_company()["id"], "--yes", env=given)
    shown = tmux("show-environment", "-g") + tmux("show-environment", "-t", "=shop:")
    ours = [
        each
        for each in psutil.process_iter(["cmdline", "environ"])
        if sandbox.mark.keys() & (each.info["environ"] or {})
    ]
    assert len(ours) > 8
    assert token not in shown + str([each.info for each in ours])
    host = partial(sandbox.json, cwd=home)
    host("close", "--yes")
    sandbox.git(home, "add", ".harness")
    sandbox.git(home, "commit", "-qm", "Share the set-up")

    teammate = Teammate(sandbox)
    clone = teammate.home / "shop"
    sandbox.git(sandbox.root, "clone", "-q", home, clone)
    guest = partial(teammate.json, cwd=clone)
    assert guest(status=1)["error"] == "no-such-project"
    assert log_in(paperclip, teammate) == {
        "url": paperclip.url,
        "user_id": paperclip.member_id,
        "admin": False,
    }
    assert (teammate.home / "office" / "data" / "tokens.json").stat().st_mode & 0o777 == 0o600
    joined = guest()
    assert joined["project"]["id"] == open_office(home).project_id
    assert f"Its agents work in {home}" in joined["notes"][0]
    assert [row for row in guest("repair") if row["state"] == "fail"] == []
    guest("close", "--yes")

    model.script(*finish({"first.txt": "first\n"}), when="First")
    model.script(shell("cp first.txt second.txt"), *finish({"more.txt": "more\n"}), when="Second")
    first = guest("task", "new", "First", "--verify", "test -f first.txt")["key"]
    second = guest("task", "new", "Second", "--blocker", first)["key"]
    assert guest("task", "wait", first)["state"] == "elsewhere"
    assert guest("merge", first, "--yes", status=1)["error"] == "elsewhere"
    assert host("review", first)["verdict"] == "clean"
    assert guest("task", "show", first)["review"]["verdict"] == "clean"

    assert host("merge", first, "--yes", status=1)["error"] == "unconfirmed"
    assert host("task", "confirm", first, "--yes")["verify"] == "test -f first.txt"
    landed = host("merge", first, "--yes", env=given)["commit"]
    seen = guest("task", "show", first)
    assert (seen["state"], seen["merged"], seen["receipt"]["commit"]) == ("merged elsewhere", True, landed)
    assert (seen["receipt"]["check"]["result"], seen["receipt"]["check"]["log"]) == ("passed", "")
    assert "OFFICE_PORT=" in host("merge", first, "--receipt")["check"]["log"]
    sandbox.git(clone, "pull", "-q", "--ff-only")
    assert {task["key"]: task["state"] for task in guest("task", "list")}[first] == "merged"
    assert (Path(host("task", "wait", second)["worktree"]) / "second.txt").read_text() == "first\n"

    own = guest("task", "new", "By the member", "--assign", "me")
    sandbox.commit(own["worktree"], {"own.txt": "own\n"})
    assert (host("task", "show", own["key"])["state"], host("task", "show", own["key"])["assignee"]) == (
        "elsewhere",
        "a teammate",
    )
    theirs = guest("merge", own["key"], "--yes")["commit"]
    assert host("task", "show", own["key"])["receipt"]["commit"] == theirs

    guest("undo", first, "--yes")
    assert host("task", "show", first)["merged"]
    sandbox.git(home, "pull", "-q", "--ff-only", clone, "main")
    assert not host("task", "show", first)["merged"]

    holders = [
        path for path in sandbox.root.rglob("*") if path.is_file() and token.encode() in path.read_bytes()
    ]
    assert holders == [sandbox.office_home / "data" / "tokens.json"]


def test_panes_poll_where_the_websocket_refuses_the_token(paperclip, sandbox):
    office = adopted(paperclip, sandbox)
    snapshots = queue.SimpleQueue()
    watcher = Watcher(office, StatusFeed(office), snapshots.put, snapshots.put, poll_seconds=0.5)
    watcher.start()
    try:
        assert snapshots.get(timeout=DEADLINE).tasks == []
        body = {"title": "From the web page", "projectId": office.project_id}
        paperclip.as_member("POST", f"/companies/{office.company_id}/issues", body)
        assert wait_for(lambda: snapshots.get(timeout=DEADLINE).tasks)[0].title == body["title"]
        assert not watcher.live
    finally:
        watcher.stop()


def test_a_task_done_over_ssh_is_merged_here(paperclip, model, sandbox):
    office, admin, remote = adopted(paperclip, sandbox), paperclip.admin, sandbox.root / "remote"
    admin.patch("/instance/settings/experimental", {"enableEnvironments": True})
    with running_sshd(remote) as ssh:
        model.set_up_pi(remote / "home")
        shutil.copy(sandbox.home / ".gitconfig", remote / "home")
        (remote / "home/.config/git").mkdir(parents=True)
        (remote / "home/.config/git/ignore").write_text(".paperclip-runtime/\n")
        route = f"/companies/{office.company_id}"
        there = admin.post(f"{route}/environments", {"name": "Far", "driver": "ssh", "config": ssh})
        config = {"command": str(programs.pi_starter()[0]), "model": MODEL}
        body = {"name": "Remote", "adapterType": "pi_local", "adapterConfig": config}
        admin.post(f"{route}/agents", {**body, "defaultEnvironmentId": there["id"]})
        where = shell('echo "$SSH_CONNECTION" >where.txt')
        model.script(where, commit({"far.txt": "far\n"}), shell(CLOSE), say("Finished."), when="From afar")
        key = file_task(office, Draft(title="From afar", assign="Remote")).key
        task = sandbox.json("task", "wait", key, "--timeout", DEADLINE * 2, cwd=office.folder)
    assert task["state"] == "ready to merge", task["reason"]
    assert "Finished." in sandbox.run("task", "log", key, cwd=office.folder).stdout
    sandbox.run("merge", key, "--yes", cwd=office.folder)
    assert (office.folder / "where.txt").read_text().split()[-1] == str(ssh["port"])


def adopted(paperclip, sandbox):
    access.turn_isolation_on(paperclip.admin)
    os.environ["PAPERCLIP_API_KEY"] = paperclip.admin.token
    return sandbox.adopt(sandbox.repo(), url=paperclip.url, company=paperclip.new_company()["id"])
