"""A program on a terminal of its own. Its output is timed as it arrives, so nothing polls beside it."""

import fcntl
import os
import struct
import subprocess
import termios
import threading
import time
from contextlib import suppress

from tests.support.waiting import DEADLINE

COLUMNS, ROWS = 120, 40
_ASKS_WHAT_TERMINAL = b"\x1b[c"


def clock():
    """Milliseconds."""
    return time.perf_counter() * 1000


class Screen:
    """Its output is always read, because tmux spins while a terminal is behind."""

    def __init__(self, *argv, cwd=None):
        self._terminal, inner = os.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        self._output, self._ended, self._news = bytearray(), False, threading.Condition()
        self.started = clock()
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *map(str, argv)], stdin=inner, stdout=inner, stderr=inner, cwd=cwd
        )
        os.close(inner)
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def until(self, text, timeout=DEADLINE):
        """Wait until `text` is written after the last `settle`. Returns the milliseconds since the start."""
        self._wait(lambda: text.encode() in self._output, repr(text), timeout)
        return clock() - self.started

    def settle(self, seconds):
        """Wait until nothing has been written for so long."""
        with self._news:
            while self._news.wait(seconds):
                pass
            self._output.clear()

    def press(self, key):
        """Returns the milliseconds until the program answers."""
        pressed = clock()
        os.write(self._terminal, key.encode())
        self._wait(lambda: self._output, f"frame after {key!r}", DEADLINE)
        return clock() - pressed

    def _wait(self, arrived, what, timeout):
        with self._news:
            self._news.wait_for(lambda: arrived() or self._ended, timeout)
            if not arrived():
                raise RuntimeError(f"no {what} from {self.process.args} after {self._output[-2000:]!r}")

    def _read(self):
        with suppress(OSError):  # How a terminal says that its program has ended.
            while piece := os.read(self._terminal, 1 << 20):
                if _ASKS_WHAT_TERMINAL in piece:  # Unanswered, lazygit would wait a second.
                    os.write(self._terminal, b"\x1b[?62;22c")
                with self._news:
                    self._output += piece
                    self._news.notify_all()
        os.close(self._terminal)
        with self._news:
            self._ended = True
            self._news.notify_all()
