import json
import os
import signal
import subprocess

import pytest

from office.base import paths
from office.config.settings import settings_path
from office.paperclip import access
from office.repair import server_checks
from office.repair.checks import fix_all
from office.runtime import server
from tests.support.proxy import Proxy
from tests.support.repair import failing, fixed, look, named
from tests.support.sandbox import OFFICE
from tests.support.server import link_runtime
from tests.support.waiting import wait_for


def test_another_server_down_starting_untested_or_refusing_the_token(office, shared_server, sandbox):
    """`office` is there to turn the server's isolation switch on."""

    def saying(**changes):
        return lambda body: json.dumps(json.loads(body) | changes).encode()

    with Proxy(shared_server.url) as proxy:
        os.environ |= {"PAPERCLIP_API_URL": proxy.url, "PAPERCLIP_API_KEY": shared_server.token}
        folder = sandbox.adopt(sandbox.repo("far")).folder

        for how, check, state, words in (
            ("refuse", "server", "fail", "does not answer"),
            (saying(status="starting"), "server", "warn", "still starting"),
            (
                saying(version="2099.1.0"),
                "server version",
                "warn",
                "Paperclip 2099.1.0; office is tested with",
            ),
        ):
            proxy.spoil(how, "/health")
            rows = look(folder)
            assert not named(rows, check, state, words).fixable
            assert rows["project"].waits_for == ("server" if check == "server" else "")
            proxy.mend()

        wrong = sandbox.json("repair", cwd=folder, env={"PAPERCLIP_API_KEY": "pcp_board_wrong"}, status=1)
        assert [row["check"] for row in wrong if row["state"] == "fail"] == ["token"]
        assert failing(look(folder)) == {}


def test_a_missing_program_and_broken_settings(office, sandbox):
    link_runtime(sandbox)
    settings_path().parent.mkdir(parents=True, exist_ok=True)
    settings_path().write_text("theme = \n")

    rows = look(office.folder)
    named(rows, "programs", "fail", "Not installed: Pi 1.10.0.")
    named(rows, "settings", "fail", "line 1")
    settings_path().unlink()
    assert failing(fixed(office.folder, "programs")) == {}


@pytest.mark.full
@pytest.mark.parametrize(("size", "state"), [("1m", "fail"), ("1g", "warn"), ("3g", "ok")])
def test_disk_space(office, size, state):
    small_disk = f'mount -t tmpfs -o size={size} none "$0" && exec "$@"'
    argv = ["unshare", "-rm", "sh", "-c", small_disk, paths.private_dir(office.worktrees_dir), *OFFICE]
    done = subprocess.run([*argv, "repair", "--json"], cwd=office.folder, capture_output=True, check=False)
    [row] = [row for row in json.loads(done.stdout) if row["check"] == "disk space"]
    assert row["state"] == state and ("Only" in row["detail"]) == (state != "ok")


@pytest.mark.full
def test_the_embedded_server_in_every_bad_state(private_server, sandbox, monkeypatch):
    office = sandbox.adopt(sandbox.repo())
    folder = office.folder

    office.api.patch("/instance/settings/experimental", {"enableIsolatedWorkspaces": False})
    named(look(folder), "isolation switch", "fail", "your own checkout")
    fixed(folder, "isolation switch")
    assert access.isolation_switch(office.api)

    secrets = private_server.home.secrets()
    secrets.token = "pcp_board_wrong"
    private_server.home.save(secrets)
    named(look(folder), "token", "fail", "does not accept")
    fixed(folder, "token")

    private_server.process("postgres").kill()
    wait_for(lambda: not private_server.home.alive("postgres"), "Postgres to end")
    assert look(folder)["server"].state == "fail"
    assert failing(fixed(folder, "server")) == {}

    private_server.process("paperclip").suspend()
    with monkeypatch.context() as impatient:
        impatient.setattr(server_checks, "ANSWER_SECONDS", 1)
        row = named(look(folder), "server", "fail", "does not answer")
    row.remedy()
    assert failing(look(folder)) == {}

    server.stop()
    rows = look(folder)
    named(rows, "server", "fail", "is not running")
    assert rows["runs"].detail == "Not checked: server comes first."
    assert server.status().state == "stopped", "looking starts nothing"
    with subprocess.Popen([*OFFICE, "server", "start"]) as starter:
        wait_for(lambda: server.status().state == "starting", "the start")
        starter.send_signal(signal.SIGSTOP)
        named(look(folder), "server", "warn", "still starting")
        starter.kill()
    named(look(folder), "server", "fail", "was interrupted")
    assert failing(fixed(folder, "server")) == {}

    server.stop()
    (folder / ".harness/NOTES.md").unlink()
    assert {row.check for row in fix_all(folder) if row.fixed} == {"server", "NOTES.md"}
