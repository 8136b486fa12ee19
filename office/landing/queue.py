"""Several merges in order, each gated on top of the last."""

import threading
from collections.abc import Iterable
from typing import NamedTuple

from office.base.errors import OfficeError, from_os_error
from office.context import Office
from office.landing.events import Event, OnEvent, ignore
from office.landing.gate import Options
from office.landing.merge import merge
from office.landing.plan import by_pull_request
from office.landing.pull_requests import propose
from office.landing.receipt import summary_lines, verdict_lines
from office.records.landing import Receipt
from office.records.remotes import PullRequest


class Outcome(NamedTuple):
    key: str
    result: Receipt | PullRequest | OfficeError


def merge_all(
    office: Office,
    requests: Iterable[tuple[str, Options]],
    on_event: OnEvent = ignore,
    cancel: threading.Event | None = None,
) -> list[Outcome]:
    """One outcome for each key. A failure does not stop the rest; after a cancel they are `cancelled`."""
    outcomes = []
    for key, options in requests:
        result: Receipt | PullRequest | OfficeError
        try:
            land = propose if by_pull_request(office, options.pull_request) else merge
            result = land(office, key, options, on_event, cancel)
        except (OfficeError, OSError) as error:
            result = error if isinstance(error, OfficeError) else from_os_error(error)
            on_event(Event(key, "failed", result.message))
        outcomes.append(Outcome(key, result))
    return outcomes


def outcome_lines(outcome: Outcome) -> list[str]:
    """What became of the task, then what else a person should know."""
    key, result = outcome
    if isinstance(result, OfficeError):
        return [f"{key} not merged: {result.message}", result.fix]
    if isinstance(result, PullRequest):
        gated = result.gated
        return [
            f"{gated.key} pushed as {gated.commit[:12]}: {result.text}",
            result.url,
            *verdict_lines(gated),
            *gated.notes,
        ]
    first, *rest = summary_lines(result)
    return [f"{result.key} {first}", *rest]
