"""Several merges in order, each gated on top of the last."""

import threading
from collections.abc import Iterable
from typing import NamedTuple

from office.base.errors import OfficeError, from_os_error
from office.context import Office
from office.landing.events import Event, OnEvent, ignore
from office.landing.gate import Options
from office.landing.merge import merge
from office.records.landing import Receipt


class Outcome(NamedTuple):
    key: str
    result: Receipt | OfficeError


def merge_all(
    office: Office,
    requests: Iterable[tuple[str, Options]],
    on_event: OnEvent = ignore,
    cancel: threading.Event | None = None,
) -> list[Outcome]:
    """One outcome for each key. A failure does not stop the rest; after a cancel they are `cancelled`."""
    outcomes = []
    for key, options in requests:
        result: Receipt | OfficeError
        try:
            result = merge(office, key, options, on_event, cancel)
        except (OfficeError, OSError) as error:
            result = error if isinstance(error, OfficeError) else from_os_error(error)
            on_event(Event(key, "failed", result.message))
        outcomes.append(Outcome(key, result))
    return outcomes
