"""A run's calls and bytes, from the tool server's log and from what the harness told the model."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import msgspec

from office.campaigns.results import Cap, Traffic
from office.runs.once import Outcome
from office.tools import repository
from office.tools.entry import TOOL_PREFIX
from office.tools.faults import Call, Cause

_SHARED = {f"{TOOL_PREFIX}{tool.name}" for tool in repository.TOOLS}
_SLACK_BYTES = 1000  # A harness may trim white space or hide a key, which is no cut.


def read_calls(log: Path) -> list[Call]:
    lines = log.read_bytes().split(b"\n")[:-1] if log.exists() else []
    return [msgspec.json.decode(line, type=Call) for line in lines]


def measure(calls: Sequence[Call], outcome: Outcome, limit_hit: Cap | None) -> Traffic:
    results = [entry for entry in outcome.entries if entry.kind == "tool-result"]
    sizes = [(entry.tool, len(entry.text.encode(errors="replace"))) for entry in results]
    failed = Counter(str(call.cause) for call in calls if call.cause)
    errors = [entry.tool for entry in results if entry.failed]
    offered = errors if outcome.tools is None else outcome.tools  # Not every harness lists them.
    built_in = sum(tool in offered and not tool.startswith(TOOL_PREFIX) for tool in errors)
    # Some harnesses check arguments, and all refuse unknown tools, so some failures never reach the server.
    failed[str(Cause.HARNESS)] = len(errors) - built_in - failed.total()
    failed[str(Cause.BUILT_IN)] = built_in
    failed[str(Cause.PROVIDER)] = outcome.retries
    caps = Counter[Cap]([limit_hit] if limit_hit else [])
    caps["reply"] = sum(call.capped for call in calls)
    caps["harness"] = _cut_by_harness(calls, [size for tool, size in sizes if tool.startswith(TOOL_PREFIX)])
    return Traffic(
        calls=max(len(results), len(calls)),
        failed_calls=dict(+failed),
        wire_bytes=sum(call.wire_bytes for call in calls),
        received_bytes=sum(size for _, size in sizes),
        paperclip_bytes=sum(
            size for tool, size in sizes if tool.startswith(TOOL_PREFIX) and tool not in _SHARED
        ),
        caps=dict(+caps),
    )


def _cut_by_harness(calls: Sequence[Call], received: Sequence[int]) -> int:
    """Replies that no result matches in size. Calls made side by side come back in any order."""
    unmatched, cut = list(received), 0
    for call in calls:
        nearest = min(unmatched, key=lambda size: abs(size - call.reply_bytes), default=None)
        if nearest is not None and abs(nearest - call.reply_bytes) <= _SLACK_BYTES:
            unmatched.remove(nearest)
        else:
            cut += 1
    return min(cut, len(unmatched))
