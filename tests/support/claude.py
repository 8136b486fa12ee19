"""The real Claude Code, installed into this project's cache and pointed at the scripted model."""

import json
import shutil
from pathlib import Path

import pytest

from office.runtime.programs import platform
from tests.support.model import KEY
from tests.support.npm import install_from_npm

VERSION = "2.1.358"


def install_claude(version=VERSION):
    modules = install_from_npm("claude", "@anthropic-ai/claude-code", version)
    return modules / "@anthropic-ai" / f"claude-code-{platform()}" / "claude"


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
