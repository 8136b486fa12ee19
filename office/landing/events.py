"""How a merge tells its caller what it is doing."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from office.base.errors import OfficeError
from office.base.progress import Progress

Step = Literal["wait", "rebase", "setup", "check", "output", "base-check", "review", "land", "done", "failed"]


class Event(NamedTuple):
    """The text of an `output` event is a piece of what the check printed. Any other is one sentence."""

    key: str
    step: Step
    text: str


OnEvent = Callable[[Event], None]


def ignore(_event: Event) -> None:
    """The `OnEvent` of a caller that shows none."""


@dataclass(frozen=True)
class Watch:
    """One task's line to whoever asked for the merge: events go out, a cancel comes in."""

    key: str
    on_event: OnEvent = ignore
    cancel: threading.Event | None = None

    def say(self, step: Step, text: str) -> None:
        self.on_event(Event(self.key, step, text))

    def progress(self, step: Step) -> Progress:
        return lambda text: self.say(step, text)

    def stop_if_cancelled(self) -> None:
        if self.cancel and self.cancel.is_set():
            raise OfficeError(
                "cancelled", f"The merge of {self.key} was cancelled; nothing landed.", "Start it again."
            )
