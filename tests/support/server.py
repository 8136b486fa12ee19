"""Real embedded servers for tests: one that all share, and private ones to break."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from office.base.environment import NETWORK_VARIABLES, picked
from office.base.processes import ProcessId
from office.paperclip.access import isolation_switch, turn_isolation_on
from office.paperclip.client import Paperclip
from office.runtime import launch, postgres
from office.runtime.home import ServerHome
from tests.support.sandbox import ROOT, SYSTEM_PROGRAMS

RUNTIME = ROOT / ".cache" / "runtime"
RUN_FOLDER = "OFFICE_TEST_RUN_FOLDER"
# Read before any sandbox replaces the environment: an install needs the user's registry settings.
STARTING_ENVIRONMENT = dict(os.environ)


@dataclass(frozen=True)
class Server:
    folder: Path

    @property
    def home(self):
        return ServerHome(self.folder)

    @property
    def fences(self):
        """Where its git looks for them. Every office that uses it must put them there."""
        return self.folder / "fences"

    @property
    def url(self):
        return self.home.state().url

    @property
    def token(self):
        return self.home.secrets().token

    def offer_as_a_teams(self):
        """By the environment, and set up as its admin would have it, whichever test comes first."""
        with closing(Paperclip(self.url, self.token, timeout=180)) as api:
            if not isolation_switch(api):  # Setting it fails while another test deletes a company.
                turn_isolation_on(api)
        os.environ.update(PAPERCLIP_API_URL=self.url, PAPERCLIP_API_KEY=self.token)

    def process(self, part):
        """The main process of "paperclip" or "postgres", as psutil has it."""
        state = self.home.state()
        if part == "postgres":
            return postgres.main_process(self.home)
        return ProcessId(state.pid, state.started).process() if state.pid else None

    def stop(self):
        if self.folder.exists():
            launch.bring_down(self.home)


def _python(code, env):
    done = subprocess.run(
        [sys.executable, "-P", "-c", code], env=env, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr


@cache
def install_runtime():
    """The project's own install of the pinned programs."""
    code = "from office.runtime.missing import *; ensure_programs('paperclip', 'pi', 'ocr', 'tmux')"
    _python(code, {**STARTING_ENVIRONMENT, "OFFICE_RUNTIME": str(RUNTIME)})
    return RUNTIME


def link_runtime(sandbox):
    """Give the sandbox a runtime folder that it may damage: links to the programs, without Pi's starter."""
    own = sandbox.root / "runtime"
    own.mkdir()
    for mark in install_runtime().glob("*/.installed"):
        (own / mark.parent.name).symlink_to(mark.parent)
    os.environ["OFFICE_RUNTIME"] = str(own)
    return own


def start_server(folder):
    """Start the embedded server that lives in `folder`, outside any sandbox."""
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.TemporaryDirectory() as home:
        Path(home, "data").mkdir()
        Path(home, "data/server").symlink_to(folder)
        Server(folder).fences.mkdir(exist_ok=True)
        Path(home, "data/fences").symlink_to(Server(folder).fences)
        _python(
            "from office.runtime.server import ensure_server; ensure_server()",
            {
                **picked(NETWORK_VARIABLES, STARTING_ENVIRONMENT),
                "PATH": SYSTEM_PROGRAMS,
                "LANG": "C.UTF-8",
                "HOME": home,
                "OFFICE_HOME": home,
                "OFFICE_RUNTIME": str(install_runtime()),
            },
        )
    return Server(folder.resolve())


def pytest_configure(config):
    """The first process of a run names the run's folder; its workers inherit the name."""
    if not hasattr(config, "workerinput"):
        folder = Path(tempfile.mkdtemp(prefix="of-run-")).resolve()
        os.environ[RUN_FOLDER] = str(folder)
        config.add_cleanup(lambda: (Server(folder / "server").stop(), shutil.rmtree(folder)))


@pytest.fixture(scope="session")
def runtime():
    return install_runtime()


@pytest.fixture(scope="session")
def shared_server(runtime):
    kept = os.environ.get("OFFICE_TEST_SERVER")
    return start_server(Path(kept) if kept else Path(os.environ[RUN_FOLDER], "server"))


@pytest.fixture
def unstarted_server(runtime, sandbox):
    """This sandbox's own embedded server, which nothing has started yet. It is stopped after the test."""
    server = Server(sandbox.office_home / "data" / "server")
    yield server
    server.stop()


@pytest.fixture
def private_server(unstarted_server):
    """This sandbox's own embedded server, running. Not for use beside `company` or `office`."""
    return start_server(unstarted_server.folder)
