"""Claude Code: the user's own install, with their own login."""

import json
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from office.base.enclosure import Enclosure, Rules
from office.base.files import write_atomic
from office.base.paths import private_dir, typed_path
from office.harnesses import claude_folder, claude_settings, user_files
from office.harnesses.claude_transcript import ClaudeTranscript, stored_usage
from office.harnesses.environment import CLOUDS, Cloud, direct_to_loopback
from office.harnesses.harness import Catalog, Endpoint, Extras, Harness, Launch, Model, Tools, skills_in
from office.harnesses.transcript import Transcript, parse_event
from office.records.runs import Usage

_DISCOVER_NOTHING = (
    "--disable-slash-commands",
    "--restricted",
    "--strict-mcp-config",
)
_FRESH_PROMPT = ("--system-prompt-snapshot", "off")  # Else a continued conversation keeps its first prompt.
# Only the partial messages have a reply's final token count before the run ends.
_EVENTS = ("--print", "--output-format", "stream-json", "--verbose", "--include-partial-messages")
_READING = ("Read", "Grep", "Glob")
_TOOLS: dict[Tools, tuple[str, ...]] = {
    "all": (*_READING, "Edit", "Write", "Bash"),
    "read-only": _READING,
    "none": (),
}
_LONG_CONTEXT = "[1m]"  # After a model's name. Only Claude Code knows it.
_SUBSCRIPTIONS = ("claude.ai", "oauth_token")
# Left alone, it repeats a failing request ten times over three minutes.
_DEFAULTS = {"CLAUDE_CODE_MAX_RETRIES": "3", "DISABLE_AUTOUPDATER": "1", "MCP_TIMEOUT": "120000"}


