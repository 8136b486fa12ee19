"""One connection to a Paperclip server. Every failure leaves here as an `OfficeError`."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Mapping
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, overload
from urllib.parse import quote, urlsplit

import msgspec

from office import __version__
from office.base.bounded import bounded_values
from office.base.errors import OfficeError
from office.base.urls import is_loopback

if TYPE_CHECKING:  # Imported for the first request: a command that only asks the keeper makes none.
    import httpx

# Where click is installed, httpx also loads a command line of its own, a third of a command's whole time.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]

T = TypeVar("T")
Query = Mapping[str, str | int | None]

_CODES = {401: "unauthorized", 403: "unauthorized", 404: "not-found", 429: "busy"}
_TURN_SECONDS = 10  # How long a request waits in all while Paperclip says to come back later.
# After Postgres has gone down, a pooled connection can give its last error to the next query, once.
_REREADS = 3
_GATEWAY_STATUSES = (502, 503, 504)
# Where Paperclip searches the text that it is sent. It stores an attachment unread.
_SEARCHED = re.compile(r"(?!.*/work-products).*/(issues|approvals)\b")


def timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def part(value: str) -> str:
    """One segment of a path. Whatever it holds, it cannot reach another route."""
    return quote(value, safe="").replace(".", "%2E")


class Paperclip:
    """Paths are given without `/api`. `into` names the type of the reply; without it, plain JSON."""

    def __init__(self, url: str, token: str | None = None, timeout: float = 60) -> None:
        self.url = url.rstrip("/")
        self.token, self._timeout = token, timeout

    @cached_property
    def http(self) -> httpx.Client:
        import httpx

        headers = {"User-Agent": f"office/{__version__}"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        local = is_loopback(self.url)
        if local:
            headers["Accept-Encoding"] = "identity"
        return httpx.Client(
            base_url=f"{self.url}/api",
            headers=headers,
            timeout=httpx.Timeout(self._timeout, connect=min(10, self._timeout)),
            # Loading certificates costs 60 ms, and a plain-HTTP client that follows no redirect needs none.
            verify=urlsplit(self.url).scheme == "https",
            trust_env=not local,
        )

    @overload
    def get(self, path: str, query: Query | None = None) -> Any: ...
    @overload
    def get(self, path: str, query: Query | None = None, *, into: type[T]) -> T: ...
    def get(self, path: str, query: Query | None = None, *, into: Any = Any) -> Any:
        return self._decode(self.send("GET", path, query=query), into)

    @overload
    def post(self, path: str, body: object = None) -> Any: ...
    @overload
    def post(self, path: str, body: object = None, *, into: type[T]) -> T: ...
    def post(self, path: str, body: object = None, *, into: Any = Any) -> Any:
        return self._decode(self.send("POST", path, {} if body is None else body), into)

    @overload
    def patch(self, path: str, body: object) -> Any: ...
    @overload
    def patch(self, path: str, body: object, *, into: type[T]) -> T: ...
    def patch(self, path: str, body: object, *, into: Any = Any) -> Any:
        return self._decode(self.send("PATCH", path, body), into)

    def put(self, path: str, body: object) -> Any:
        return self._decode(self.send("PUT", path, body), Any)

    def delete(self, path: str) -> None:
        self.send("DELETE", path)

    def answers(self, seconds: float) -> bool:
        """Whether any reply comes in that time, be it a refusal."""
        import httpx

        try:
            self.http.get("/health", timeout=seconds)
        except httpx.RequestError:
            return False
        return True

    def close(self) -> None:
        if "http" in vars(self):  # Otherwise this would make a client only to close it.
            self.http.close()

    def send(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Query | None = None,
        headers: Mapping[str, str] | None = None,
        check: bool = True,
    ) -> httpx.Response:
        """The reply as it came. With `check`, one that is not a success is raised."""
        body = bounded_values(body) if _SEARCHED.match(path) else body
        request = self.http.build_request(
            method,
            path,
            params={name: value for name, value in query.items() if value is not None} if query else None,
            content=None if body is None else msgspec.json.encode(body),
            headers={**({} if body is None else {"Content-Type": "application/json"}), **(headers or {})},
        )
        reply, waited = self._exchange(request), 0
        while (pause := _asked_pause(reply)) and (waited := waited + pause) <= _TURN_SECONDS:
            time.sleep(pause)
            reply = self._exchange(request)
        for _ in range(_REREADS if method == "GET" else 0):
            if reply.status_code == 500:
                reply = self._exchange(request)
        if check and not reply.is_success:
            raise self._refusal(reply)
        return reply

    def _exchange(self, request: httpx.Request) -> httpx.Response:
        import httpx

        try:
            try:
                return self.http.send(request)
            except (httpx.ReadError, httpx.RemoteProtocolError):
                if request.method != "GET":
                    raise
                return self.http.send(request)
        except httpx.ReadTimeout as error:
            raise self._unreachable(f"it gave no answer in {self.http.timeout.read:g} s") from error
        except httpx.RequestError as error:
            raise self._unreachable(str(error) or type(error).__name__) from error

    def _decode(self, reply: httpx.Response, into: Any) -> Any:
        try:
            return msgspec.json.decode(reply.content or b"null", type=into)
        except msgspec.DecodeError as error:
            raise OfficeError(
                "bad-reply",
                f"{self.url} did not answer {reply.url.path} as Paperclip does: {error}.",
                "Check the address, and the server's version with `office repair`.",
            ) from error

    def _unreachable(self, cause: str) -> OfficeError:
        return OfficeError(
            "unreachable",
            f"Paperclip at {self.url} cannot be reached: {cause}.",
            "Run `office repair` to see why, then try again.",
        )

    def _refusal(self, reply: httpx.Response) -> OfficeError:
        status, cause = reply.status_code, _cause(reply)
        if status in _GATEWAY_STATUSES:
            return self._unreachable(f"it answered {status}, {cause}")
        code = _CODES.get(status, "refused")
        again = "Try again." if status >= 500 else "Correct that and try again."
        fix = {
            "unauthorized": f"Run `office repair`, or sign in with `office login {self.url}`.",
            "not-found": "Check the name, or run `office repair`.",
            "busy": "Try again in a minute.",
        }.get(code, f"{again} `office server logs` has the embedded server's side.")
        return OfficeError(code, f"Paperclip refused ({status}): {cause}", fix, status=status)


def _asked_pause(reply: httpx.Response) -> int:
    """In seconds. Paperclip works on eight task lists at once, and one event has every keeper ask for one."""
    seconds = reply.headers.get("Retry-After", "")
    return int(seconds) if reply.status_code == 429 and seconds.isdecimal() else 0


def _cause(reply: httpx.Response) -> str:
    try:
        body = reply.json()
    except ValueError:
        body = None
    if not isinstance(body, dict) or "error" not in body:
        moved = reply.headers.get("Location")
        return f"it has moved to {moved}" if moved else reply.reason_phrase
    details = body.get("details")
    faults = [
        f"{'.'.join(map(str, detail.get('path', [])))}: {detail.get('message')}"
        for detail in (details if isinstance(details, list) else [])
        if isinstance(detail, dict)
    ]
    return "; ".join([str(body["error"]), *faults])
