"""The raw surface: one HTTP tool over the endpoints of the declared ones, with replies as they come."""

from collections.abc import Mapping
from typing import Any, Literal
from urllib.parse import parse_qsl

from office.tools.declaration import Arguments, Tool
from office.tools.declared import ENDPOINTS
from office.tools.endpoints import Endpoint, Request
from office.tools.faults import ToolError, cause_of_status
from office.tools.link import Link


class Http(Arguments, frozen=True):
    method: Literal["GET", "POST", "PATCH", "PUT", "DELETE"]
    path: str
    body: dict[str, Any] | None = None


def _send(given: Http, link: Link) -> str:
    path, _, query = given.path.partition("?")
    fields = dict(parse_qsl(query, keep_blank_values=True))
    answer = link.send(Request(given.method, path.removeprefix("/api"), fields, given.body or None))
    text = answer.body.decode(errors="replace")
    if not answer.ok:
        raise ToolError(cause_of_status(answer.status), f"HTTP {answer.status}: {text}")
    return text


def _line(endpoint: Endpoint) -> str:
    fields = _fields("Query", endpoint.query) + _fields("Body", endpoint.body)
    return f"{endpoint.method} /api{endpoint.path}: {endpoint.summary}.{fields}"


def _fields(place: str, fields: Mapping[str, str]) -> str:
    listed = ", ".join(f"{name} ({hint})" if hint else name for name, hint in fields.items())
    return f" {place}: {listed}." if fields else ""


_INTRODUCTION = (
    "Call Paperclip's HTTP API. A task is an issue there. {task} is its key or UUID; {company} is the "
    "companyId of any task. Put the query in the path. Endpoints:"
)
HTTP: Tool[Http, Link] = Tool(
    "http", "\n".join([_INTRODUCTION, *map(_line, ENDPOINTS)]), Http, endpoints=ENDPOINTS, send=_send
)