class ClaudeCode(Harness):
    name = "claude"
    title = "Claude Code"
    adapter = "claude_local"
    adapter_settings = (("engine", "cli"),)  # Paperclip's default engine ignores the command.
    own_variables = re.compile(
        r"CLAUDE_CODE_(USE|SKIP|MAX|DISABLE|CLIENT)_\w+|CLAUDE_(CONFIG_DIR|CODE_OAUTH_TOKEN)"
        r"|CLAUDE_CODE_(CERT_STORE|EFFORT_LEVEL|EXTRA_BODY|ENABLE_PROXY_AUTH_HELPER|PROXY_RESOLVES_HOSTS)"
        r"|(API|BASH_DEFAULT|BASH_MAX|CLAUDE_STREAM_\w+|CLAUDE_CODE_AWS_\w+)_TIMEOUT_MS|MCP_(TOOL_)?TIMEOUT"
        r"|CLAUDE_CODE_\w+_HELPER_TTL_MS|MAX_THINKING_TOKENS|DISABLE_PROMPT_CACHING\w*"
    )
    project_files = (".claude/**", ".mcp.json", "CLAUDE*.md")
    first_events = ("system",)
    login_hint = "Follow Claude Code's own sign-in."
    thinking_key = "effort"
    update_command = "claude update"
    thinking_levels = ("low", "medium", "high", "xhigh", "max")

    def environment(self) -> dict[str, str]:
        own = {name: str(value) for name, value in user_files.table_in(self._settings(), "env").items()}
        return direct_to_loopback({**_DEFAULTS, **self._user_environment(), **own})

    def arguments(self, launch: Launch) -> list[str]:
        tools = _TOOLS[launch.tools]
        allowed = [*tools, *(f"mcp__{name}" for name in launch.mcp_servers)]
        servers = launch.scratch / "mcp.json"
        write_atomic(servers, json.dumps({"mcpServers": launch.mcp_servers}))
        return [
            str(self.program()),
            *(() if launch.interactive else _EVENTS),
            *("--model", launch.model),
            *(("--effort", launch.thinking) if launch.thinking else ()),
            *self._continuing(launch.conversation),
            *("--tools", ",".join(tools)),
            *("--allowedTools", ",".join(allowed)),
            *("--mcp-config", str(servers)),
            *("--system-prompt-file", str(launch.system_prompt)),
            *self._isolation(launch.scratch, launch),
        ]

    def transcript(self, earlier: Usage | None = None) -> Transcript:
        return ClaudeTranscript(earlier)

    def has_conversation(self, conversation: Path) -> bool:
        return any(self._files_of(conversation))

    def conversation_usage(self, conversation: Path) -> list[Usage]:
        return stored_usage(
            event for file in self._files_of(conversation) for event in user_files.read_events(file)
        )

    def secret_files(self) -> list[Path]:
        return [self._folder() / claude_folder.LOGIN]

    def _own_places(self, launch: Launch) -> Rules:
        return {self._folder(): "read", private_dir(self._folder() / "projects"): "write"}

    @contextmanager
    def environment_in(
        self, enclosure: Enclosure, launch: Launch, env: Mapping[str, str]
    ) -> Iterator[dict[str, str]]:
        env = enclosure.environment(env)
        if not launch.interactive:  # Else it goes on after its result, and Paperclip kills the run.
            env = env | {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}
        if launch.thinking:  # The variable outranks the flag.
            env = env | {"CLAUDE_CODE_EFFORT_LEVEL": launch.thinking}
        if not enclosure.confines:
            yield env
            return
        folder = Path(env["TMPDIR"], "claude")
        with claude_folder.standing_in(self._folder(), _state_file(env), folder):
            yield env | {"CLAUDE_CONFIG_DIR": str(folder), "CLAUDE_CODE_TMPDIR": env["TMPDIR"]}

    def login_command(self) -> list[str]:
        return [str(self.program()), "auth", "login"]

    def extras(self) -> Extras:
        servers = user_files.mcp_servers_in(_state_file(self._user_environment()))
        return Extras(skills_in(self._folder() / "skills"), {}, servers)

    def endpoint(self, model: Model) -> Endpoint | None:
        env = self.environment()
        bearer, key = env.get("ANTHROPIC_AUTH_TOKEN"), env.get("ANTHROPIC_API_KEY")
        if model.subscription or model.provider != "anthropic" or not (token := bearer or key):
            return None
        if env.get("ANTHROPIC_CUSTOM_HEADERS") or env.get("CLAUDE_CODE_CLIENT_CERT"):
            return None
        url = env.get("ANTHROPIC_BASE_URL") or "https://api.anthropic.com"
        return Endpoint(url.rstrip("/"), token, model.id, anthropic=True, bearer=bool(bearer))

    def find_model(self, name: str, catalog: Catalog) -> Model | None:
        listed = next((model for model in catalog.models if model.name == name), None)
        if not listed and name.endswith(_LONG_CONTEXT):
            plain = self.find_model(name.removesuffix(_LONG_CONTEXT), catalog)
            return plain and msgspec.structs.replace(plain, name=name)
        # Its list has the newest of each family, and it takes the full name of any other.
        if not listed and catalog.models and "claude-" in name:
            direct = (
                catalog.models[0].provider == "anthropic" and "ANTHROPIC_BASE_URL" not in self.environment()
            )
            if direct and not name.startswith("claude-"):  # Only a cloud or a router has prefixes.
                return None
            return msgspec.structs.replace(catalog.models[0], name=name, id=name, levels=None)
        return listed

    def _named_variables(self, source: Mapping[str, str]) -> list[str]:
        servers = json.dumps(user_files.mcp_servers_in(_state_file(source)))
        return user_files.variables_in(servers + user_files.read_text(_folder_in(source) / "settings.json"))

    def _clouds(self, source: Mapping[str, str]) -> list[Cloud]:
        settings = user_files.read_text(_folder_in(source) / "settings.json")
        return [
            cloud for cloud in CLOUDS if any(name in source or name in settings for name in _switches(cloud))
        ]

    def _clouds_of(self, launch: Launch, env: Mapping[str, str]) -> list[Cloud]:
        return [cloud for cloud in CLOUDS if any(map(env.get, _switches(cloud)))]

    def _probe(self, extensions: Sequence[str], refresh: bool) -> Catalog:
        asked = self._ask("auth", "status")
        try:
            login = json.loads(asked.stdout)
        except ValueError:
            raise self._broken(asked.stderr or asked.stdout) from None
        if not login.get("loggedIn"):
            return Catalog(models=[], default=None)
        listed = self._listed()
        ids = {entry["value"]: entry.get("resolvedModel") or entry["value"] for entry in listed}
        levels = {_id_of(each["value"], ids): tuple(each.get("supportedEffortLevels", ())) for each in listed}
        usual = str(self.environment().get("ANTHROPIC_MODEL") or self._settings().get("model") or "default")
        provider = login.get("apiProvider", "firstParty").replace("firstParty", "anthropic")
        subscription = login.get("authMethod") in _SUBSCRIPTIONS and not (
            login.get("apiKeySource") or self.environment().get("ANTHROPIC_AUTH_TOKEN")
        )
        models = [
            Model(name=name, provider=provider, id=full, subscription=subscription, levels=levels.get(full))
            for name, full in {name: _id_of(name, ids) for name in (*ids, *ids.values(), usual)}.items()
        ]
        in_shell = any(map(self._user_environment().get, ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")))
        return Catalog(models=models, default=usual, by_variable=in_shell and not subscription)

    def _listed(self) -> list[dict[str, Any]]:
        question = {"type": "control_request", "request_id": "models", "request": {"subtype": "initialize"}}
        with tempfile.TemporaryDirectory() as scratch:
            flags = (*_EVENTS, "--input-format", "stream-json", *self._isolation(Path(scratch)))
            done = self._ask(*flags, stdin=json.dumps(question) + "\n")
        for event in filter(None, map(parse_event, done.stdout.split("\n"))):
            answer = user_files.table_in(user_files.table_in(event, "response"), "response")
            if models := user_files.list_in(answer, "models"):
                return models
        raise self._broken(done.stderr)

    def _continuing(self, conversation: Path | None) -> list[str]:
        if conversation is None:
            return ["--no-session-persistence"]
        return ["--resume" if self.has_conversation(conversation) else "--session-id", conversation.name]

    def _files_of(self, conversation: Path) -> list[Path]:
        return sorted(self._folder().glob(f"projects/*/{conversation.name}.jsonl"))

    def _isolation(self, scratch: Path, launch: Launch | None = None) -> list[str]:
        """The list of models is asked for with these flags too, so an old version is known early."""
        project, approved = (launch.project, launch.approved) if launch else (None, ())
        kept = claude_settings.passed_on(self._folder(), project, approved)
        if launch and launch.skills:
            # --restricted keeps Read from it. With --add-dir, each takeover would ask about trust.
            kept.setdefault("permissions", {})["additionalDirectories"] = [str(launch.skills)]
        write_atomic(scratch / "settings.json", json.dumps(kept))
        return [*_DISCOVER_NOTHING, *_FRESH_PROMPT, "--settings", str(scratch / "settings.json")]

    def _login_files(self) -> list[Path]:
        return [self._folder() / claude_folder.LOGIN, self._folder() / "settings.json"]

    def _settings(self) -> dict[str, Any]:
        return user_files.read_settings(self._folder() / "settings.json")

    def _folder(self) -> Path:
        return _folder_in(self._user_environment())


def _folder_in(env: Mapping[str, str]) -> Path:
    return typed_path(env.get("CLAUDE_CONFIG_DIR") or "~/.claude")


def _state_file(env: Mapping[str, str]) -> Path:
    return typed_path(env.get("CLAUDE_CONFIG_DIR") or "~") / ".claude.json"


def _id_of(name: str, ids: Mapping[str, str]) -> str:
    plain = name.removesuffix(_LONG_CONTEXT)
    return (ids.get(name) or ids.get(plain, plain)).removesuffix(_LONG_CONTEXT)


def _switches(cloud: Cloud) -> list[str]:
    words = (cloud.word, "anthropic_aws", "mantle") if cloud.word == "bedrock" else (cloud.word,)
    return [f"CLAUDE_CODE_USE_{word.upper()}" for word in words]
