"""Starting a process that outlives its starter and its starter's terminal."""

import os
import random
import socket
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from office.base.daemons import MAX_LOG_BYTES, opened_lock, spawn, take
from office.base.errors import OfficeError
from office.base.polling import poll
from office.base.text import last_lines, safe_text, without_colours
from office.runtime.home import Part, ServerHome

START_SECONDS = 300
# Below the ports that the kernel hands to outgoing connections, so that a kept port stays free.
_PORTS = range(20000, 32000)


def detach(home: ServerHome, part: Part, argv: Sequence[str | Path], env: Mapping[str, str]) -> int:
    """Start `argv` as nobody's child, holding the part's life lock. Returns its pid."""
    with opened_lock(home.life_lock(part)) as life:
        wait_until(lambda: take(life), f"the last {part} process to end", 30)
        return spawn(argv, home.root, env, home.log(part), life)


def wait_for_start(home: ServerHome, part: Part, ready: Callable[[], bool]) -> None:
    def up() -> bool:
        if not home.alive(part):
            raise OfficeError(
                "server-failed",
                f"The embedded server's {part} process ended while starting:\n"
                + last_lines(log_tail(home, part, 13), 12),
                "Mend what it names and try again. `office server logs` has more.",
            )
        return ready()

    wait_until(up, f"{part} to start", START_SECONDS)


def wait_until(condition: Callable[[], bool], what: str, seconds: float) -> None:
    if not poll(condition, seconds, every=0.05):
        raise OfficeError(
            "server-failed",
            f"Waited {seconds:.0f} s in vain for {what}.",
            "Read `office server logs`, then run `office server stop` and try again.",
        )


def log_tail(home: ServerHome, part: Part, count: int) -> list[str]:
    try:
        with home.log(part).open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - MAX_LOG_BYTES))
            lines = file.read().splitlines()[-count:]
    except FileNotFoundError:
        return []
    return [safe_text(without_colours(line.decode(errors="replace"))) for line in lines]


def keep_or_choose_port(last: int) -> int:
    for port in (last, *random.SystemRandom().sample(_PORTS, 200)):
        if port and _is_free(port):
            return port
    raise OfficeError("server-failed", "No loopback port is free.", "End a program that holds many ports.")


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True
