"""OpenCode: the user's own install, with their own logins and providers.

Only other XDG folders keep the user's instructions, skills and servers out. So each run has its own, with
office's settings and a link to the real logins. The agent's commands get the user's folders back.
"""

import json
import re
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from office.base.enclosure import Enclosure, Rules
from office.base.files import write_atomic
from office.base.paths import private_dir
from office.harnesses import opencode_files, user_files
from office.harnesses.carrier import CARRIER
from office.harnesses.environment import Cloud, clouds_in
from office.harnesses.harness import Catalog, Extras, Harness, Launch, Tools, link, skills_in
from office.harnesses.opencode_files import folder_in
from office.harnesses.opencode_models import catalog_of, listed_in
from office.harnesses.opencode_transcript import OpenCodeTranscript, server_key
from office.harnesses.transcript import Transcript
from office.records.runs import Usage

_AGENT, _LOGIN, _DATABASE = "office", "auth.json", "opencode.db"
_MOVED = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
_DISCOVER_NOTHING = {
    f"OPENCODE_DISABLE_{name}": "1"
    for name in ("PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS", "AUTOUPDATE", "LSP_DOWNLOAD")
}
_SETTINGS = {"snapshot": False, "share": "disabled", "formatter": False, "lsp": False}
_MODEL_SETTINGS = ("provider", "enabled_providers", "disabled_providers", "compaction")
_READING = ("read", "grep", "glob")
_TOOLS: dict[Tools, tuple[str, ...]] = {"all": (*_READING, "edit", "bash"), "read-only": _READING, "none": ()}
_STEPS = "select data from part where json_extract(data, '$.type') = 'step-finish' order by time_created, id"
# Each start would download this package, for plugins that a run does not load.
_NOTHING_TO_INSTALL = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}


class OpenCode(Harness):
    name = "opencode"
    title = "OpenCode"
    adapter = CARRIER
    carried = True
    outruns_a_pipe = True
    own_variables = re.compile(
        r"OPENCODE_(CONFIG|CONFIG_DIR|MODELS_(URL|PATH)|DISABLE_MODELS_FETCH)|GOOGLE_GENERATIVE_AI_API_KEY"
    )
    project_files = (".opencode/**", "opencode.json*", "AGENTS*.md", "CONTEXT.md")
    first_events = ("step_start", "error")
    login_hint = "Choose a provider, and follow OpenCode's own sign-in."
    thinking_key = "thinking"
    update_command = "opencode upgrade"
    cannot = ("a command in its transcript, and that reply's tokens, before the command has ended",)

    def arguments(self, launch: Launch) -> list[str]:
        session = launch.conversation and _session_in(launch.conversation)
        # Without a title, it asks the model for one and does not count that.
        common = ["--pure", "--agent", _AGENT, *(("--session", session) if session else ())]
        if launch.interactive:
            return [str(self.program()), *common]
        events = ("--format", "json", "--thinking", "--print-logs", "--log-level", "WARN")
        return [str(self.program()), "run", *events, *common, *(() if session else ("--title", _AGENT))]

    @contextmanager
    def environment_in(
        self, enclosure: Enclosure, launch: Launch, env: Mapping[str, str]
    ) -> Iterator[dict[str, str]]:
        env = enclosure.environment(env)
        config = self._config_for(launch, env)
        yield self._in_own_folders(_home(launch), config, env) | {
            "OPENCODE_DB": str(_talk(launch) / _DATABASE)
        }

    def transcript(self, earlier: Usage | None = None) -> Transcript:
        return OpenCodeTranscript()

    def conversation_usage(self, conversation: Path) -> list[Usage]:
        lines = (f'{{"type": "step_finish", "part": {part}}}' for part in _stored(conversation, _STEPS))
        return [entry.usage for line in lines for entry in OpenCodeTranscript().feed(line) if entry.usage]

    def has_conversation(self, conversation: Path) -> bool:
        return bool(_session_in(conversation))

    def secret_files(self) -> list[Path]:
        return [folder_in(self.environment(), "data") / _LOGIN]

    def login_command(self) -> list[str]:
        return [str(self.program()), "auth", "login"]

    def extras(self) -> Extras:
        env = self.environment()
        folder = folder_in(env, "config")
        skills = skills_in(Path.home() / ".agents" / "skills", folder / "skill", folder / "skills")
        return Extras(skills, {}, user_files.tables_in(opencode_files.whole_config(env), "mcp"))

    def _own_places(self, launch: Launch) -> Rules:
        env = self.environment()
        written = (_home(launch), _talk(launch), private_dir(folder_in(env, "cache")))
        return {folder_in(env, "config"): "read", **dict.fromkeys(written, "write")}

    def _config_for(self, launch: Launch, env: Mapping[str, str]) -> dict[str, Any]:
        allowed = [*_TOOLS[launch.tools], *(f"{server_key(name)}_*" for name in launch.mcp_servers)]
        skills = {f"{launch.skills}/*": "allow"} if launch.skills else {}
        outside = "allow" if launch.tools == "all" else {"*": "deny", **skills}
        permission = {"*": "deny", **dict.fromkeys(allowed, "allow"), "external_directory": outside}
        agent = {
            "mode": "primary",
            "model": launch.model,
            "prompt": f"{{file:{launch.system_prompt}}}",
            "permission": opencode_files.with_users_denials(permission, self.environment()),
            **({"variant": launch.thinking} if launch.thinking else {}),
        }
        return {
            "model": launch.model,
            "agent": {_AGENT: agent},
            "shell": str(_shell(launch, env)),
            "mcp": {server_key(name): _server(server, env) for name, server in launch.mcp_servers.items()},
        }

    def _in_own_folders(
        self, home: Path, config: Mapping[str, Any], env: Mapping[str, str]
    ) -> dict[str, str]:
        theirs, settings = opencode_files.config(self.environment()), home / "XDG_CONFIG_HOME" / "opencode"
        kept = {key: theirs[key] for key in _MODEL_SETTINGS if key in theirs}
        write_atomic(settings / "opencode.json", json.dumps({**kept, **_SETTINGS, **config}))
        write_atomic(settings / "package-lock.json", json.dumps(_NOTHING_TO_INSTALL))
        private_dir(settings / "node_modules")
        link(home / "XDG_DATA_HOME" / "opencode" / _LOGIN, self.secret_files()[0])
        inherited = {name: value for name, value in env.items() if not name.startswith("OPENCODE_CONFIG")}
        inherited.pop("PWD", None)  # It would work there, and not where it is started.
        return inherited | _DISCOVER_NOTHING | {name: str(home / name) for name in _MOVED}

    def _probe(self, extensions: Sequence[str], refresh: bool) -> Catalog:
        env = self.environment()
        fetch = ["--refresh"] if refresh and not env.get("OPENCODE_DISABLE_MODELS_FETCH") else []
        with tempfile.TemporaryDirectory() as home:
            as_in_a_run = self._in_own_folders(Path(home), {}, env)
            done = self._ask("models", "--verbose", "--pure", *fetch, env=as_in_a_run)
        if done.returncode:
            raise self._broken(done.stderr or done.stdout)
        config = opencode_files.config(env)
        return catalog_of(
            listed_in(done.stdout),
            logins=user_files.read_settings(self.secret_files()[0]),
            set_up=user_files.table_in(config, "provider"),
            usual=[str(config.get("model")), *opencode_files.recent_models(env)],
            hosted_key=bool(env.get("OPENCODE_API_KEY")),
        )

    def _named_variables(self, source: Mapping[str, str]) -> list[str]:
        return re.findall(r"\{env:(\w+)\}", opencode_files.config_text(source))

    def _clouds(self, source: Mapping[str, str]) -> list[Cloud]:
        models = re.findall(r'"model"\s*:\s*"([^/"]*)', opencode_files.config_text(source))
        return clouds_in(" ".join(models))

    def _login_files(self) -> list[Path]:
        return [*self.secret_files(), *opencode_files.config_paths(self.environment())]


