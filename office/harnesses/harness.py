"""What office needs from a harness."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Literal

import msgspec

from office.base import formats
from office.base.clock import now
from office.base.enclosure import Enclosure, Rules
from office.base.environment import shell_environment
from office.base.errors import OfficeError
from office.base.files import change_stamp
from office.base.paths import private_dir, state_dir
from office.base.text import end_of
from office.config.settings import Price
from office.harnesses.environment import (
    Cloud,
    clouds_in,
    is_login_variable,
    logins_in,
    users_path,
    with_logins,
)
from office.harnesses.transcript import Transcript
from office.records.runs import Usage

Tools = Literal["all", "read-only", "none"]
# By name, each as an entry of `mcpServers`: {"command": …, "args": […]}.
McpServers = Mapping[str, Mapping[str, Any]]
# Gives the lines for a run's log that have come since it was last called.
SideEvents = Callable[[], list[str]]

TOO_OLD = "harness-too-old"

_UNKNOWN_FLAG = re.compile(r"(?:unknown option|unexpected argument) '(--[\w-]+)")
_PROBE_SECONDS = 120
_CATALOG_AGE = timedelta(hours=12)


class Launch(msgspec.Struct, frozen=True, kw_only=True):
    """All that decides a harness's arguments. The prompt comes on standard input."""

    model: str
    system_prompt: Path
    scratch: Path  # For files that the arguments name. They may hold secrets.
    tools: Tools = "all"
    mcp_servers: McpServers = {}
    extensions: Sequence[str] = ()
    thinking: str = ""
    conversation: Path | None = None  # Named by a UUID. It is continued when it exists; None keeps nothing.
    interactive: bool = False
    project: Path | None = None  # The user's own folder. What its settings forbid stays forbidden.
    worktree: Path | None = None  # Where the person works, when it is interactive.
    approved: Sequence[Path] = ()  # Those of `Transcript.protected` that the person lets it write.

    @property
    def skills(self) -> Path | None:
        """The role's skills, which lie beside its prompt. The harness's tools must be able to read there."""
        folder = self.system_prompt.parent.resolve() / "skills"
        return folder if folder.is_dir() else None


