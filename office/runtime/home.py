"""The embedded server's folder: what is where, and whether its two processes live."""

import os
from pathlib import Path
from typing import Literal

import msgspec

from office.base import formats, paths
from office.base.daemons import is_held
from office.base.errors import OfficeError
from office.base.formats import Versioned

Part = Literal["paperclip", "postgres"]

OWNER_EMAIL = "owner@office.invalid"
UNKNOWN_VERSION = "unknown"


def _secret() -> str:
    return os.urandom(24).hex()


class Secrets(Versioned):
    database_password: str = msgspec.field(default_factory=_secret)
    owner_password: str = msgspec.field(default_factory=_secret)
    auth_secret: str = msgspec.field(default_factory=_secret)
    agent_secret: str = msgspec.field(default_factory=_secret)
    token: str = ""


class State(Versioned):
    port: int = 0
    database_port: int = 0
    # The newest Paperclip that has been started on this data, and so may have migrated it.
    paperclip_version: str = ""
    ready: bool = False
    pid: int | None = None
    started: float = 0
    tree: dict[str, str] = {}
    honours_fences: bool = False  # It was started with `git.server_git`, as older installs did not.

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


class ServerHome(msgspec.Struct, frozen=True):
    root: Path

    @classmethod
    def current(cls) -> "ServerHome":
        return cls((paths.data_dir() / "server").resolve())

    @property
    def data(self) -> Path:
        """All that a backup holds."""
        return self.root / "data"

    @property
    def database(self) -> Path:
        return self.data / "postgres"

    @property
    def secrets_file(self) -> Path:
        return self.data / "secrets.json"

    @property
    def backups(self) -> Path:
        return self.root / "backups"

    @property
    def lock(self) -> Path:
        return self.root / "start.lock"

    @property
    def cookie_file(self) -> Path:
        return self.root / "cookie"

    def log(self, part: Part) -> Path:
        return self.root / f"{part}.log"

    def life_lock(self, part: Part) -> Path:
        return self.root / f"{part}.alive"

    def alive(self, part: Part) -> bool:
        return is_held(self.life_lock(part))

    def state(self) -> State:
        try:
            return formats.load(self.root / "state.json", State) or State()
        except OfficeError as error:
            if error.code != "bad-record":
                raise
            return State(paperclip_version=UNKNOWN_VERSION)  # The next start finds out the rest.

    def secrets(self) -> Secrets | None:
        return formats.load(self.secrets_file, Secrets)

    def save(self, value: State | Secrets) -> None:
        formats.save(self.root / "state.json" if isinstance(value, State) else self.secrets_file, value)
