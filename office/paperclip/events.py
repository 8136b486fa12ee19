"""A company's live events. They are hints: none carries a whole task, and missed ones are not replayed."""

from collections.abc import Iterator
from typing import Any

import msgspec

from office.base.errors import OfficeError
from office.base.urls import is_loopback
from office.paperclip.client import part


class Event(msgspec.Struct, frozen=True):
    type: str
    payload: dict[str, Any] = {}


class EventStream:
    """Connects when made. Iterating blocks, and ends when either side closes."""

    def __init__(self, url: str, company_id: str, headers: dict[str, str]) -> None:
        from websockets.exceptions import InvalidStatus, WebSocketException
        from websockets.sync.client import connect

        address = f"ws{url.removeprefix('http')}/api/companies/{part(company_id)}/events/ws"
        try:
            self._socket = connect(
                address,
                additional_headers=headers,
                proxy=None if is_loopback(url) else True,
                compression=None,
                open_timeout=30,
                close_timeout=1,
                max_size=None,
            ).__enter__()
        except (OSError, WebSocketException) as error:
            refused = isinstance(error, InvalidStatus) and error.response.status_code in (401, 403)
            code = "unauthorized" if refused else "unreachable"
            raise OfficeError(
                code, f"No live events from {url}: {error}.", "office polls instead."
            ) from error

    def __iter__(self) -> Iterator[Event]:
        from websockets.exceptions import ConnectionClosed

        try:
            for message in self._socket:
                yield msgspec.json.decode(message, type=Event)
        except (ConnectionClosed, msgspec.DecodeError):
            self.close()

    def answers(self, seconds: float) -> bool:
        from websockets.exceptions import ConnectionClosed

        try:
            return self._socket.ping().wait(seconds)
        except ConnectionClosed:
            return False

    def close(self) -> None:
        self._socket.close()
