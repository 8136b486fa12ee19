"""An empty machine: no programs, no caches, no database. Each side runs once, as an ordinary user."""

import os
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

from benchmarks import usage
from benchmarks.bench import new_sandbox
from benchmarks.figures import FASTER, Goal, Line
from benchmarks.screen import Screen, clock
from office.base.errors import OfficeError
from office.paperclip.client import Paperclip
from office.runtime import programs
from office.runtime.launch import NOTHING_PHONES_HOME
from tests.support.installs import ORDINARY_USER, disk_bytes
from tests.support.ports import free_port
from tests.support.sandbox import OFFICE
from tests.support.server import STARTING_ENVIRONMENT
from tests.support.waiting import wait_for

_LONGEST_SECONDS = 1800


def first_start(_bench):
    node = programs.node_path().parent
    with _empty_machine() as sandbox:
        runtime = sandbox.root / "runtime"
        os.environ["OFFICE_RUNTIME"] = str(runtime)
        with Screen(*ORDINARY_USER, *OFFICE, sandbox.repo(), "--new", "--attach") as screen:
            ours = screen.until("no tasks in this project", _LONGEST_SECONDS) / 1000
        ours_mb = disk_bytes(runtime) / 10**6
    with _empty_machine() as sandbox:
        os.environ["PATH"] = f"{node}:{os.environ['PATH']}"
        theirs = _plain_paperclip(sandbox.home) / 1000
        theirs_mb = disk_bytes(sandbox.home / "node_modules") / 10**6
    beside = "`npm install paperclipai`"
    yield Line("First start until Board", ours, "s", f"{beside} and its first start", theirs, FASTER)
    yield Line("The programs on disk", ours_mb, "MB", beside, theirs_mb, Goal("under 1 GB", 0, 1000))


@contextmanager
def _empty_machine():
    sandbox = new_sandbox()
    with suppress(FileNotFoundError):  # It may name the only registry that can be reached.
        shutil.copy(Path(STARTING_ENVIRONMENT["HOME"], ".npmrc"), sandbox.home)
    with patch.dict(os.environ, sandbox.environment(), clear=True):
        try:
            yield sandbox
        finally:
            sandbox.close()


def _plain_paperclip(home):
    port, started = free_port(), clock()
    package = f"paperclipai@{programs.PINS['paperclip'].version}"
    usage.run(*ORDINARY_USER, "npm", "install", "--prefix", home, "--no-audit", package, cwd=home)
    with (log := home / "paperclip.log").open("w") as output:
        server = subprocess.Popen(
            [
                *ORDINARY_USER,
                home / "node_modules/.bin/paperclipai",
                "onboard",
                "--yes",
                "--no-install-service",
            ],
            env={**os.environ, **NOTHING_PHONES_HOME, "PORT": str(port), "PAPERCLIP_NO_BROWSER": "true"},
            cwd=home,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    api = Paperclip(f"http://127.0.0.1:{port}")

    def healthy():
        if server.poll() is not None:
            raise RuntimeError(f"Paperclip ended: {log.read_text()[-2000:]}")
        with suppress(OfficeError):
            return api.get("/health")["status"] == "ok"

    try:
        wait_for(healthy, "Paperclip's first start", _LONGEST_SECONDS)
        return clock() - started
    finally:
        server.terminate()
        server.wait()
