"""Server addresses as people type them."""

import socket
from urllib.parse import urlsplit

from office.base.errors import usage_error


def server_url(typed: str) -> str:
    """One spelling per server: with a scheme, in lower case, without `/api` or a closing slash."""
    text = typed.strip()
    example = "Give it like http://127.0.0.1:3100."
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        host = (parts.hostname or "").encode("idna").decode()
        if host.replace(".", "").isdigit():
            socket.inet_pton(socket.AF_INET, host)
    except (ValueError, OSError):
        valid = False
    if not valid or not text.isprintable() or " " in text or parts.query or parts.fragment:
        raise usage_error("That is not the address of a server.", example)
    if "@" in parts.netloc:
        raise usage_error("A server's address cannot hold a password.", "Sign in with `office login URL`.")
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/').removesuffix('/api')}"


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")
