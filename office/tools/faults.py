"""Why a call failed, and the line that the server logs for each call."""

from enum import StrEnum

import msgspec


class Cause(StrEnum):
    # Rejected on this machine, before any request.
    ARGUMENTS = "bad-arguments"
    UNKNOWN_TOOL = "unknown-tool"
    HARNESS = "rejected-by-harness"
    GUARD = "guard"
    # The call was made and was wrong.
    NOT_FOUND = "not-found"
    FORBIDDEN = "forbidden"
    REFUSED = "refused"
    GIT = "git"
    BUILT_IN = "built-in-tool"
    # Not the caller's doing.
    THROTTLED = "throttled"
    PROVIDER = "model-call-repeated"
    SERVER = "server-error"
    UNREACHABLE = "unreachable"
    INTERNAL = "tool-fault"


LOCAL = (Cause.ARGUMENTS, Cause.UNKNOWN_TOOL, Cause.HARNESS)
ENVIRONMENT = (Cause.THROTTLED, Cause.PROVIDER, Cause.SERVER, Cause.UNREACHABLE, Cause.INTERNAL)


class ToolError(Exception):
    """The message goes to the model."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause


def cause_of_status(status: int) -> Cause:
    known = {401: Cause.FORBIDDEN, 403: Cause.FORBIDDEN, 404: Cause.NOT_FOUND, 429: Cause.THROTTLED}
    return known.get(status, Cause.SERVER if status >= 500 else Cause.REFUSED)


class Call(msgspec.Struct, frozen=True):
    tool: str
    cause: Cause | None  # None: it succeeded.
    wire_bytes: int  # The bodies of Paperclip's replies.
    reply_bytes: int  # What the server handed to the harness.
    capped: bool = False  # The reply was cut at the server's limit.
