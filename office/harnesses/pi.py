"""Pi, in the version that office installs, with the user's own logins and providers."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from office.base.enclosure import Rules
from office.base.errors import OfficeError
from office.base.files import write_atomic
from office.base.paths import in_runtime, typed_path
from office.base.text import nearest
from office.config.settings import Price
from office.harnesses import user_files
from office.harnesses.carrier import CARRIER
from office.harnesses.environment import Cloud, clouds_in, direct_to_loopback
from office.harnesses.harness import Catalog, Endpoint, Extras, Harness, Launch, Model, Tools, skills_in
from office.harnesses.pi_transcript import PiTranscript, stored_usage
from office.harnesses.plans import is_plan
from office.harnesses.transcript import Transcript, parse_event
from office.records.runs import Usage

_DISCOVER_NOTHING = (
    "--no-skills",
    "--no-context-files",
    "--no-extensions",
    "--no-approve",
    "--no-prompt-templates",
    *("--append-system-prompt", ""),  # In place of the user's APPEND_SYSTEM.md.
)
_READING = ("read", "grep", "find", "ls")
_TOOLS: dict[Tools, tuple[str, ...]] = {
    "all": (*_READING, "edit", "write", "bash"),
    "read-only": _READING,
    "none": (),
}
_SIGN_IN_IS_PAID_BY_USE = ("openrouter", "radius")
_PLAN_BY_NAME = "zai"  # Pi calls the address of its coding plan so.
_LEVELS = ("off", "minimal", "low", "medium", "high", "xhigh", "max")
_OPENAI_APIS = ("openai-completions", "openai-responses")
_UNKNOWN_MODEL = re.compile(r"Pi model is unavailable: (\S+)\. Available models: (.*)")
_ADAPTER_ERRORS = {
    "Pi returned no models": "Pi listed no model: it has no login or key, or a warning hid its list from "
    "Paperclip. Run `office agent login`, or `office agent adopt` for an unmanaged agent.",
    "Pi requires `adapterConfig.model`": "The agent has no model. Choose one with `office agent set`.",
}

# Pi's own MCP support would also start every server in the user's mcp.json, and on a busy machine
# would go ahead without the tools of a slow one.
_MCP_EXTENSION = """\
import { createMcpExtension } from "@earendil-works/pi-coding-agent";
export default createMcpExtension({ loadConfig: () => ({ servers: %s, errors: [] }), startupWaitMs: 120000 });
"""


class Pi(Harness):
    name = "pi"
    title = "Pi"
    adapter = CARRIER
    brought_along = True
    has_extensions = True
    own_variables = re.compile(r"PI_(CODING_AGENT_DIR|OFFLINE|CACHE_RETENTION|SKIP_VERSION_CHECK|TELEMETRY)")
    project_files = (".pi/**", "AGENTS*.md")
    first_events = ("session", "agent_start")
    login_hint = "In Pi, type /login, sign in, then leave with /quit."
    thinking_key = "thinking"
    thinking_levels = _LEVELS

    def program(self) -> Path:
        path = in_runtime("bin") / "pi"
        if not os.access(path, os.X_OK):
            raise OfficeError(
                "not-installed", f"Pi is not installed at {path}.", "Run `office repair --fix`."
            )
        return path

    def environment(self) -> dict[str, str]:
        env = self._user_environment()
        settings = user_files.read_settings(_folder_in(env) / "settings.json")
        return direct_to_loopback(env, proxied=bool(settings.get("httpProxy")))

    def arguments(self, launch: Launch) -> list[str]:
        tools = [*_TOOLS[launch.tools], *(["mcp__*"] if launch.mcp_servers else [])]
        extensions = [*launch.extensions, *([str(_mcp_extension(launch))] if launch.mcp_servers else [])]
        return [
            str(self.program()),
            *(() if launch.interactive else ("--mode", "json", "--print")),
            *("--provider", launch.model.partition("/")[0], "--model", launch.model.partition("/")[2]),
            *(("--thinking", launch.thinking) if launch.thinking else ()),
            *(
                ("--session", str(_session_file(launch.conversation)))
                if launch.conversation
                else ["--no-session"]
            ),
            *(("--tools", ",".join(tools)) if tools else ["--no-tools"]),
            *("--system-prompt", str(launch.system_prompt)),
            *_isolation(extensions),
        ]

    def transcript(self, earlier: Usage | None = None) -> Transcript:
        return PiTranscript()

    def has_conversation(self, conversation: Path) -> bool:
        return (file := _session_file(conversation)).is_file() and file.stat().st_size > 0

    def conversation_usage(self, conversation: Path) -> list[Usage]:
        return stored_usage(user_files.read_events(_session_file(conversation)))

    def secret_files(self) -> list[Path]:
        return [self._folder() / "auth.json"]

    def _own_places(self, launch: Launch) -> Rules:
        sessions = [_session_file(launch.conversation)] if launch.conversation else []
        for file in sessions:
            file.touch(0o600)
        return {self._folder(): "settings", **dict.fromkeys(sessions, "write")}

    def login_command(self) -> list[str]:
        return [str(self.program()), "--no-session"]

    def extras(self) -> Extras:
        folder = self._folder()
        settings = user_files.read_settings(folder / "settings.json")
        found = [
            path for path in sorted(folder.glob("extensions/[!.]*")) if path.suffix in ("", ".js", ".ts")
        ]
        listed = [entry for entry in user_files.list_in(settings, "extensions") if isinstance(entry, str)]
        found += [folder / typed_path(entry) for entry in listed if not entry.startswith(("!", "-", "+"))]
        extensions = {path.stem: str(path) for path in found}
        for package in user_files.list_in(settings, "packages"):
            source = str(package.get("source") if isinstance(package, dict) else package)
            extensions[source] = source if ":" in source else str(folder / typed_path(source))
        skills = skills_in(Path.home() / ".agents" / "skills", folder / "skills")
        return Extras(skills, extensions, user_files.mcp_servers_in(folder / "mcp.json"))

    def endpoint(self, model: Model) -> Endpoint | None:
        anthropic = model.api == "anthropic-messages"
        if model.subscription or not model.url or not (anthropic or model.api in _OPENAI_APIS):
            return None
        providers = user_files.table_in(user_files.read_settings(self._folder() / "models.json"), "providers")
        if '"headers"' in json.dumps(providers.get(model.provider)):  # Only Pi can work out their values.
            return None
        printed = self._ask("auth", "print-api-key", "--provider", model.provider)
        token = printed.stdout.strip()
        if printed.returncode or not token:
            return None
        return Endpoint(model.url.rstrip("/"), token, model.id, anthropic, bearer=not anthropic)

    def explain(self, said: str) -> str:
        if found := _UNKNOWN_MODEL.search(said):
            known = [name for name in found[2].split(", ") if name != "..."]
            near = ", ".join(nearest(found[1], known) or known[:3])
            return f"Pi has no model {found[1]!r}. The nearest: {near}. Choose one with `office agent set`."
        return next((sentence for words, sentence in _ADAPTER_ERRORS.items() if words in said), "")

    def _named_variables(self, source: Mapping[str, str]) -> list[str]:
        files = (_folder_in(source) / name for name in ("models.json", "auth.json", "mcp.json"))
        return user_files.variables_in("".join(map(user_files.read_text, files)))

    def _clouds(self, source: Mapping[str, str]) -> list[Cloud]:
        files = (_folder_in(source) / name for name in ("settings.json", "models.json", "auth.json"))
        by_token = "bedrock" if source.get("AWS_BEARER_TOKEN_BEDROCK") else ""
        providers = re.findall(
            r'"(amazon-bedrock|google-vertex)["/]', "".join(map(user_files.read_text, files))
        )
        return clouds_in(" ".join([by_token, *providers]))

    def _probe(self, extensions: Sequence[str], refresh: bool) -> Catalog:
        if refresh and not self.environment().get("PI_OFFLINE"):
            with suppress(OfficeError):  # Offline, the catalogue that Pi has is still the answer.
                self._ask("update", "--models")
        questions = '{"type": "get_state"}\n{"type": "get_available_models"}\n'
        done = self._ask("--mode", "rpc", "--no-session", *_isolation(extensions), stdin=questions)
        events = filter(None, map(parse_event, done.stdout.split("\n")))
        answers = {event.get("command"): event.get("data") or {} for event in events}
        if "get_available_models" not in answers:
            raise self._broken(done.stderr)
        logins = user_files.read_settings(self._folder() / "auth.json")
        models = [
            Model(
                name=f"{model['provider']}/{model['id']}",
                provider=model["provider"],
                id=model["id"],
                url=model.get("baseUrl") or "",
                api=model.get("api") or "",
                price=_price(model.get("cost") or {}),
                levels=_levels(model),
                subscription=_is_plan(model["provider"], user_files.table_in(logins, model["provider"])),
            )
            for model in answers["get_available_models"].get("models", [])
        ]
        chosen = answers.get("get_state", {}).get("model") or {}
        usual = [model for model in models if model.name == f"{chosen.get('provider')}/{chosen.get('id')}"]
        set_up = user_files.table_in(user_files.read_settings(self._folder() / "models.json"), "providers")
        settings = user_files.read_settings(self._folder() / "settings.json")
        # A sign-in beats a variable, which may be in the shell for something else.
        meant = [
            m for m in (*usual, *models) if m.provider in (*logins, *set_up, settings.get("defaultProvider"))
        ]
        default = next((model.name for model in (*meant, *usual, *models)), None)
        return Catalog(models=models, default=default, by_variable=not meant)

    def _login_files(self) -> list[Path]:
        names = ("auth.json", "models.json", "models-store.json", "settings.json")
        return [self._folder() / name for name in names]

    def _folder(self) -> Path:
        return _folder_in(self.environment())


def _folder_in(env: Mapping[str, str]) -> Path:
    return typed_path(env.get("PI_CODING_AGENT_DIR") or "~/.pi/agent")


def _isolation(extensions: Sequence[str]) -> list[str]:
    return [*_DISCOVER_NOTHING, *(word for extension in extensions for word in ("--extension", extension))]


def _is_plan(provider: str, login: Mapping[str, object]) -> bool:
    signed_in = login.get("type") == "oauth" and provider not in _SIGN_IN_IS_PAID_BY_USE
    return signed_in or provider == _PLAN_BY_NAME or is_plan(provider)


def _levels(model: Mapping[str, Any]) -> tuple[str, ...]:
    """By Pi's rule: a model has the two highest only if it names them, and any other unless it is null."""
    named = {**dict.fromkeys(_LEVELS[:-2], ""), **(model.get("thinkingLevelMap") or {})}
    return tuple(level for level in _LEVELS if model.get("reasoning") and named.get(level) is not None)


def _price(cost: Mapping[str, float]) -> Price | None:
    """Pi gives zeros for a model that it has no price for."""
    read, written = cost.get("input", 0), cost.get("output", 0)
    if min(read, written) < 0 or not (read or written):  # A router's price that varies is negative.
        return None
    return Price(
        input=read, output=written, cache_read=cost.get("cacheRead"), cache_write=cost.get("cacheWrite")
    )


def _session_file(conversation: Path) -> Path:
    return conversation.with_suffix(".jsonl")


def _mcp_extension(launch: Launch) -> Path:
    path = launch.scratch / "mcp.js"
    servers = [
        {"name": name, "source": str(path), "config": {**server, "enabled": True, "exposure": "direct"}}
        for name, server in launch.mcp_servers.items()
    ]
    write_atomic(path, _MCP_EXTENSION % json.dumps(servers))
    return path
