"""Reading the terminal without waking while nobody types. Textual's own loop wakes ten times a second."""

import os
import select
import threading
from codecs import getincrementaldecoder

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

# The parser must be ticked for a while after input, to tell Esc from the start of a longer key.
_TICK_SECONDS = 0.05
_TICKS = 40


class _Interruption(threading.Event):
    """An event that also ends a `select`."""

    def __init__(self) -> None:
        super().__init__()
        self.readable, self._writable = os.pipe()

    def set(self) -> None:
        if not self.is_set():
            super().set()
            os.write(self._writable, b".")

    def clear(self) -> None:
        if self.is_set():
            os.read(self.readable, 1)
            super().clear()


class RestingDriver(LinuxDriver):
    _suspended = False

    def suspend_application_mode(self) -> None:
        self._suspended = True
        super().suspend_application_mode()

    def resume_application_mode(self) -> None:
        # A closing terminal sends SIGCONT too, which Textual takes for the end of a Ctrl+Z.
        if self._suspended:
            self._suspended = False
            super().resume_application_mode()

    def start_application_mode(self) -> None:
        if not isinstance(self.exit_event, _Interruption):
            self.exit_event = _Interruption()
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def run_input_thread(self) -> None:
        ending, parser, ticks = self.exit_event, XTermParser(self._debug), 0
        assert isinstance(ending, _Interruption)
        decode = getincrementaldecoder("utf-8")("replace").decode
        while not ending.is_set():
            ready = select.select([self.fileno, ending.readable], [], [], _TICK_SECONDS if ticks else None)[0]
            typed = os.read(self.fileno, 4096) if self.fileno in ready else None
            if typed == b"":  # The terminal has gone, and its SIGHUP ends the pane.
                return
            ticks = _TICKS if typed else max(0, ticks - 1)
            text = decode(typed or b"")
            for message in (*(parser.feed(text) if text else ()), *parser.tick()):
                self.process_message(message)
