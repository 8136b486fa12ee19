"""Tokens for servers other than the embedded one. A token goes only to the server that it was given for."""

import os
from pathlib import Path

from office.base import formats
from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.paths import data_dir
from office.base.urls import server_url


class _Tokens(formats.Versioned, kw_only=True):
    by_url: dict[str, str] = {}


def url_from_environment() -> str | None:
    typed = os.environ.get("PAPERCLIP_API_URL", "").strip()
    return server_url(typed) if typed else None


def token_from_environment() -> str | None:
    token = os.environ.get("PAPERCLIP_API_KEY", "").strip()
    return checked_token(token) if token else None


def checked_token(typed: str) -> str:
    token = typed.strip()
    if not (token and token.isascii() and token.isprintable()):
        raise OfficeError("unauthorized", "The token is empty or has a stray character.", "Copy it again.")
    return token


def token_for(url: str) -> str | None:
    """From the environment, else from `office login`, else from the login of Paperclip's own CLI."""
    from office.config.paperclip_cli import saved_token

    given = token_from_environment() if url_from_environment() == url else None
    return given or _stored().by_url.get(url) or saved_token(url)


def is_only_in_environment(url: str) -> bool:
    """Whether a process would get another token, or none, without this one's variables."""
    given = token_from_environment() if url_from_environment() == url else None
    return given is not None and given != _stored().by_url.get(url)


def signed_in_servers() -> list[str]:
    return list(_stored().by_url)


def save_token(url: str, token: str) -> None:
    with locked(_path().with_suffix(".lock"), "saving a token"):
        tokens = _stored()
        if tokens.by_url.get(url) != token:
            tokens.by_url[url] = token
            formats.save(_path(), tokens)


def _stored() -> _Tokens:
    return formats.load(_path(), _Tokens) or _Tokens()


def _path() -> Path:
    return data_dir() / "tokens.json"
