"""A tool server with one tool. It leaves a file in HOME to show that it was started."""

import sys

MCP_SERVER = """
import json, pathlib, sys
pathlib.Path.home().joinpath("started-" + sys.argv[1]).touch()
for line in sys.stdin:
    asked = json.loads(line)
    known = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "test", "version": "1"}},
        "tools/list": {"tools": [{"name": "ping", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "pong"}]},
    }
    if "id" in asked:
        found = known.get(asked["method"])
        answer = {"result": found} if found else {"error": {"code": -32601, "message": "unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"""


def mcp_servers(*names):
    return {
        "mcpServers": {name: {"command": sys.executable, "args": ["-c", MCP_SERVER, name]} for name in names}
    }
