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
    if not (token.isascii() and token.isprintable()):
        raise OfficeError(
            "unauthorized", "PAPERCLIP_API_KEY holds characters that no token has.", "Copy it again."
        )
    return token or None


def token_for(url: str) -> str | None:
    given = token_from_environment() if url_from_environment() == url else None
    return given or (formats.load(_path(), _Tokens) or _Tokens()).by_url.get(url)


def save_token(url: str, token: str) -> None:
    with locked(_path().with_suffix(".lock"), "saving a token"):
        tokens = formats.load(_path(), _Tokens) or _Tokens()
        if tokens.by_url.get(url) != token:
            tokens.by_url[url] = token
            formats.save(_path(), tokens)


def _path() -> Path:
    return data_dir() / "tokens.json"
