"""The environment of a harness: an allow-list of the user's own variables, and nothing of the server's.

Paperclip starts runs without the user's shell, so a key that exists only as a variable is kept in a private
file. Every probe uses that file too, so a pane and a run agree on whether an agent is ready.
"""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from office.base import formats
from office.base.environment import NETWORK_VARIABLES, picked, shell_environment, without_paperclip
from office.base.errors import OfficeError
from office.base.paths import LOCATION_VARIABLES, data_dir, typed_path
from office.harnesses import user_files

# No secrets: these say who the user is and where their tools are.
TOOL_VARIABLES = (
    *("PATH", "SHELL", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMUX_TMPDIR"),
    *("SSH_AUTH_SOCK", "GNUPGHOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "LD_LIBRARY_PATH"),
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "EMAIL"),
    *("GIT_SSH", "GIT_SSH_COMMAND", "GIT_EXEC_PATH", "GIT_LFS_SKIP_SMUDGE"),
    *(f"GIT_{who}_{what}" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")),
    *("CARGO_HOME", "RUSTUP_HOME", "GOPATH", "GOROOT", "JAVA_HOME", "NVM_DIR", "PYENV_ROOT", "PNPM_HOME"),
)
_LOGIN_VARIABLE = re.compile(
    r"(ANT_LING|OPENAI|DEEPSEEK|NVIDIA|GEMINI|MISTRAL|GROQ|CEREBRAS|XAI|OPENROUTER|AI_GATEWAY|ZAI|OPENCODE"
    r"|RADIUS|FIREWORKS|TOGETHER|BASETEN|KIMI|META|MINIMAX|MOONSHOT|QWEN|XIAOMI|CLOUDFLARE|GOOGLE_CLOUD)"
    r"\w*_API_KEY"
    r"|(ANTHROPIC|AZURE_OPENAI|CLAUDE_CODE_(USE|SKIP|MAX|DISABLE|CLIENT))_\w+"
    r"|CLAUDE_(CONFIG_DIR|CODE_OAUTH_TOKEN)|DISABLE_(TELEMETRY|ERROR_REPORTING)|DO_NOT_TRACK"
    r"|PI_(CODING_AGENT_DIR|OFFLINE|CACHE_RETENTION|SKIP_VERSION_CHECK|TELEMETRY)"
    r"|COPILOT_GITHUB_TOKEN|HF_TOKEN|AWS_BEARER_TOKEN_BEDROCK|CLOUDFLARE_(ACCOUNT|GATEWAY)_ID"
)
# A cloud's credentials open far more than a model, so they go along only when the model is there.
_CLOUDS = (
    ("bedrock", "CLAUDE_CODE_USE_BEDROCK", ("AWS_",)),
    ("vertex", "CLAUDE_CODE_USE_VERTEX", ("GOOGLE_CLOUD_", "GOOGLE_APPLICATION_", "GCLOUD_", "CLOUD_ML_")),
)
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD")
_SHORTEST_SECRET = 12


class Remembered(formats.Versioned, kw_only=True):
    variables: dict[str, str]


def user_environment() -> dict[str, str]:
    record = formats.load(_path(), Remembered)  # Without its keys, a run might pay with another login.
    kept = record.variables if record else {}
    own = picked((*LOCATION_VARIABLES, *TOOL_VARIABLES, "TMPDIR"))
    return {**_logins(shell_environment()), **kept, **own}


def remembered_path() -> str:
    """The PATH of the user's shell, for a process that tmux started with another."""
    return _remembered().get("PATH", "")


def users_path() -> str:
    """This PATH, and after it what the user's shell has gained since this process got it."""
    folders = os.pathsep.join((shell_environment().get("PATH", os.defpath), remembered_path()))
    return os.pathsep.join(dict.fromkeys(filter(None, folders.split(os.pathsep))))


def remember_environment(forget: bool = False) -> None:
    """Keep this shell's keys for runs. A key that it lacks stays, unless `forget`."""
    if _path().exists() and formats.load_if_whole(_path(), Remembered) is None:
        with suppress(FileNotFoundError):
            _path().replace(_path().with_suffix(".damaged"))
    before = _remembered()
    lasting = (
        {} if forget else {name: value for name, value in before.items() if name not in NETWORK_VARIABLES}
    )
    after = {**lasting, **_logins(os.environ), **picked(["PATH"])}
    # A variable that is set and empty takes a kept one back.
    after = {name: value for name, value in after.items() if value}
    if after != before:
        formats.save(_path(), Remembered(variables=after))


def remembered_names() -> list[str]:
    return sorted(name for name in _remembered() if name not in (*NETWORK_VARIABLES, "PATH"))


def is_login_variable(name: str) -> bool:
    return name not in (*LOCATION_VARIABLES, *TOOL_VARIABLES, *NETWORK_VARIABLES, "TMPDIR")


def cloud_logins(env: Mapping[str, str], model: str) -> list[Path]:
    """The folder with the credentials of the cloud that the model is in, if any."""
    folders = {"bedrock": "~/.aws", "vertex": "~/.config/gcloud"}
    provider = model.partition("/")[0]
    return [typed_path(folders[word]) for word, switch, _ in _CLOUDS if word in provider or env.get(switch)]


def secrets_in(env: Mapping[str, str]) -> list[str]:
    """Longest first. A variable that only the user's settings name may be a key under any name."""
    unknown = {name for name in remembered_names() if not _LOGIN_VARIABLE.fullmatch(name)}
    found = {
        value
        for name, value in env.items()
        if _SECRET_NAME.search(name) or (name in unknown and not value.startswith("/"))
    }
    return sorted((value for value in found if len(value) >= _SHORTEST_SECRET), key=len, reverse=True)


def _logins(source: Mapping[str, str]) -> dict[str, str]:
    pi = user_files.pi_folder(source)
    settings = "".join(user_files.read_text(pi / name) for name in ("models.json", "auth.json", "mcp.json"))
    settings += json.dumps(user_files.mcp_servers_in(user_files.claude_state_file(source)))
    claude = user_files.read_text(user_files.claude_folder(source) / "settings.json")
    named = {*re.findall(r"\$\{?([A-Za-z_]\w*)", settings + claude), *NETWORK_VARIABLES}
    named -= {*LOCATION_VARIABLES, *TOOL_VARIABLES, "PWD", "TMPDIR"}
    provider = str(user_files.read_settings(pi / "settings.json").get("defaultProvider"))
    clouds = tuple(
        prefix
        for word, switch, prefixes in _CLOUDS
        if word in provider or switch in source or switch in claude
        for prefix in prefixes
    )
    return {
        name: value
        for name, value in without_paperclip(source).items()
        if name in named or name.startswith(clouds) or _LOGIN_VARIABLE.fullmatch(name)
    }


def _remembered() -> dict[str, str]:
    """In place of a damaged file, what this shell would write there."""
    try:
        kept = formats.load(_path(), Remembered)
    except OfficeError as error:
        if error.code != "bad-record":
            raise
        return _logins(shell_environment())
    return kept.variables if kept else {}


def _path() -> Path:
    return data_dir() / "agent-environment.json"
