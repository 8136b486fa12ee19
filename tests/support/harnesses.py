"""The real Codex and OpenCode, pointed at the scripted model, and each harness in turn."""

import json
import re
import shutil
from pathlib import Path

import pytest
import tomlkit

from office.harnesses.names import HARNESS_NAMES
from office.runtime.programs import platform
from tests.support.model import KEY, PRICE, PROVIDER
from tests.support.npm import install_from_npm

CODEX_VERSION, OPENCODE_VERSION = "0.177.3", "1.19.5"
# Like most of Codex's own, the first works its tools through JavaScript. The second calls them.
CODEX_MODELS = ("gpt-5.6-terra", "gpt-5.5")


def install_codex():
    modules = install_from_npm("codex", "@openai/codex", CODEX_VERSION)
    [program] = modules.glob(f"@openai/codex-{platform()}/vendor/*/bin/codex")
    return program


def install_opencode():
    package = f"opencode-{platform()}"
    return install_from_npm("opencode", package, OPENCODE_VERSION) / package / "bin" / "opencode"


class Codex:
    """A user's install. Its login is in its own files, where Pi does not find it."""

    def __init__(self, home, url):
        self.folder, self.url = home / ".codex", url
        self.folder.mkdir(exist_ok=True)
        self.login, self.config = self.folder / "auth.json", self.folder / "config.toml"

    def use_key(self, **settings):
        self.login.write_text(json.dumps({"auth_mode": "apikey", "OPENAI_API_KEY": KEY}))
        places = {"openai_base_url": f"{self.url}/v1", "chatgpt_base_url": self.url}
        self.config.write_text(tomlkit.dumps({"model": CODEX_MODELS[0], **places, **settings}))


class OpenCode:
    def __init__(self, home, url):
        self.url, self.config = url, home / ".config/opencode/opencode.jsonc"
        self.login = home / ".local/share/opencode/auth.json"
        for file in (self.config, self.login):
            file.parent.mkdir(parents=True, exist_ok=True)

    def use_key(self, **settings):
        self.login.write_text(json.dumps({PROVIDER: {"type": "api", "key": KEY}}))
        cost = {"input": PRICE["input"], "output": PRICE["output"], "cache_read": PRICE["cacheRead"]}
        coder = {"cost": cost, "variants": {level: {"reasoningEffort": level} for level in ("low", "high")}}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.url}/v1"},
            "models": {"coder": coder, "free-form": {}},
        }
        whole = {"model": f"{PROVIDER}/coder", "provider": {PROVIDER: provider}, **settings}
        self.config.write_text(f"// With a comment, as people write it.\n{json.dumps(whole)}")


@pytest.fixture
def codex(sandbox, model, runtime):
    """Codex on PATH, signed in with a key. Pi still has its model."""
    (sandbox.bin / "codex").symlink_to(install_codex())
    model.rules.models.update(CODEX_MODELS)
    own = Codex(Path.home(), model.url)
    own.use_key()
    return own


@pytest.fixture
def opencode(sandbox, model, runtime, monkeypatch):
    """OpenCode on PATH, signed in with a key. Pi still has its model."""
    (sandbox.bin / "opencode").symlink_to(install_opencode())
    monkeypatch.setenv("OPENCODE_DISABLE_MODELS_FETCH", "1")
    own = OpenCode(Path.home(), model.url)
    own.use_key()
    return own


@pytest.fixture(params=HARNESS_NAMES)
def harness_name(request, model, runtime):
    """Each harness in turn, as the only one with a login. Ask for it before `office`."""
    if request.param != "pi":
        request.getfixturevalue(request.param)
        shutil.rmtree(Path.home() / ".pi")
    return request.param


def offered(request):
    """What the model's tools can do, in the same words for every harness. An unknown tool keeps its name."""
    can = {
        "read": "read grep glob find ls view_image "
        "mcp__files__read_file mcp__files__list_files mcp__files__search_files",
        "write": "edit write apply_patch",
        "run": "bash exec_command write_stdin",
        "nothing": "deferredtoolplaceholder exec wait",
    }
    meaning = {name: deed for deed, names in can.items() for name in names.split()}
    names = [name.lower() for name in request.tools]
    if "exec" in names:  # Its description declares the others.
        names += re.findall(r"declare const tools: \{ (\w+)", json.dumps(request.body))
    return {
        meaning.get(name, name) for name in names if "mcp_resource" not in name and "clock" not in name
    } - {"nothing"}


def may_only_read(harness_name):
    """Codex offers its patch tool all the same, and refuses each patch."""
    return {"read", "write"} if harness_name == "codex" else {"read"}


def matrix(first, *others):
    """Each harness with each value. Codex and OpenCode meet the `others` only in the full run."""
    return [
        pytest.param(
            name, value, marks=[pytest.mark.full] * (value != first and name in ("codex", "opencode"))
        )
        for name in HARNESS_NAMES
        for value in (first, *others)
    ]
