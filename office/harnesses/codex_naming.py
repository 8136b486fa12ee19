"""Names a Codex conversation. Its screen would ask the model for a name, and count those tokens nowhere."""

import json
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import office
from office.base.processes import ProcessId, end_tree

_NAME, _SECONDS = "office", 30


def name_thread(app_server: Sequence[str], env: Mapping[str, str], cwd: Path, thread: str) -> None:
    """A Codex that cannot do it is no reason to keep the person out of the conversation."""
    client = {"name": _NAME, "version": office.__version__}
    requests = [
        {"id": "hello", "method": "initialize", "params": {"clientInfo": client}},
        {"method": "initialized"},
        {"id": "name", "method": "thread/name/set", "params": {"threadId": thread, "name": _NAME}},
    ]
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with (
        suppress(OSError, ValueError),
        subprocess.Popen(app_server, env=env, cwd=cwd, stdin=pipe, stdout=pipe, stderr=nowhere) as server,
    ):
        assert server.stdin and server.stdout
        limit = threading.Timer(_SECONDS, end_tree, [ProcessId.of(server.pid)])
        limit.start()
        try:
            server.stdin.write("".join(f"{json.dumps(request)}\n" for request in requests).encode())
            server.stdin.flush()
            # It drops what it has not answered when its input ends.
            for line in server.stdout:
                if json.loads(line).get("id") == "name":
                    break
            server.communicate()
        finally:
            limit.cancel()
