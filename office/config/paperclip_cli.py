"""What Paperclip's own CLI has saved for this user. Only the user's own files count, never a repository's."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from office.base.errors import OfficeError
from office.base.files import read_typed_text
from office.base.paths import typed_path
from office.base.urls import server_url


def named_servers() -> list[str]:
    """The current profile's server, those with a saved login, then the local instances. No port is tried."""
    typed = [_profile().get("apiBase"), *_logins()]
    for instance in sorted((_home() / "instances").glob("*/")):
        # config.json keeps the old port when the server had to move to another.
        port = _read(instance / "runtime-info.json").get("port")
        port = port or _table(_read(instance / "config.json"), "server").get("port")
        typed.append(port and f"http://127.0.0.1:{port}")
    by_identity: dict[str, str] = {}
    for url in filter(None, map(_url, typed)):
        by_identity.setdefault(_identity(url), url)
    return list(by_identity.values())


def saved_token(url: str) -> str | None:
    profile = _profile()
    variable = profile.get("apiKeyEnvVarName") if _same(profile.get("apiBase"), url) else None
    logins = _logins()
    saved = (_table(logins, base).get("token") for base in logins if _same(base, url))
    tokens = (os.environ.get(str(variable)) if variable else None, *saved)
    return next(
        (each for each in tokens if isinstance(each, str) and each.isascii() and each.isprintable()), None
    )


def saved_company(url: str) -> str | None:
    profile = _profile()
    return (
        str(profile["companyId"]) if profile.get("companyId") and _same(profile.get("apiBase"), url) else None
    )


def _home() -> Path:
    return typed_path(os.environ.get("PAPERCLIP_HOME") or "~/.paperclip")


def _profile() -> dict[str, Any]:
    context = _read(Path(os.environ.get("PAPERCLIP_CONTEXT") or _home() / "context.json"))
    return _table(_table(context, "profiles"), str(context.get("currentProfile") or "default"))


def _logins() -> dict[str, Any]:
    return _table(_read(Path(os.environ.get("PAPERCLIP_AUTH_STORE") or _home() / "auth.json")), "credentials")


def _read(path: Path) -> dict[str, Any]:
    """Another program's file: one that is missing or damaged names nothing."""
    with suppress(OfficeError, ValueError):
        if isinstance(found := json.loads(read_typed_text(path)), dict):
            return found
    return {}


def _table(parent: dict[str, Any], key: str) -> dict[str, Any]:
    return found if isinstance(found := parent.get(key), dict) else {}


def _url(typed: object) -> str | None:
    with suppress(OfficeError):
        return server_url(typed) if isinstance(typed, str) else None
    return None


def _same(typed: object, url: str) -> bool:
    return _identity(_url(typed) or "") == _identity(url)


def _identity(url: str) -> str:
    return url.replace("://localhost:", "://127.0.0.1:")
