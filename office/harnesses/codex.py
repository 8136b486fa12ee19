"""Codex: the user's own install, with their own login.

Nothing keeps the AGENTS.md of its home folder out of a prompt. So each run has a home of its own, with
office's settings, those of the user's that choose a model, and links to the login and the conversation.
"""

import json
import re
import sys
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import office
from office.base.enclosure import Enclosure, Rules
from office.base.environment import picked
from office.base.errors import OfficeError
from office.base.files import write_atomic
from office.base.paths import private_dir, typed_path
from office.harnesses import user_files
from office.harnesses.carrier import CARRIER
from office.harnesses.codex_naming import name_thread
from office.harnesses.codex_rollout import Replies, rollouts_in, thread_of
from office.harnesses.codex_transcript import CodexTranscript
from office.harnesses.environment import Cloud, clouds_in
from office.harnesses.harness import Catalog, Extras, Harness, Launch, Model, SideEvents, link, skills_in
from office.harnesses.transcript import Transcript
from office.records.runs import Usage

_LOGIN, _CONFIG = "auth.json", "config.toml"
_OWN_PROVIDER = "openai"
_KEY_VARIABLES = ("CODEX_API_KEY", "CODEX_ACCESS_TOKEN")
_MODEL_SETTINGS = (
    *("model_provider", "model_providers", "openai_base_url", "chatgpt_base_url", "service_tier"),
    *("forced_login_method", "forced_chatgpt_workspace_id", "model_verbosity"),
    *("model_reasoning_effort", "model_reasoning_summary"),
    *("model_context_window", "model_auto_compact_token_limit"),
)
_DISCOVER_NOTHING = {
    "project_doc_max_bytes": 0,
    "skills": {"include_instructions": False, "bundled": {"enabled": False}},
    "web_search": "disabled",
    "agents": {"enabled": False},
    "tools": {"experimental_request_user_input": {"enabled": False}},
    "analytics": {"enabled": False},
    "check_for_update_on_startup": False,
    "tui": {"show_tooltips": False, "auto_recap": False},
    "approval_policy": "never",
    "allow_login_shell": False,  # A profile would take the worktree's programs off the PATH.
}
_FEATURES_OFF = (
    *("apps", "plugins", "hooks", "goals", "tool_suggest", "image_generation", "sleep_tool"),
    *("shell_snapshot", "daemon_auto_start", "unbounded_connection_retries"),
    # With these, a continued conversation keeps its first prompt beside the new one.
    *("incremental_tools", "incremental_tools_legacy", "incremental_tools_legacy_gcp"),
)
_AS_DECLARED = {
    "required": True,
    "startup_timeout_sec": 120,
    "default_tools_approval_mode": "approve",
    # Left alone, its own models are not shown the tools, and must search for them.
    "omit_tools_from": ["deferred", "code_mode"],
}


