"""MCP over standard input and output: one JSON-RPC message a line.

The SDK's server takes a second of CPU to import, and this one starts with every run. Tests drive it with the
SDK's client.
"""

import json
from collections.abc import Callable, Iterable
from typing import Any, BinaryIO

from office import __version__
from office.tools.entry import SERVER_NAME
from office.tools.faults import Call
from office.tools.toolbox import ToolSet

PROTOCOLS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_NOT_JSON, _NOT_A_REQUEST, _NO_SUCH_METHOD, _BAD_PARAMETERS = -32700, -32600, -32601, -32602

Message = dict[str, Any]


def serve(toolbox: ToolSet, lines: Iterable[bytes], out: BinaryIO, on_call: Callable[[Call], None]) -> None:
    for line in lines:
        if line.strip() and (reply := _reply(toolbox, line, on_call)):
            out.write(json.dumps({"jsonrpc": "2.0", **reply}).encode() + b"\n")
            out.flush()


def _reply(toolbox: ToolSet, line: bytes, on_call: Callable[[Call], None]) -> Message | None:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return _error(None, _NOT_JSON, "That line is not JSON.")
    if not isinstance(message, dict):
        return _error(None, _NOT_A_REQUEST, "Send one request a line.")
    if "id" not in message or "method" not in message:  # A notification, or a reply to us.
        return None
    number, given = message["id"], message.get("params") or {}
    if not isinstance(given, dict):
        return _error(number, _BAD_PARAMETERS, "params must be an object.")
    result: Message
    match message["method"]:
        case "initialize":
            wanted = given.get("protocolVersion")
            result = {
                "protocolVersion": wanted if wanted in PROTOCOLS else PROTOCOLS[0],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": SERVER_NAME, "version": __version__},
            }
        case "ping":
            result = {}
        case "tools/list":
            result = {"tools": toolbox.definitions}
        case "tools/call":
            done = toolbox.call(str(given.get("name")), given.get("arguments") or {})
            on_call(done.call)
            result = {"content": [{"type": "text", "text": done.text}], "isError": done.failed}
        case _:
            return _error(number, _NO_SUCH_METHOD, "No such method.")
    return {"id": number, "result": result}


def _error(number: object, code: int, text: str) -> Message:
    return {"id": number, "error": {"code": code, "message": text}}
