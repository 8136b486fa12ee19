"""The environment of a harness: an allow-list of the user's own variables, and nothing of the server's."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from office.base import formats
from office.base.environment import (
    NETWORK_VARIABLES,
    PROXY_VARIABLES,
    picked,
    shell_environment,
    without_paperclip,
)
from office.base.errors import OfficeError
from office.base.paths import LOCATION_VARIABLES, data_dir, typed_path

# No secrets: these say who the user is and where their tools are.
TOOL_VARIABLES = (
    *("PATH", "SHELL", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMUX_TMPDIR"),
    *("SSH_AUTH_SOCK", "GNUPGHOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "LD_LIBRARY_PATH"),
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "EMAIL"),
    *("GIT_SSH", "GIT_SSH_COMMAND", "GIT_EXEC_PATH", "GIT_LFS_SKIP_SMUDGE"),
    *(f"GIT_{who}_{what}" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")),
    *("CARGO_HOME", "RUSTUP_HOME", "GOPATH", "GOROOT", "JAVA_HOME", "NVM_DIR", "PYENV_ROOT", "PNPM_HOME"),
)
# Each harness adds its own.
PROVIDER_VARIABLES = re.compile(
    r"(ANT_LING|OPENAI|DEEPSEEK|NVIDIA|GEMINI|MISTRAL|GROQ|CEREBRAS|XAI|OPENROUTER|AI_GATEWAY|ZAI|OPENCODE"
    r"|RADIUS|FIREWORKS|TOGETHER|BASETEN|KIMI|META|MINIMAX|MOONSHOT|QWEN|XIAOMI|CLOUDFLARE|GOOGLE_CLOUD)"
    r"\w*_API_KEY"
    r"|(ANTHROPIC|AZURE_OPENAI)_\w+|DISABLE_(TELEMETRY|ERROR_REPORTING)|DO_NOT_TRACK"
    r"|COPILOT_GITHUB_TOKEN|HF_TOKEN|AWS_BEARER_TOKEN_BEDROCK|CLOUDFLARE_(ACCOUNT|GATEWAY)_ID"
    r"|AWS_(DEFAULT_)?REGION"
)
_LOOPBACK = ("localhost", "127.0.0.1", "::1", "[::1]")


class Cloud(NamedTuple):
    """Its credentials open far more than a model, so they go along only when the model is there."""

    word: str  # In the name of a provider.
    prefixes: tuple[str, ...]
    folder: str

    @property
    def logins(self) -> Path:
        return typed_path(self.folder)


CLOUDS = (
    Cloud("bedrock", ("AWS_",), "~/.aws"),
    Cloud(
        "vertex",
        ("GOOGLE_CLOUD_", "GOOGLE_APPLICATION_", "GCLOUD_", "CLOUD_ML_", "CLOUDSDK_", "VERTEX_"),
        "~/.config/gcloud",
    ),
    Cloud(
        "foundry",
        tuple(f"AZURE_{word}_" for word in ("CLIENT", "TENANT", "FEDERATED", "AUTHORITY", "CONFIG", "TOKEN")),
        "~/.azure",
    ),
)


class Remembered(formats.Versioned, kw_only=True):
    variables: dict[str, str]


def clouds_in(provider: str) -> list[Cloud]:
    return [cloud for cloud in CLOUDS if cloud.word in provider]


def logins_in(
    source: Mapping[str, str], own: re.Pattern[str], named: Iterable[str], clouds: Iterable[Cloud]
) -> dict[str, str]:
    """The providers' variables, a harness's `own`, those that its settings have `named`, and its clouds'."""
    wanted = {*named, *NETWORK_VARIABLES} - {*LOCATION_VARIABLES, *TOOL_VARIABLES, "PWD", "TMPDIR"}
    prefixes = tuple(prefix for cloud in clouds for prefix in cloud.prefixes)
    return {
        name: value
        for name, value in without_paperclip(source).items()
        if name in wanted
        or name.startswith(prefixes)
        or own.fullmatch(name)
        or PROVIDER_VARIABLES.fullmatch(name)
    }


def with_logins(logins: Mapping[str, str]) -> dict[str, str]:
    record = formats.load(
        remembered_file(), Remembered
    )  # Without its keys, a run might pay with another login.
    kept = record.variables if record else {}
    return direct_to_loopback({**logins, **kept, **picked((*LOCATION_VARIABLES, *TOOL_VARIABLES, "TMPDIR"))})


def direct_to_loopback(env: dict[str, str], proxied: bool = False) -> dict[str, str]:
    """A proxy cannot reach a model on this machine. `proxied`: one is set elsewhere than in `env`."""
    if not proxied and not any(map(env.get, PROXY_VARIABLES)):
        return env
    hosts = re.findall(r"[^,\s]+", f"{env.get('NO_PROXY', '')},{env.get('no_proxy', '')}")
    direct = "*" if "*" in hosts else ",".join(dict.fromkeys((*hosts, *_LOOPBACK)))
    return env | {"NO_PROXY": direct, "no_proxy": direct}


def is_login_variable(name: str) -> bool:
    return name not in (*LOCATION_VARIABLES, *TOOL_VARIABLES, *NETWORK_VARIABLES, "TMPDIR")


def users_path() -> str:
    """This PATH, and after it what the user's shell has gained since this process got it."""
    kept = (remembered() or {}).get("PATH", "")
    folders = os.pathsep.join((shell_environment().get("PATH", os.defpath), kept))
    return os.pathsep.join(dict.fromkeys(filter(None, folders.split(os.pathsep))))


def remembered() -> dict[str, str] | None:
    """None when the file is damaged."""
    try:
        kept = formats.load(remembered_file(), Remembered)
    except OfficeError as error:
        if error.code != "bad-record":
            raise
        return None
    return kept.variables if kept else {}


def remembered_file() -> Path:
    return data_dir() / "agent-environment.json"
