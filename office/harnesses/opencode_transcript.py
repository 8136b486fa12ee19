"""OpenCode's JSON events, and the warnings of its log."""

import re

from office.harnesses.transcript import Entry, Event, Transcript, model_failure
from office.records.runs import Usage

_LOG_LINE = re.compile(r"timestamp=\S+ level=")
_NO_SERVER = re.compile(r'message="server unavailable" key=mcp__(\S+)_ ')


def server_key(name: str) -> str:
    """OpenCode calls a tool SERVER_TOOL. Under this name, that is what the other harnesses call it."""
    return f"mcp__{name}_"


class OpenCodeTranscript(Transcript):
    def misleads_paperclip(self, event: Event) -> bool:
        return bool(event["type"] == "error")

    def _plain(self, line: str) -> list[Entry]:
        if found := _NO_SERVER.search(line):
            self.dead_servers.add(found[1])
            return [Entry("error", f"The MCP server {found[1]} did not start.")]
        return [] if _LOG_LINE.match(line) else super()._plain(line)

    def _read(self, event: Event) -> list[Entry]:
        match event["type"]:
            case "step_start":
                self.finished = False
            case "text":
                return self._said([event["part"]])
            case "reasoning":
                return self._said([{"type": "thinking", "thinking": event["part"]["text"]}])
            case "tool_use":
                return self._used(event["part"])
            case "step_finish":
                self.exits_badly = self.exits_badly or self.failure is not None
                self.failure, self.finished = None, event["part"]["reason"] not in ("tool-calls", "error")
                usage = _usage(event["part"])
                return [self._counted(usage)] if usage.tokens else []
            case "error":
                about = event["error"].get("data") or {}
                said = about.get("message") or event["error"]["name"]
                self.failure = model_failure(said, about.get("statusCode"))
                return [Entry("error", self.failure.message)]
        return []

    def _used(self, part: Event) -> list[Entry]:
        """A call and its result come as one event."""
        state = part["state"]
        failed = state["status"] != "completed" or state.get("metadata", {}).get("exit")
        called = self._called(part["callID"], part["tool"], state["input"])
        return [called, self._returned(part["callID"], state.get("output") or state.get("error", ""), failed)]


def _usage(step: Event) -> Usage:
    used = step["tokens"]
    return Usage(
        input=int(used["input"]),
        output=int(used["output"]) + int(used["reasoning"]),
        cache_read=int(used["cache"]["read"]),
        cache_write=int(used["cache"]["write"]),
        reported_usd=float(step["cost"]) or None,  # It gives 0 for a model that it has no price for.
    )
