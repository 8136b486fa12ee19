"""The stdio server, as a process."""

import json
import os
import subprocess

from mcp import Client, StdioServerParameters

from office.tools.entry import mcp_servers
from office.tools.link import Identity
from office.tools.toolbox import definitions
from tests.support.campaigns import fixture_with


async def test_the_sdks_client_lists_and_calls_the_tools(company, sandbox):
    log = sandbox.root / "calls.jsonl"
    with fixture_with(description="Grüße ✓") as fixture:
        entry = mcp_servers(fixture.project_id, log=log)["office"]
        entry["env"] = {**os.environ, **fixture.me.environment()}
        async with Client(StdioServerParameters(**entry)) as client:
            listed = (await client.list_tools()).tools
            read = await client.call_tool("read_task", {})
            bad = await client.call_tool("comment", {"text": 1})
    assert [(tool.name, tool.input_schema) for tool in listed] == [
        (tool["name"], tool["inputSchema"]) for tool in definitions("declared", with_git=False)
    ]
    assert not read.is_error and json.loads(read.content[0].text)["description"] == "Grüße ✓"
    assert bad.is_error
    first, second = map(json.loads, log.read_text().splitlines())
    assert first["reply_bytes"] == len(read.content[0].text.encode()) < first["wire_bytes"]
    assert (second["cause"], second["wire_bytes"]) == ("bad-arguments", 0)


def serve(lines, env):
    entry = mcp_servers("p1")["office"]
    argv = [entry["command"], *entry["args"]]
    return subprocess.run(argv, input=lines, env={**os.environ, **env}, capture_output=True, check=False)


def test_broken_messages_get_errors_and_the_server_goes_on(sandbox):
    lines = [
        b"\xff{",
        b"[]",
        b"",
        b'{"method": "notifications/initialized"}',
        b'{"id": 1, "method": "server/discover"}',
        b'{"id": 2, "method": "tools/call", "params": [1]}',
        b'{"id": 0, "method": "ping"}',
    ]
    done = serve(b"\n".join(lines), Identity(*"123456").environment())
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert [reply.get("error", {}).get("code") for reply in replies] == [-32700, -32600, -32601, -32602, None]
    assert replies[-1] == {"jsonrpc": "2.0", "id": 0, "result": {}}
    assert (done.returncode, done.stderr) == (0, b"")


def test_outside_a_run_it_says_what_is_missing(sandbox):
    done = serve(b"", {})
    assert done.returncode == 2 and b"PAPERCLIP_API_KEY" in done.stderr and b"Traceback" not in done.stderr
