"""What a run leaves behind as it goes: its record, our copy of its log, and Paperclip's."""

import json
import os
import threading
from typing import BinaryIO

from office.base.bounded import bounded, bounded_values, has_many_brackets, without_long_runs
from office.base.clock import now
from office.base.paths import private_dir
from office.base.processes import ProcessId, new_tree
from office.context import Office
from office.harnesses.transcript import Kind, own_line, parse_event
from office.launcher.wake import Wake
from office.records.runs import Failure, RunRecord, log_path

SERVER_GONE = Failure("stopped", "Paperclip ended during the run.")
_STDOUT, _STDERR = 1, 2


class Recorder:
    def __init__(self, office: Office, wake: Wake) -> None:
        self._store, self._run_id = office.store, wake.run_id
        self.stopping = threading.Event()
        self.stopped_for: Failure | None = None
        self.record = RunRecord(
            task_id=wake.task_id,
            agent_id=wake.agent_id,
            harness="",
            model="",
            started_at=now(),
            process=ProcessId.of(os.getpid()),
            tree=new_tree(),
        )
        path = log_path(office.store, wake.run_id)
        private_dir(path.parent)
        self._log: BinaryIO = os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "wb")
        self.save()

    def save(self) -> None:
        self._store.put(self._run_id, self.record)

    def stop(self, why: Failure) -> None:
        """The first reason stands."""
        self.stopped_for = self.stopped_for or why
        self.stopping.set()

    def write(self, line: str, to_paperclip: bool = True) -> None:
        self._log.write(f"{line}\n".encode(errors="replace"))
        self._log.flush()
        if to_paperclip:
            self.tell_paperclip(line)

    def tell_paperclip(self, line: str) -> None:
        self._send(_STDOUT, line)

    def say(self, kind: Kind, text: str) -> None:
        self.write(own_line(kind, text))

    def end(self, failure: Failure | None, already_logged: bool) -> None:
        self.record.ended_at, self.record.failure = now(), failure
        self.save()
        if failure:
            if not already_logged:
                self.write(own_line("error", failure.message), to_paperclip=False)
            # Paperclip takes the first line of stderr as the run's error.
            self._send(_STDERR, " ".join(failure.message.split()))
        self._log.close()

    def _send(self, descriptor: int, line: str) -> None:
        left = f"{_for_paperclip(line)}\n".encode(errors="replace")
        try:
            while left:
                left = left[os.write(descriptor, left) :]
        except OSError:
            self.stop(SERVER_GONE)


def _for_paperclip(line: str) -> str:
    """It searches the whole stream, and posts the last reply as a comment. Our own copy is exact."""
    line = without_long_runs(line)
    if not has_many_brackets(line):
        return line
    event = parse_event(line)
    return json.dumps(bounded_values(event)) if event else bounded(line)
