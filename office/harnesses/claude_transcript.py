"""Claude Code's stream of JSON events."""

import re
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from office.harnesses.transcript import Entry, Event, Transcript, model_failure
from office.records.runs import Usage

_OWN_MESSAGE = "<synthetic>"  # The model's name on a message that Claude Code wrote itself.
_TOTALS = {
    "input": "inputTokens",
    "output": "outputTokens",
    "cache_read": "cacheReadInputTokens",
    "cache_write": "cacheCreationInputTokens",
}
_PROTECTED = re.compile(r"permissions to (?:edit|write to) (/.+?),? (?:which is|but you)")


class ClaudeTranscript(Transcript):
    def __init__(self, earlier: Usage | None) -> None:
        super().__init__()
        self._earlier = earlier
        self._reply: Event = {}

    def worth_keeping(self, event: Event) -> bool:
        part = event.get("event")
        if isinstance(part, dict):
            return part.get("type") in ("message_start", "message_delta")
        return event.get("subtype") != "status"

    def misleads_paperclip(self, event: Event) -> bool:
        # Paperclip would post an error as the agent's comment, and take a past one for the run's cause.
        return event.get("subtype") == "api_retry" or bool(event.get("is_error") or event.get("error"))

    def _read(self, event: Event) -> list[Entry]:
        match event["type"], event.get("subtype"):
            case "system", "init":
                self.tools = list(event["tools"])
                failed = [server["name"] for server in event["mcp_servers"] if server["status"] == "failed"]
                return [Entry("error", f"The MCP server {name} did not start.") for name in failed]
            case "system", "api_retry":
                self.retries += 1
                cause = event.get("error_status") or event["error"]
                return [
                    Entry("notice", f"{cause}: trying again ({event['attempt']} of {event['max_retries']}).")
                ]
            case "system", "permission_denied" if event.get("decision_reason_type") == "safetyCheck":
                self.protected += map(Path, _PROTECTED.findall(event["message"]))
            case "system", "compact_boundary":
                return [Entry("notice", "The conversation was shortened to fit.")]
            case "stream_event", _:
                return self._streamed(event["event"])
            case "assistant", _ if event["message"]["model"] != _OWN_MESSAGE:
                blocks = event["message"]["content"]
                calls = [block for block in blocks if block["type"] == "tool_use"]
                return self._said(blocks) + [self._called(c["id"], c["name"], c["input"]) for c in calls]
            case "user", _ if isinstance(event["message"]["content"], list):
                return [
                    self._returned(block["tool_use_id"], block.get("content", ""), block.get("is_error"))
                    for block in event["message"]["content"]
                    if block["type"] == "tool_result"
                ]
            case "result", _:
                return self._ended(event)
        return []

    def _streamed(self, part: Event) -> list[Entry]:
        if part["type"] == "message_start":
            self._reply = {**part["message"]["usage"], "model": part["message"]["model"]}
        elif part["type"] == "message_delta":
            final = {name: count for name, count in part["usage"].items() if count is not None}
            self.finished = part["delta"]["stop_reason"] == "end_turn"
            return [self._counted(_usage({**self._reply, **final}))]
        return []

    def _ended(self, result: Event) -> list[Entry]:
        # A reply that was not streamed is only in this total.
        missed = _usage(result["usage"]).tokens > self.usage.tokens
        if missed:
            self.usage = replace(self.usage, input=0, output=0, cache_read=0, cache_write=0)
            self._counted(_usage(result["usage"]))
        unseen = self._count_unseen(result)
        self.usage = replace(self.usage, reported_usd=self._own_price(result))
        self.finished = not result["is_error"]
        if self.finished:
            return unseen
        said = result.get("result") or " ".join(result.get("errors", [])) or result["subtype"]
        self.failure = model_failure(said, result.get("api_error_status"))
        return [*unseen, Entry("error", self.failure.message)]

    def _count_unseen(self, result: Event) -> list[Entry]:
        """Its own calls, such as the one that shortens a conversation, are only in the conversation's sum."""
        if self._earlier is None:  # They cannot be told from the tokens of earlier runs.
            return []
        seen = self._earlier.plus(self.usage)
        more = {name: _sum(result, key) - getattr(seen, name) for name, key in _TOTALS.items()}
        unseen = replace(Usage(), **more)
        return [self._counted(unseen)] if unseen.tokens and min(more.values()) >= 0 else []

    def _own_price(self, result: Event) -> float | None:
        """It prices the whole conversation. This run's share is known only if the tokens add up."""
        total = float(result["total_cost_usd"])
        counted = sum(_sum(result, key) for key in _TOTALS.values())
        earlier = self._earlier
        if (earlier and not earlier.tokens) or counted == self.usage.tokens:
            return (total or None) if self.usage.tokens else None
        if not earlier or earlier.reported_usd is None or counted != earlier.tokens + self.usage.tokens:
            return None
        return max(0.0, round(total - earlier.reported_usd, 10)) or None


def stored_usage(entries: Iterable[Event]) -> list[Usage]:
    """From a conversation's file, where each block of a reply repeats the reply's tokens."""
    replies = (entry.get("message") or {} for entry in entries if entry["type"] == "assistant")
    by_id = {reply.get("id"): reply for reply in replies if reply.get("usage")}
    used = (_usage({**reply["usage"], "model": reply.get("model", "")}) for reply in by_id.values())
    return [each for each in used if each.tokens]


def _sum(result: Event, key: str) -> int:
    return sum(int(used.get(key, 0)) for used in result["modelUsage"].values())


def _usage(used: Event) -> Usage:
    return Usage(
        input=int(used.get("input_tokens") or 0),
        output=int(used.get("output_tokens") or 0),
        cache_read=int(used.get("cache_read_input_tokens") or 0),
        cache_write=int(used.get("cache_creation_input_tokens") or 0),
        model=str(used.get("model", "")),
    )
