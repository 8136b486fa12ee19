"""What child processes may inherit."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy")
# What a download needs behind a proxy or a private certificate authority.
NETWORK_VARIABLES = (
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "PIP_CERT",
    "AWS_CA_BUNDLE",
    "NODE_USE_SYSTEM_CA",
    "NODE_USE_ENV_PROXY",
    *PROXY_VARIABLES,
    "NO_PROXY",
    "no_proxy",
)


_SHELL: ContextVar[Mapping[str, str]] = ContextVar("shell", default=os.environ)


def shell_environment() -> Mapping[str, str]:
    """That of the shell for which this thread works. Outside the keeper, it is the process's own."""
    return _SHELL.get()


@contextmanager
def working_for(shell: Mapping[str, str]) -> Iterator[None]:
    token = _SHELL.set(shell)
    try:
        yield
    finally:
        _SHELL.reset(token)


def picked(names: Iterable[str], source: Mapping[str, str] | None = None) -> dict[str, str]:
    source = shell_environment() if source is None else source
    return {name: source[name] for name in names if name in source}


def without_paperclip(source: Mapping[str, str] | None = None) -> dict[str, str]:
    """The environment for a check, a set-up step or a shell: no Paperclip token or secret."""
    return {
        name: value
        for name, value in (shell_environment() if source is None else source).items()
        # Paperclip's CLI can be told to read its token from a variable of any name.
        if not name.startswith(("PAPERCLIP_", "BETTER_AUTH_")) and not value.strip().startswith("pcp_")
    }


def machine_name() -> str:
    return os.uname().nodename
