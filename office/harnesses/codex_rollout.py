"""Codex's own record of a conversation. Only that has the tokens of each reply, and those of a failed run."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from office.harnesses.transcript import Event, parse_event

REPLY = "reply.counted"
_ID_LENGTH = 36


def rollouts_in(sessions: Path) -> list[Path]:
    """Oldest first. A confined agent can write this folder, so only plain files count."""
    return sorted(path for path in sessions.glob("*/*/*/rollout-*.jsonl") if path.is_file())


def thread_of(rollout: Path) -> str:
    return rollout.stem[-_ID_LENGTH:]


class Replies:
    """Those that are recorded from now on, unless `from_the_start`."""

    def __init__(self, sessions: Path, from_the_start: bool = False) -> None:
        self._sessions, self._has_called = sessions, False
        self._offsets = {path: path.stat().st_size for path in rollouts_in(sessions) if not from_the_start}

    def read_new(self) -> list[str]:
        """An event for each, as a line of the run's log."""
        lines = []
        for record in self._new_records():
            told = record.get("payload")
            if not isinstance(told, dict):
                continue
            if record["type"] == "response_item" and str(told.get("type")).endswith("_call"):
                self._has_called = True
            elif record["type"] == "token_usage_record":
                about = {"usage": told.get("usage"), "model": told.get("model"), "last": not self._has_called}
                lines.append(json.dumps({"type": REPLY, **about}))
                self._has_called = False
        return lines

    def _new_records(self) -> Iterator[Event]:
        for path in rollouts_in(self._sessions):
            with suppress(OSError), path.open("rb") as file:
                file.seek(start := self._offsets.get(path, 0))
                whole, end, _ = file.read().rpartition(b"\n")
                self._offsets[path] = start + len(whole + end)
                yield from filter(None, map(parse_event, whole.decode(errors="replace").split("\n")))
