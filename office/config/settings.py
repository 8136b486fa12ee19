"""The user's own settings, for all their offices."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from office.base.files import write_atomic
from office.base.paths import config_dir
from office.config import toml_file
from office.config.project import Dollars


class Price(msgspec.Struct, frozen=True, kw_only=True):
    """Dollars per million tokens."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    version: int = 1
    theme: str = ""
    notify: Literal["bell", "desktop", "off"] = "bell"
    notify_command: str = ""  # Gets each alert as JSON on stdin.
    poll_seconds: Annotated[float, msgspec.Meta(ge=0)] = 60  # While live events arrive. 0 turns polling off.
    keys: dict[str, str] = {}
    prices: dict[str, Price] = {}


def settings_path() -> Path:
    return config_dir() / "settings.toml"


def load() -> Settings:
    path = settings_path()
    return toml_file.read(path, Settings) if path.exists() else Settings()


def save_value(keys: tuple[str, ...], value: object) -> None:
    path = settings_path()
    if not path.exists():
        write_atomic(path, "version = 1\n")
    toml_file.write_value(path, keys, value)
