import json
import os
import shutil
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from office.base.errors import OfficeError
from office.paperclip import access, signup
from office.paperclip.client import Paperclip
from office.runtime import programs, server
from tests.support.sandbox import OFFICE, ROOT
from tests.support.waiting import wait_for


def company_names():
    return [company.name for company in access.list_companies(Paperclip(*server.ensure_server()))]


def start_command():
    argv = [*OFFICE, "server", "start", "--json"]
    return subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True)


def test_without_a_server_nothing_is_started_or_made(sandbox):
    status = sandbox.json("server", "status")
    assert (status["running"], status["url"], status["pid"]) == (False, None, None)
    assert sandbox.run("server", "stop").stdout == "server: was not running\n"
    assert sandbox.run("server", "logs").stdout == "nothing logged yet\n"
    assert sandbox.json("server", "backup", status=1)["error"] == "no-data"
    assert sandbox.json("server", "restore", "--yes", status=1)["error"] == "no-such-backup"
    assert server.running_server() is None
    assert not (sandbox.office_home / "data/server").exists()


def test_the_server_is_closed_to_whoever_has_no_secret(company, shared_server):
    nobody = Paperclip(shared_server.url)
    assert nobody.send("GET", "/companies", check=False).status_code in (401, 403)
    newcomer = {"name": "New", "email": "new@example.invalid", "password": "a long enough password"}
    refused = nobody.send(
        "POST", "/auth/sign-up/email", newcomer, headers={"Origin": nobody.url}, check=False
    )
    assert "sign up is not enabled" in refused.text

    database = f"postgres://paperclip:paperclip@127.0.0.1:{shared_server.home.state().database_port}/postgres"
    connect = f"require('postgres')('{database}')`select 1`.catch(console.log).finally(process.exit)"
    said = subprocess.check_output([programs.node_path(), "-e", connect], cwd=programs.folder("paperclip"))
    assert b"password authentication failed" in said

    assert shared_server.folder.stat().st_mode & 0o077 == 0
    assert shared_server.home.secrets_file.stat().st_mode & 0o077 == 0
    paperclip = shared_server.process("paperclip")
    assert {link.laddr.ip for link in paperclip.net_connections()} == {"127.0.0.1"}
    assert {link.raddr.ip for link in paperclip.net_connections() if link.raddr} == {"127.0.0.1"}
    assert paperclip.environ()["HOME"].startswith(str(shared_server.folder))
    secrets = shared_server.home.secrets()
    for part in ("paperclip", "postgres"):
        shown = " ".join(shared_server.process(part).cmdline()) + shared_server.home.log(part).read_text()
        assert not any(secret in shown for secret in (secrets.token, secrets.database_password))


def test_token_cookie_and_web_login_all_get_in(company, sandbox, shared_server):
    token = sandbox.run("server", "token").stdout.strip()
    assert access.me(Paperclip(shared_server.url, token)).is_instance_admin

    login = sandbox.json("server", "open")
    page = Paperclip(login["url"])
    assert "<html" in page.http.get(login["url"]).text
    for cookie in (server.session_cookie(), signup.sign_in(login["url"], login["email"], login["password"])):
        assert page.send("GET", "/cli-auth/me", headers={"Cookie": cookie}).json()["isInstanceAdmin"]


def test_finding_a_running_server_imports_nothing_heavy(company):
    code = "import sys, office.runtime.server as s; s.ensure_server(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-P", "-c", code], text=True).split()
    assert {"psutil", "httpx", "filelock", "rattler"}.isdisjoint(loaded)


@pytest.mark.full
def test_a_first_start_is_killed_then_raced_for_and_one_server_outlives_them_all(unstarted_server, sandbox):
    os.environ |= {"DATABASE_URL": "postgres://127.0.0.1:1/none", "PORT": "1", "OPENAI_API_KEY": "dummy"}
    with start_command() as killed:
        wait_for(lambda: server.status().pid, "the first start")
        assert server.status().state == "starting"
        os.killpg(killed.pid, signal.SIGKILL)

    racers = [start_command() for _ in range(3)]
    answers = [json.loads(racer.communicate()[0]) for racer in racers]

    assert answers[0]["running"] and answers[0] == answers[1] == answers[2]
    folder = str(unstarted_server.folder)
    found = [p for p in psutil.process_iter(["cmdline"]) if f"{folder}/port" in (p.info["cmdline"] or ())]
    assert [process.pid for process in found] == [answers[0]["pid"]]
    assert found[0].terminal() is None and os.getsid(found[0].pid) not in [killed.pid, os.getsid(0)]
    assert {"DATABASE_URL", "PORT", "OPENAI_API_KEY"}.isdisjoint(found[0].environ())
    assert company_names() == []
    assert sorted(path.name for path in sandbox.home.iterdir()) == [".gitconfig"]

    processes = [found[0], unstarted_server.process("postgres")]
    assert sandbox.json("server", "stop")["running"] is False
    wait_for(lambda: not any(_lives(process) for process in processes), "both processes to end")


def _lives(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_it_keeps_its_port_when_it_can_and_takes_no_stranger_for_itself(private_server):
    first = server.ensure_server()
    access.create_company(Paperclip(*first), "Kept")
    for part in ("paperclip", "postgres"):
        private_server.process(part).kill()
    wait_for(lambda: server.status().state == "stopped", "the server to be gone")

    # As after a reboot: the recorded pids now belong to someone else.
    with subprocess.Popen(["sleep", "600"]) as stranger:
        try:
            state, pid_file = private_server.home.state(), private_server.home.database / "postmaster.pid"
            state.pid = stranger.pid
            private_server.home.save(state)
            pid_file.write_text("\n".join([str(stranger.pid), *pid_file.read_text().split("\n")[1:]]))
            assert server.running_server() is None
            assert server.ensure_server() == first
            server.stop()
            assert stranger.poll() is None
        finally:
            stranger.kill()

    with (
        socket.create_server(("127.0.0.1", state.port)),
        socket.create_server(("127.0.0.1", state.database_port)),
    ):
        assert server.ensure_server().url != first.url
        assert company_names() == ["Kept"]


def test_a_server_that_cannot_start_says_why(private_server):
    server.stop()
    (private_server.home.database / "global/pg_control").unlink()
    with pytest.raises(OfficeError) as failure:
        server.ensure_server()
    assert failure.value.code == "server-failed"
    assert "pg_control" in failure.value.message


def test_it_starts_in_a_private_home_where_user_namespaces_are_forbidden(unstarted_server, sandbox):
    (sandbox.bin / "unshare").symlink_to(shutil.which("false"))
    assert sandbox.root.stat().st_mode & 0o077 == 0

    access.create_company(Paperclip(*server.ensure_server()), "Kept")
    assert unstarted_server.process("postgres").uids().effective != 0
    server.restore(server.back_up())
    assert company_names() == ["Kept"]

    server.stop()
    (sandbox.bin / "unshare").unlink()
    assert company_names() == ["Kept"]


def test_it_starts_for_an_ordinary_user_with_an_awkward_path(runtime, sandbox):
    # Root becomes user 1000 in a namespace of its own, where it can still read this checkout.
    user = ["unshare", "--user", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
    env = {**os.environ, "OFFICE_HOME": str(sandbox.root / "my öffice's #1 $HOME")}

    def office(verb):
        return json.loads(
            subprocess.check_output([*user, *OFFICE, "server", verb, "--json"], env=env, cwd=ROOT)
        )

    try:
        assert office("start")["running"]
        assert access.list_companies(Paperclip(**office("token"))) == []
    finally:
        assert not office("stop")["running"]
