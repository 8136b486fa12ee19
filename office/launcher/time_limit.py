"""A run ends at `budget.run_minutes`, so that a command which never returns does not hold a slot for ever."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from office.base.text import first_line, start_of
from office.context import Office
from office.harnesses.transcript import Transcript
from office.launcher.recorder import Recorder
from office.records.runs import Failure

_LOOK_SECONDS = 1.0


@contextmanager
def time_limited(office: Office, recorder: Recorder, transcript: Transcript) -> Iterator[None]:
    started, over = time.monotonic(), threading.Event()

    def watch() -> None:
        while not over.wait(_LOOK_SECONDS):
            minutes = office.config.budget.run_minutes  # It may be edited meanwhile.
            if minutes and time.monotonic() - started > minutes * 60:
                recorder.stop(_overrun(minutes, transcript))
                return

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        over.set()


def _overrun(minutes: float, transcript: Transcript) -> Failure:
    call = transcript.open_call
    doing = f", in the call `{start_of(first_line(call.text or call.tool), 120)}`" if call else ""
    return Failure("time", f"The run reached its time limit of {minutes:g} min{doing}.")