class Model(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    provider: str
    id: str  # As the provider knows it.
    url: str = ""
    api: str = ""
    subscription: bool = False
    price: Price | None = None  # Where the harness has one.
    levels: tuple[str, ...] | None = None  # Of thinking. None: the harness does not say.

    def no_usage(self) -> Usage:
        """Where a run's count starts."""
        return Usage(provider=self.provider, model=self.id, subscription=self.subscription)


class Catalog(formats.Versioned, kw_only=True):
    """The models that the user can run. Empty when they are not signed in."""

    models: list[Model]
    default: str | None
    on_request: list[Model] = []  # These need no login, and run only for someone who names them.
    by_variable: bool = False  # Only a variable of the shell pays for the default, and no sign-in.
    stamp: str = ""
    probed_at: datetime | None = None


class Endpoint(msgspec.Struct, frozen=True):
    """How another program can call a model. `url` is a base: with /v1 for OpenAI, without for Anthropic."""

    url: str
    token: str
    model: str
    anthropic: bool
    bearer: bool = True  # False: the token goes in x-api-key.


class Extras(msgspec.Struct, frozen=True):
    """The user's own additions to a harness, by name. An agent has only those that its role names."""

    skills: dict[str, Path]
    extensions: dict[str, str]
    mcp_servers: dict[str, dict[str, Any]]


class Harness(ABC):
    name: str
    title: str
    adapter: str  # Paperclip's adapter that starts it.
    adapter_settings: tuple[tuple[str, str], ...] = ()  # What that needs in order to start the launcher.
    carried = False  # The adapter is another harness's, so only office's note on the agent names this one.
    brought_along = False  # office installs it. Any other is the user's own install.
    has_extensions = False
    outruns_a_pipe = False  # It exits without what a full pipe has not taken, so it prints to a file.
    own_variables: re.Pattern[str]
    project_files: tuple[str, ...]  # Globs of what it would obey in a checkout.
    first_events: tuple[str, ...]  # Types of event that only it sends, and sends early.
    cannot: tuple[str, ...] = ()  # What its agents lack.
    login_hint: str
    thinking_key: str  # Where an agent's adapterConfig has the level of thinking.
    update_command = ""  # For the user's own install.
    thinking_levels: tuple[str, ...] = ()  # For a model whose own are not known.

    @abstractmethod
    def arguments(self, launch: Launch) -> list[str]: ...

    @abstractmethod
    def transcript(self, earlier: Usage | None = None) -> Transcript:
        """`earlier` is what the conversation had used before this run. None: that is not known."""

    @abstractmethod
    def has_conversation(self, conversation: Path) -> bool: ...

    @abstractmethod
    def login_command(self) -> list[str]: ...

    @abstractmethod
    def extras(self) -> Extras: ...

    @abstractmethod
    def secret_files(self) -> list[Path]:
        """Where it keeps its login. In a sandbox, no other program sees them."""

    @abstractmethod
    def _own_places(self, launch: Launch) -> Rules:
        """Its settings, and where it keeps a conversation. What is missing of the latter is made."""

    @abstractmethod
    def _probe(self, extensions: Sequence[str], refresh: bool) -> Catalog: ...

    @abstractmethod
    def _login_files(self) -> list[Path]: ...

    @abstractmethod
    def _named_variables(self, source: Mapping[str, str]) -> list[str]:
        """The variables that the user's settings refer to. `source` says where those settings are."""

    @abstractmethod
    def _clouds(self, source: Mapping[str, str]) -> list[Cloud]:
        """Those in which the user's settings put a model."""

    def program(self) -> Path:
        """Raises `not-installed` when there is none."""
        if found := shutil.which(self.name, path=users_path()):
            return Path(found).absolute()
        raise OfficeError(
            "not-installed",
            f"{self.title} is not on your PATH.",
            "Install it, or choose another harness: `office agent set NAME --harness pi`.",
        )

    def logins(self, source: Mapping[str, str]) -> dict[str, str]:
        """The variables of `source` that it needs in order to reach its models."""
        return logins_in(source, self.own_variables, self._named_variables(source), self._clouds(source))

    def environment(self) -> dict[str, str]:
        return self._user_environment()

    def endpoint(self, model: Model) -> Endpoint | None:
        """None: only the harness itself can call this model."""
        return None

    def side_events(self, launch: Launch) -> SideEvents | None:
        """For a harness that does not print all that a transcript needs."""
        return None

    def conversation_usage(self, conversation: Path) -> list[Usage] | None:
        """Of each model call so far, oldest first, as its own file has them. None: it cannot tell."""
        return None

    def explain(self, said: str) -> str:
        """The cause and the next step for an error of Paperclip's adapter. Empty for an unknown one."""
        return ""

    def places(self, launch: Launch, env: Mapping[str, str]) -> Rules:
        """What it needs in a sandbox. It renews its login by itself, so it may write that."""
        clouds = self._clouds_of(launch, env)
        read = [launch.scratch, launch.system_prompt.parent, *(cloud.logins for cloud in clouds)]
        read += (self.program().resolve().parent, *map(Path, filter(os.path.isabs, launch.extensions)))
        launch.scratch.mkdir(parents=True, exist_ok=True)
        logins: Rules = dict.fromkeys(self.secret_files(), "write")
        return {**dict.fromkeys(read, "read"), **self._own_places(launch), **logins}

    @contextmanager
    def environment_in(
        self, enclosure: Enclosure, launch: Launch, env: Mapping[str, str]
    ) -> Iterator[dict[str, str]]:
        """The environment to start it with. It may name files that last only so long."""
        yield enclosure.environment(env)

    def installed(self) -> bool:
        try:
            self.program()
        except OfficeError:
            return False
        return True

    def catalog(self, extensions: Sequence[str] = (), refresh: bool = False) -> Catalog:
        """The harness's own list, asked for again only when a login or a setting has changed."""
        path = state_dir() / "models" / f"{self.name}-{_digest(list(extensions))[:8]}.json"
        try:
            kept = None if refresh else formats.load(path, Catalog)
        except OfficeError:  # It is only a cache.
            kept = None
        fresh = kept and kept.probed_at and now() - kept.probed_at < _CATALOG_AGE
        if kept and fresh and kept.stamp == self._stamp():
            return kept
        catalog = self._probe(extensions, refresh)
        # Stamped afterwards, because a harness creates its files when it first starts.
        catalog.stamp, catalog.probed_at = self._stamp(), now()
        formats.save(path, catalog)
        return catalog

    def models(self, extensions: Sequence[str] = (), refresh: bool = False) -> list[str]:
        return [model.name for model in self.catalog(extensions, refresh).models]

    def signed_in(self) -> bool:
        return self.installed() and bool(self.models())

    def find_model(self, name: str, catalog: Catalog) -> Model | None:
        """By its full name, or by an id that only one provider has."""
        exact = [model for model in (*catalog.models, *catalog.on_request) if model.name == name]
        matches = exact[:1] or [model for model in catalog.models if model.id == name]
        return matches[0] if len(matches) == 1 else None

    def _user_environment(self) -> dict[str, str]:
        return with_logins(self.logins(shell_environment()))

    def _clouds_of(self, launch: Launch, env: Mapping[str, str]) -> list[Cloud]:
        return clouds_in(launch.model.partition("/")[0])

    def _stamp(self) -> str:
        logins = {name: value for name, value in self.environment().items() if is_login_variable(name)}
        return _digest([logins, [change_stamp(path) for path in (self.program(), *self._login_files())]])

    def _ask(
        self, *arguments: str, stdin: str = "", env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[str]:
        """Run the program for an answer that costs no tokens. Its warnings stay apart, on stderr."""
        # A file, because a program may exit before a pipe has taken the end of a long answer.
        with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile() as answer:
            try:
                done = subprocess.run(
                    [self.program(), *arguments],
                    input=stdin,
                    cwd=empty,
                    env=env or self.environment(),
                    stdout=answer,
                    stderr=subprocess.PIPE,
                    encoding="utf-8",
                    errors="replace",
                    timeout=_PROBE_SECONDS,
                    start_new_session=True,
                    check=False,
                )
            except (subprocess.TimeoutExpired, OSError) as error:
                raise self._broken(str(error)) from error
            answer.seek(0)
            done.stdout = answer.read().decode(errors="replace")
            return done

    def _broken(self, said: str) -> OfficeError:
        if self.update_command and (flag := _UNKNOWN_FLAG.search(said)):
            message = f"{self.title} at {self.program()} is too old: it lacks {flag[1]}."
            return OfficeError(TOO_OLD, message, f"Update it with `{self.update_command}`.")
        return OfficeError(
            "harness-failed",
            f"{self.title} did not list its models: {end_of(said.strip(), 400) or 'it said nothing'}",
            f"Start {self.program()} yourself to see what it needs.",
        )


def skills_in(*folders: Path) -> dict[str, Path]:
    return {file.parent.name: file.parent for folder in folders for file in sorted(folder.glob("*/SKILL.md"))}


def link(path: Path, target: Path) -> None:
    private_dir(path.parent)
    path.unlink(missing_ok=True)
    path.symlink_to(target)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
