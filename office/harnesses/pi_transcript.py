"""Pi's JSON events."""

from collections.abc import Iterable

from office.harnesses.transcript import Entry, Event, Transcript, model_failure
from office.records.runs import Usage

# Parts of a message, or the same message again.
_REPEATS = ("message_start", "message_update", "tool_execution_update", "agent_end", "entry_appended")


class PiTranscript(Transcript):
    def worth_keeping(self, event: Event) -> bool:
        entry = event.get("entry")
        return event["type"] not in _REPEATS or (isinstance(entry, dict) and entry.get("type") == "usage")

    def misleads_paperclip(self, event: Event) -> bool:
        # Paperclip fails a run for any errored message, even one that Pi recovered from.
        message = event.get("message")
        errored = isinstance(message, dict) and message.get("stopReason") == "error"
        return errored or event["type"] == "auto_retry_end"

    def _read(self, event: Event) -> list[Entry]:
        match event["type"]:
            case "message_end" if event["message"]["role"] == "assistant":
                return self._reply(event["message"])
            case "message_end" if event["message"]["role"] == "system":
                added = [tool["name"] for tool in event["message"].get("toolsAdded", [])]
                self.tools = [*(self.tools or []), *added]
            case "tool_execution_start":
                return [self._called(event["toolCallId"], event["toolName"], event["args"])]
            case "tool_execution_end":
                return [self._returned(event["toolCallId"], event["result"]["content"], event.get("isError"))]
            case "auto_retry_start":
                self.retries += 1
                return [Entry("notice", f"Trying again ({event['attempt']} of {event['maxAttempts']}).")]
            case "entry_appended" if event["entry"]["type"] == "usage":  # Such as for keeping a cache warm.
                return [self._counted(_usage(event["entry"]["usage"]))]
            case "compaction_end" if event.get("result"):
                used = event["result"].get("usage")
                counted = [self._counted(_usage(used))] if used else []
                return [Entry("notice", "The conversation was shortened to fit."), *counted]
        return []

    def _reply(self, message: Event) -> list[Entry]:
        entries = self._said(message["content"])
        usage = _usage(message["usage"], message["provider"], message["model"])
        if usage.tokens:
            entries.append(self._counted(usage))
        self.failure, self.finished = None, message["stopReason"] in ("stop", "length")
        if message["stopReason"] in ("error", "aborted"):
            self.failure = model_failure(message.get("errorMessage") or message["stopReason"])
            entries.append(Entry("error", self.failure.message))
        return entries


def stored_usage(entries: Iterable[Event]) -> list[Usage]:
    """From a conversation's file: its replies, summaries and cache refreshes."""
    calls = (entry.get("message") or entry for entry in entries)
    used = (
        _usage(call["usage"], call.get("provider", ""), call.get("model", ""))
        for call in calls
        if call.get("usage")
    )
    return [each for each in used if each.tokens]


def _usage(used: Event, provider: str = "", model: str = "") -> Usage:
    return Usage(
        input=int(used["input"]),
        output=int(used["output"]),
        cache_read=int(used["cacheRead"]),
        cache_write=int(used["cacheWrite"]),
        # Pi gives 0 for a model that it has no price for.
        reported_usd=float(used["cost"]["total"]) or None,
        provider=str(provider),
        model=str(model),
    )
