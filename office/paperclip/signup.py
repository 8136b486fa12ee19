"""Getting into the embedded server without a browser: its health, the owner's cookie, an admin's token."""

import time
from contextlib import closing

from office.base.errors import OfficeError
from office.paperclip.client import Paperclip

_SIGN_IN_ATTEMPTS = 4
_SIGN_IN_WINDOW_SECONDS = 10


def health(url: str, token: str | None = None, timeout: float = 30) -> str:
    """Paperclip's word (`ok`, `starting`, `unhealthy`), or `silent` when nothing answers as it does."""
    with closing(Paperclip(url, token, timeout)) as api:
        try:
            return str(api.send("GET", "/health", check=False).json()["status"])
        except (OfficeError, ValueError, KeyError, TypeError):
            return "silent"


def sign_in(url: str, email: str, password: str) -> str:
    """The Cookie header of a new session."""
    body = {"email": email, "password": password}
    with closing(Paperclip(url, timeout=120)) as api:
        for attempts_left in reversed(range(_SIGN_IN_ATTEMPTS)):
            try:
                reply = api.send("POST", "/auth/sign-in/email", body, headers={"Origin": url})
                break
            except OfficeError as error:
                if error.code != "busy" or not attempts_left:
                    raise
                time.sleep(_SIGN_IN_WINDOW_SECONDS)
    return "; ".join(cookie.partition(";")[0] for cookie in reply.headers.get_list("Set-Cookie"))


def new_admin_token(url: str, cookie: str) -> str:
    """Make the signed-in user the server's admin, unless that was done before, and give them a token."""
    headers = {"Origin": url, "Cookie": cookie}
    with closing(Paperclip(url, timeout=120)) as api:
        try:
            api.send("POST", "/bootstrap/claim", {}, headers=headers)
        except OfficeError as error:
            if error.details.get("status") != 409:
                raise
        key = api.send("POST", "/board-api-keys", {"name": "office", "expiresAt": None}, headers=headers)
        return str(key.json()["token"])