def _home(launch: Launch) -> Path:
    return private_dir(launch.scratch / "opencode")


def _talk(launch: Launch) -> Path:
    """A conversation is a database of its own, so the user's list of sessions stays theirs."""
    return private_dir(launch.conversation or _home(launch))


def _session_in(conversation: Path) -> str:
    return "".join(_stored(conversation, "select id from session order by time_created limit 1"))


def _stored(conversation: Path, query: str) -> list[str]:
    import sqlite3  # Slow to load, and every command loads this module.

    if (database := conversation / _DATABASE).is_file():
        address = f"{database.as_uri()}?mode=ro"
        with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as opened:
            return [str(value) for (value,) in opened.execute(query)]
    return []


def _users_folders(env: Mapping[str, str]) -> dict[str, str]:
    kinds = {name: name.split("_")[1].lower() for name in _MOVED}
    return {name: str(folder_in(env, kind).parent) for name, kind in kinds.items()}


def _shell(launch: Launch, env: Mapping[str, str]) -> Path:
    """Without the user's folders, git and other tools would miss their settings."""
    real = shutil.which("bash", path=env.get("PATH")) or "/bin/sh"
    back = [f"export {name}={shlex.quote(env[name])}" if name in env else f"unset {name}" for name in _MOVED]
    lines = ["#!/bin/sh", *back, "unset OPENCODE_DB", f'exec {shlex.quote(real)} "$@"\n']
    write_atomic(path := launch.scratch / "shell" / Path(real).name, "\n".join(lines), 0o700)
    return path


def _server(server: Mapping[str, Any], env: Mapping[str, str]) -> dict[str, Any]:
    """One of the user's own has OpenCode's form already."""
    if "type" not in server:
        command = [server["command"], *server.get("args", ())]
        server = {"type": "local", "command": command, "environment": server.get("env", {})}
    own = {"environment": _users_folders(env) | server.get("environment", {})} if "command" in server else {}
    return {"timeout": 120_000, **server, **own, "enabled": True}
