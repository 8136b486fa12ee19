"""A Paperclip that office did not start, with sign-up open, and people who each have a HOME of their own."""

import json
import os
import subprocess
import uuid
from contextlib import closing

from office.base.processes import ProcessId, end_tree, new_tree
from office.paperclip import signup
from office.paperclip.client import Paperclip
from office.runtime import postgres, programs
from office.runtime.home import Secrets, ServerHome
from tests.support.ports import free_port
from tests.support.sandbox import SYSTEM_PROGRAMS
from tests.support.waiting import wait_for


class SeparatePaperclip:
    """Started by `paperclipai run`. Only its Postgres is started as office starts its own."""

    def __init__(self, folder):
        self.folder, self.url = folder, f"http://127.0.0.1:{free_port()}"
        self.home, self._database = folder / "home", ServerHome(folder / "database")
        self._tree, self._process = new_tree(), None

    def start(self):
        secrets, database_port = Secrets(), free_port()
        self._database.data.mkdir(parents=True, mode=0o700)
        self._database.save(secrets)
        postgres.start(self._database, secrets, database_port)
        postgres.wait_ready(self._database)
        instance = self.home / ".paperclip" / "instances" / "default"
        instance.mkdir(parents=True)
        config = {
            "$meta": {"version": 1, "updatedAt": "2030-01-01T00:00:00Z", "source": "configure"},
            "database": {
                "mode": "postgres",
                "connectionString": postgres.connection_url(secrets, database_port),
            },
            "logging": {"mode": "file"},
            "server": {"deploymentMode": "authenticated", "port": int(self.url.rpartition(":")[2])},
            "telemetry": {"enabled": False},
            "updates": {"checkEnabled": False},
        }
        (instance / "config.json").write_text(json.dumps(config))
        # ssh finds its user's settings through the password file, whatever HOME says.
        (self.home / "bin").mkdir()
        (self.home / "bin" / "ssh").write_text('#!/bin/sh\nPATH=${PATH#*:} exec ssh -F /dev/null "$@"\n')
        (self.home / "bin" / "ssh").chmod(0o755)
        environment = {
            **self._tree,
            "HOME": str(self.home),
            "PATH": f"{self.home / 'bin'}:{programs.node_path().parent}:{SYSTEM_PROGRAMS}",
            "LANG": "C.UTF-8",
            "BETTER_AUTH_SECRET": secrets.auth_secret,
            "PAPERCLIP_AGENT_JWT_SECRET": secrets.agent_secret,
            "PAPERCLIP_ANNOUNCEMENTS_ENABLED": "false",
            "PAPERCLIP_OPEN_ON_LISTEN": "false",
        }
        log = self.folder / "paperclip.log"
        with log.open("w") as output:
            argv = [*programs.command("paperclip"), "run"]
            self._process = subprocess.Popen(
                argv, cwd=self.home, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        wait_for(
            lambda: self._process.poll() is not None or signup.health(self.url) == "ok", log.read_text, 400
        )
        assert self._process.poll() is None, log.read_text()
        self.admin = Paperclip(self.url, signup.new_admin_token(self.url, self.sign_up()), timeout=180)
        self.member_cookie = self.sign_up()
        self.member_id = self.as_member("GET", "/cli-auth/me")["userId"]

    def stop(self):
        if self._process:
            end_tree(ProcessId.of(self._process.pid), self._tree)
            self._process.wait()
        postgres.stop(self._database)

    def sign_up(self):
        """The cookie of a new user."""
        body = {"name": "Test", "email": f"{uuid.uuid4().hex}@example.invalid", "password": uuid.uuid4().hex}
        with closing(Paperclip(self.url, timeout=180)) as api:
            reply = api.send("POST", "/auth/sign-up/email", body, headers={"Origin": self.url})
        return "; ".join(cookie.partition(";")[0] for cookie in reply.headers.get_list("Set-Cookie"))

    def as_member(self, method, path, body=None):
        """What the member does in their browser."""
        with closing(Paperclip(self.url, timeout=180)) as api:
            return api.send(
                method, path, body, headers={"Origin": self.url, "Cookie": self.member_cookie}
            ).json()

    def new_company(self):
        """A company to which the member belongs too, without being an admin."""
        company = self.admin.post("/companies", {"name": uuid.uuid4().hex.translate(_LETTERS)})
        companies = [each["id"] for each in self.admin.get("/companies")]
        self.admin.put(f"/admin/users/{self.member_id}/company-access", {"companyIds": companies})
        return company


_LETTERS = str.maketrans("0123456789", "ghijklmnop")


class Teammate:
    """A second user in a sandbox: their own HOME, office folders and tmux server."""

    def __init__(self, sandbox):
        self.sandbox, self.home = sandbox, sandbox.root / "teammate"
        (self.home / "t").mkdir(parents=True)
        (self.home / ".gitconfig").write_text((sandbox.home / ".gitconfig").read_text())
        self.env = {"HOME": str(self.home), "OFFICE_HOME": str(self.home / "office")}
        self.env["TMUX_TMPDIR"] = str(self.home / "t")

    def environment(self):
        return {**os.environ, **self.env}

    def json(self, *args, **options):
        return self.sandbox.json(*args, env=self.env, **options)
