"""office's tool server writes records and holds the run's key, so it stays outside the sandbox."""

import socket
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from office.base.enclosure import Enclosure
from office.harnesses.harness import McpServers
from office.workspace.sandbox import relay


@contextmanager
def kept_outside(enclosure: Enclosure, servers: McpServers, env: Mapping[str, str]) -> Iterator[McpServers]:
    """What the harness starts in place of `servers`: a relay to each. They are started with `env`."""
    if not enclosure.confines:
        yield servers
        return
    with ExitStack() as serving:
        relays = {}
        for name, server in servers.items():
            path = Path(enclosure.variables["TMPDIR"], f"{name}.socket")
            serving.enter_context(_serving(path, server, env))
            relays[name] = {"command": sys.executable, "args": ["-I", "-S", relay.__file__, str(path)]}
        yield relays


@contextmanager
def _serving(path: Path, server: Mapping[str, Any], env: Mapping[str, str]) -> Iterator[None]:
    """Each connection has a server of its own. The first starts beside the harness, which saves its wait."""

    def start() -> socket.socket:
        ours, theirs = socket.socketpair()
        with theirs:
            child = subprocess.Popen(
                [server["command"], *server["args"]],
                cwd="/",
                env={**env, **server.get("env", {})},
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        started.callback(child.wait)
        started.callback(child.terminate)
        return started.enter_context(ours)

    def accept(waiting: list[socket.socket]) -> None:
        with suppress(OSError):  # The listener was shut.
            while True:
                client = started.enter_context(listener.accept()[0])
                ends = (client, waiting.pop() if waiting else start())
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=_pass_on, args=pair, daemon=True).start()

    with ExitStack() as started, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        listener.listen()
        (thread := threading.Thread(target=accept, args=([start()],), daemon=True)).start()
        try:
            yield
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            thread.join()


def _pass_on(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(65536):
            target.sendall(chunk)
        target.shutdown(socket.SHUT_WR)
