"""The last check before a request leaves. It is compiled from the declarations, and serves both surfaces."""

import re
from collections.abc import Iterable

from office.base.text import start_of
from office.tools.endpoints import Endpoint, Request
from office.tools.faults import Cause, ToolError

# A key or a UUID. With no dot, slash, percent sign or question mark, it cannot lead to another route.
_SEGMENT = "[A-Za-z0-9][A-Za-z0-9-]{0,63}"
_ONLY_VALUE = {"kind": "ask_user_questions"}


class Guard:
    def __init__(self, endpoints: Iterable[Endpoint], company_id: str, project_id: str) -> None:
        self._pinned = {**_ONLY_VALUE, "projectId": project_id}
        self._routes = [
            (re.compile(endpoint.path.format(task=_SEGMENT, company=re.escape(company_id))), endpoint)
            for endpoint in endpoints
        ]

    def admit(self, request: Request) -> Request:
        """The request as it is to be sent."""
        endpoint = self._endpoint(request)
        for place, sent, known in (
            ("query", request.query, endpoint.query),
            ("body", request.body or {}, endpoint.body),
        ):
            if unknown := sorted(set(sent) - set(known)):
                allowed = ", ".join(known) or "nothing"
                raise _rejection(f"the {place} cannot hold {', '.join(unknown)}. It takes {allowed}")
            for name, value in self._pinned.items():
                if name in known and sent.get(name) != value:
                    raise _rejection(f"{name} in the {place} must be {value}")
        return (
            request._replace(body={**(request.body or {}), **endpoint.always}) if endpoint.always else request
        )

    def _endpoint(self, request: Request) -> Endpoint:
        for pattern, endpoint in self._routes:
            if endpoint.method == request.method and pattern.fullmatch(request.path):
                return endpoint
        raise _rejection(f"{request.method} {start_of(request.path, 200)!r} is not one of your endpoints")


def _rejection(why: str) -> ToolError:
    return ToolError(Cause.GUARD, f"Not sent: {why}.")
