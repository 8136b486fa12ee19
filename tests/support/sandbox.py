"""A machine of its own for each test: HOME, office's folders, a tmux socket and a clean environment."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from office.base.daemons import is_held
from office.base.environment import NETWORK_VARIABLES, picked
from office.base.processes import ProcessId, end_tree

ROOT = Path(__file__).resolve().parents[2]
OFFICE = [sys.executable, "-P", "-m", "office"]
# Kept: what pytest itself reads, and PYTHONPATH, by which a mutation run puts its copy of the source first.
KEPT = ("PYTEST_", "OFFICE_TEST_", "PYTHONPATH")
SYSTEM_PROGRAMS = "/usr/local/bin:/usr/bin:/bin"
HARNESSES = ("pi", "ocr", "claude", "paperclipai", "gh")


class Sandbox:
    def __init__(self, root):
        self.root = root
        self.home = root / "home"
        self.office_home = root / "office"
        self.bin = root / "bin"  # First on PATH.
        self.tmux_dir = root / "t"
        self.mark = {f"OFFICE_SANDBOX_{uuid.uuid4().hex}": "1"}
        self.at_close = []
        for folder in (self.home, self.bin, self.tmux_dir, self.office_home / "data"):
            folder.mkdir(parents=True)
        (self.home / ".gitconfig").write_text("[user]\n\tname = Test\n\temail = test@example.invalid\n")

    def environment(self):
        return {
            **picked(NETWORK_VARIABLES),
            **{name: value for name, value in os.environ.items() if name.startswith(KEPT)},
            **self.mark,
            "HOME": str(self.home),
            "OFFICE_HOME": str(self.office_home),
            "OFFICE_RUNTIME": str(ROOT / ".cache" / "runtime"),
            "TMUX_TMPDIR": str(self.tmux_dir),
            "PATH": f"{self.bin}:{_path_without_harnesses()}",
            "GIT_CONFIG_NOSYSTEM": "1",
            "SHELL": "/bin/sh",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
        }

    def run(self, *args, cwd=None, stdin="", env=None, status=0):
        """Run `office ARGS` with no terminal. `status` is the exit status to expect, or None for any."""
        done = subprocess.run(
            [*OFFICE, *map(str, args)],
            cwd=cwd or self.root,
            input=stdin,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            check=False,
        )
        crash = self.office_home / "state" / "last-crash.txt"
        assert not crash.exists(), crash.read_text()
        assert "Traceback (most recent" not in done.stderr, done.stderr
        assert status in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def json(self, *args, **options):
        return json.loads(self.run("--json", *args, **options).stdout)

    def git(self, cwd, *args):
        done = subprocess.run(["git", *map(str, args)], cwd=cwd, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout.rstrip("\n")

    def commit(self, cwd, files, message="Change files"):
        """Write and commit `files`: path to text, bytes, or None to delete. Returns the commit."""
        for name, content in files.items():
            path = Path(cwd, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content.encode() if isinstance(content, str) else content)
        self.git(cwd, "--literal-pathspecs", "add", "--force", "--", *files)
        self.git(cwd, "commit", "-qm", message)
        return self.git(cwd, "rev-parse", "HEAD")

    def repo(self, name="app", files=None, branch="main"):
        folder = self.root / "code" / name
        folder.mkdir(parents=True)
        self.git(folder, "init", "-qb", branch)
        self.commit(folder, files or {"README.md": "# app\n"}, "Start")
        return folder

    def adopt(self, folder, name=None, **choices):
        """Adopt in this process, without tmux. Needs the `company` fixture."""
        from office.adoption.adopt import adopt
        from office.adoption.request import Request

        return adopt(Request(folder=folder, new=name or folder.name, **choices)).office

    def close(self):
        from tests.support.server import Server
        from tests.support.terminal import stop_tmux

        if any(self.tmux_dir.glob("tmux-*/default")):
            stop_tmux()
        self._stop_keepers()
        if (server := self.office_home / "data" / "server").is_dir() and not server.is_symlink():
            Server(server).stop()
        end_tree(None, self.mark, grace=1)
        self._stop_keepers()
        for stop in self.at_close:
            stop()
        shutil.rmtree(self.root, ignore_errors=True)

    def _stop_keepers(self):
        """One that a run started does not carry the sandbox's mark."""
        for path in self.root.glob("**/state/offices/*/keeper/identity.json"):
            pid = json.loads(path.read_text())["pid"]
            with suppress(psutil.Error):
                if is_held(path.with_name("alive")) and "office.keeper" in psutil.Process(pid).cmdline():
                    end_tree(ProcessId.of(pid), grace=0)


def _path_without_harnesses():
    """The system's programs, but no harness that this machine happens to have."""
    folders = [Path(folder) for folder in SYSTEM_PROGRAMS.split(":") if Path(folder).is_dir()]
    if not any((folder / name).exists() for folder in folders for name in HARNESSES):
        return SYSTEM_PROGRAMS
    links = Path(tempfile.gettempdir(), f"office-test-path-{os.getuid()}")
    if not links.exists():
        draft = Path(tempfile.mkdtemp())
        draft.chmod(0o755)
        for program in (program for folder in folders for program in folder.iterdir()):
            if program.name not in HARNESSES and not (draft / program.name).is_symlink():
                (draft / program.name).symlink_to(program)
        try:
            draft.rename(links)
        except OSError:  # Another worker was first.
            shutil.rmtree(draft)
    return str(links)


def _become(environment):
    os.environ.clear()
    os.environ.update(environment)


@pytest.fixture(autouse=True)
def own_office_home(request, tmp_path_factory):
    """Even reading the options keeps a copy of them, which must not land in the developer's own folders."""
    with pytest.MonkeyPatch.context() as patch:
        if "sandbox" not in request.fixturenames:
            patch.setenv("OFFICE_HOME", str(tmp_path_factory.getbasetemp() / uuid.uuid4().hex))
        yield


@pytest.fixture
def sandbox():
    # Not under tmp_path: a tmux socket's path must be short.
    box = Sandbox(Path(tempfile.mkdtemp(prefix="of-")).resolve())
    before, clean = dict(os.environ), box.environment()
    _become(clean)
    try:
        yield box
    finally:
        _become(clean)
        box.close()
        _become(before)


@pytest.fixture
def api(shared_server):
    from office.paperclip.client import Paperclip

    client = Paperclip(shared_server.url, shared_server.token, timeout=180)
    yield client
    client.close()


@pytest.fixture
def company(shared_server, api, sandbox):
    """A new company on the shared server, which is this sandbox's embedded server."""
    from office.paperclip import access

    (sandbox.office_home / "data" / "server").symlink_to(shared_server.folder)
    (sandbox.office_home / "data" / "fences").symlink_to(shared_server.fences)
    # Paperclip makes the task keys' prefix from the first three letters of the name.
    name = "".join(chr(ord("A") + byte % 26) for byte in os.urandom(8))
    made = access.create_company(api, name)
    os.environ["PAPERCLIP_COMPANY_ID"] = made.id
    yield made
    # It pauses the agents and cancels their runs, and the server's sweeps pass the company by from then on.
    api.send("POST", f"/companies/{made.id}/archive", {}, check=False)


@pytest.fixture
def office(request, company, sandbox):
    """An adopted repository, without tmux. In a test that also takes `model`, its Builder works."""
    if "model" in request.fixturenames:
        request.getfixturevalue("model")
    return sandbox.adopt(sandbox.repo())