class Codex(Harness):
    name = "codex"
    title = "Codex"
    adapter = CARRIER
    carried = True
    own_variables = re.compile(
        r"CODEX_(HOME|API_KEY|ACCESS_TOKEN|CA_CERTIFICATE)|OPENAI_(ORGANIZATION|PROJECT)"
    )
    project_files = (".codex/**", ".agents/**", "AGENTS*.md")
    first_events = ("thread.started",)
    login_hint = "Follow Codex's own sign-in."
    thinking_key = "thinking"
    update_command = "codex update"
    cannot = ("a price from Codex: its costs are estimated from its tokens",)

    def arguments(self, launch: Launch) -> list[str]:
        earlier = rollouts_in(launch.conversation) if launch.conversation else []
        resume = ["resume", thread_of(earlier[0])] if earlier else []
        if launch.interactive:
            return [str(self.program()), *resume]
        return [str(self.program()), "exec", "--json", "--skip-git-repo-check", *resume, "-"]

    @contextmanager
    def environment_in(
        self, enclosure: Enclosure, launch: Launch, env: Mapping[str, str]
    ) -> Iterator[dict[str, str]]:
        import tomlkit  # Slow to load, and every command loads this module.

        home, env = _home(launch), enclosure.environment(env)
        link(home / _LOGIN, self._folder() / _LOGIN)
        link(home / "sessions", _sessions(launch))
        write_atomic(home / _CONFIG, tomlkit.dumps(self._config_for(launch, env)))
        env["CODEX_HOME"] = str(home)
        if launch.interactive and (earlier := rollouts_in(_sessions(launch))):
            name_thread(enclosure.command([self.program(), "app-server"]), env, home, thread_of(earlier[0]))
        yield env

    def transcript(self, earlier: Usage | None = None) -> Transcript:
        return CodexTranscript(earlier or Usage())

    def side_events(self, launch: Launch) -> SideEvents:
        return Replies(_sessions(launch)).read_new

    def conversation_usage(self, conversation: Path) -> list[Usage]:
        transcript, lines = CodexTranscript(Usage()), Replies(conversation, from_the_start=True).read_new()
        return [entry.usage for line in lines for entry in transcript.feed(line) if entry.usage]

    def has_conversation(self, conversation: Path) -> bool:
        return bool(rollouts_in(conversation))

    def secret_files(self) -> list[Path]:
        return [self._folder() / _LOGIN]

    def login_command(self) -> list[str]:
        return [str(self.program()), "login"]

    def extras(self) -> Extras:
        skills = skills_in(Path.home() / ".agents" / "skills", self._folder() / "skills")
        return Extras(skills, {}, user_files.tables_in(_whole_config(self._folder()), "mcp_servers"))

    def find_model(self, name: str, catalog: Catalog) -> Model | None:
        listed = super().find_model(name, catalog)
        if name and not listed and catalog.models and catalog.models[0].provider != _OWN_PROVIDER:
            # It cannot list the models of another provider.
            return Model(name=name, provider=catalog.models[0].provider, id=name)
        return listed

    def _own_places(self, launch: Launch) -> Rules:
        reader = [Path(sys.prefix), Path(office.__file__).parents[1]] if launch.tools == "read-only" else []
        return {**dict.fromkeys(reader, "read"), _home(launch): "write", _sessions(launch): "write"}

    def _config_for(self, launch: Launch, env: Mapping[str, str]) -> dict[str, Any]:
        theirs, has_shell = _config(self._folder()), launch.tools == "all"
        servers = {
            **launch.mcp_servers,
            **({"files": _reader(launch)} if launch.tools == "read-only" else {}),
        }
        return {
            **{key: theirs[key] for key in _MODEL_SETTINGS if key in theirs},
            **({"model_reasoning_effort": launch.thinking} if launch.thinking else {}),
            **_DISCOVER_NOTHING,
            # Its screen would ask, and a yes would load the settings that an agent left in the worktree.
            # In the sandbox it cannot tell which project the worktree belongs to.
            "projects": {
                str(each): {"trust_level": "untrusted"} for each in (launch.project, launch.worktree) if each
            },
            # Its screen would also offer a newer model, unless it has offered that one before.
            "notice": {"model_migrations": self._successors() if launch.interactive else {}},
            "model": launch.model,
            "model_instructions_file": str(launch.system_prompt),
            # Its own sandbox for writing cannot commit in a linked worktree. office has one that can.
            "sandbox_mode": "danger-full-access" if has_shell else "read-only",
            "features": dict.fromkeys(_FEATURES_OFF, False)
            | {"shell_tool": has_shell, "view_image": has_shell},
            "mcp_servers": {
                # A server inherits only the variables that are named.
                name: {**server, **_AS_DECLARED, **({"env_vars": sorted(env)} if "command" in server else {})}
                for name, server in servers.items()
            },
        }

    def _probe(self, extensions: Sequence[str], refresh: bool) -> Catalog:
        config, env = _config(self._folder()), self.environment()
        login = user_files.read_settings(self._folder() / _LOGIN)
        provider = str(config.get("model_provider") or _OWN_PROVIDER)
        own = user_files.tables_in(config, "model_providers").get(provider, {})
        with_openai = provider == _OWN_PROVIDER or bool(own.get("requires_openai_auth"))
        stored, by_key = login.get("tokens") or login.get("OPENAI_API_KEY"), any(map(env.get, _KEY_VARIABLES))
        if with_openai and not (stored or by_key):
            self._refuse_a_keyring(config)
            return Catalog(models=[], default=None)
        if own.get("env_key") and not env.get(own["env_key"]):
            return Catalog(models=[], default=None)
        usual = [str(config["model"])] if config.get("model") else []
        levels = self._listed(refresh) if with_openai or not usual else {}
        names = [*usual, *levels]
        subscription = with_openai and not env.get("CODEX_API_KEY") and not login.get("OPENAI_API_KEY")
        models = [
            Model(name=name, provider=provider, id=name, subscription=subscription, levels=levels.get(name))
            for name in dict.fromkeys(names)
        ]
        return Catalog(models=models, default=next(iter(names), None), by_variable=with_openai and not stored)

    def _listed(self, refresh: bool) -> dict[str, tuple[str, ...]]:
        """Its models, each with its levels of thinking."""
        done = self._ask("debug", "models", *(() if refresh else ["--bundled"]))
        try:
            models = sorted(json.loads(done.stdout)["models"], key=lambda model: model["priority"])
            return {
                model["slug"]: tuple(each["effort"] for each in model.get("supported_reasoning_levels", ()))
                for model in models
                if model["visibility"] == "list"
            }
        except (ValueError, KeyError, TypeError):
            raise self._broken(done.stderr) from None

    def _successors(self) -> dict[str, str]:
        with suppress(OfficeError, ValueError, KeyError, TypeError):
            models = json.loads(self._ask("debug", "models").stdout)["models"]
            return {model["slug"]: model["upgrade"]["model"] for model in models if model.get("upgrade")}
        return {}

    def _refuse_a_keyring(self, config: Mapping[str, Any]) -> None:
        if (
            config.get("cli_auth_credentials_store", "file") != "file"
            and not self._ask("login", "status").returncode
        ):
            raise OfficeError(
                "harness-failed",
                "Codex keeps your login in the system's keyring, where a run cannot use it.",
                f'Set cli_auth_credentials_store = "file" in {self._folder() / _CONFIG}, then sign in again.',
            )

    def _named_variables(self, source: Mapping[str, str]) -> list[str]:
        config, names = _whole_config(_folder_in(source)), []
        for kind in ("model_providers", "mcp_servers"):
            for table in user_files.tables_in(config, kind).values():
                names += [table.get("env_key"), table.get("bearer_token_env_var")]
                names += [*user_files.table_in(table, "env_http_headers").values()]
                names += user_files.list_in(table, "env_vars")
        return [name for name in names if isinstance(name, str)]

    def _clouds(self, source: Mapping[str, str]) -> list[Cloud]:
        return clouds_in(str(_whole_config(_folder_in(source)).get("model_provider")))

    def _clouds_of(self, launch: Launch, env: Mapping[str, str]) -> list[Cloud]:
        return self._clouds(env)

    def _login_files(self) -> list[Path]:
        return [self._folder() / _LOGIN, self._folder() / _CONFIG]

    def _folder(self) -> Path:
        return _folder_in(self.environment())


def _folder_in(env: Mapping[str, str]) -> Path:
    return typed_path(env.get("CODEX_HOME") or "~/.codex").absolute()


def _config(folder: Path) -> dict[str, Any]:
    """Codex never sees this file in a run, so it cannot do the complaining."""
    try:
        return tomllib.loads(user_files.read_text(folder / _CONFIG))
    except tomllib.TOMLDecodeError as error:
        raise OfficeError(
            "harness-failed", f"{folder / _CONFIG} is not valid TOML: {error}.", "Mend it."
        ) from None


def _whole_config(folder: Path) -> dict[str, Any]:
    """For what must work for the other harnesses, whatever state this file is in."""
    with suppress(OfficeError):
        return _config(folder)
    return {}


def _home(launch: Launch) -> Path:
    return private_dir(launch.scratch / "codex")


def _sessions(launch: Launch) -> Path:
    return private_dir(launch.conversation or launch.scratch / "sessions")


def _reader(launch: Launch) -> dict[str, Any]:
    """Codex reads files only through its shell, so an agent without one gets office's tools for that."""
    arguments = ["-P", "-m", "office.tools.reader", str(launch.skills or "")]
    return {"command": sys.executable, "args": arguments, "env": picked(["PYTHONPATH"])}
