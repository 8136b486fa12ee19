"""The real Claude Code, installed into this project's cache and pointed at the scripted model."""

import json
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest
from filelock import FileLock

from office.runtime.programs import platform
from tests.support.model import KEY
from tests.support.sandbox import ROOT
from tests.support.server import STARTING_ENVIRONMENT, install_runtime

VERSION = "2.1.358"


@cache
def install_claude():
    folder = ROOT / ".cache" / f"claude-{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "install.lock"):
        if not (folder / ".installed").exists():
            node = install_runtime() / "office-node" / "bin"
            shutil.rmtree(folder / "node_modules", ignore_errors=True)
            npm = [node / "node", (node / "npm").resolve(), "install", "--prefix", folder]
            flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock", "--include=optional"]
            command = [*npm, *flags, f"@anthropic-ai/claude-code@{VERSION}"]
            done = subprocess.run(
                command, env=STARTING_ENVIRONMENT, capture_output=True, text=True, check=False
            )
            assert done.returncode == 0, done.stderr
            (folder / ".installed").touch()
    return folder / "node_modules" / "@anthropic-ai" / f"claude-code-{platform()}" / "claude"


class Claude:
    """A user's install. Its login is in its own files, where Pi does not find it."""

    def __init__(self, home, url):
        self.folder, self.url = home / ".claude", url
        self.folder.mkdir(exist_ok=True)

    def use_key(self, **settings):
        self._write_settings({"ANTHROPIC_API_KEY": KEY}, **settings)

    def use_subscription(self):
        self._write_settings({})
        login = {
            "accessToken": KEY,
            "expiresAt": 2**42,
            "scopes": ["user:inference"],
            "subscriptionType": "max",
        }
        (self.folder / ".credentials.json").write_text(json.dumps({"claudeAiOauth": login}))

    def sign_out(self, **settings):
        self._write_settings({}, **settings)
        (self.folder / ".credentials.json").unlink(missing_ok=True)

    def _write_settings(self, env, **settings):
        quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "CLAUDE_CODE_MAX_RETRIES": "1"}
        env = {"ANTHROPIC_BASE_URL": self.url, **quiet, **env}
        (self.folder / "settings.json").write_text(json.dumps({"env": env, **settings}))


@pytest.fixture
def claude(sandbox, model):
    """Claude Code on PATH, signed in with a key. Pi still has its model, so adoption takes Pi."""
    (sandbox.bin / "claude").symlink_to(install_claude())
    own = Claude(Path.home(), model.url)
    own.use_key()
    return own


@pytest.fixture
def only_claude(claude):
    """A user with a Claude subscription and nothing else. Ask for it before `office`."""
    shutil.rmtree(Path.home() / ".pi")
    claude.use_subscription()
    return claude


@pytest.fixture(params=["pi", "claude"])
def harness_name(request, model, runtime):
    """Each harness in turn, as the only one with a login. Ask for it before `office`."""
    if request.param == "claude":
        request.getfixturevalue("claude")
        shutil.rmtree(Path.home() / ".pi")
    return request.param
