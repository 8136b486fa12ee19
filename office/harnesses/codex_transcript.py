"""Codex's JSON events, and those that `codex_rollout` adds."""

import re
import shlex
from contextlib import suppress

from office.harnesses.codex_rollout import REPLY
from office.harnesses.transcript import Entry, Event, Transcript, model_failure
from office.records.runs import Usage

# Its own log, and advice about what office has chosen. The raw log has them.
_NOISE = re.compile(
    r"\S+Z +[A-Z]+ codex\w*::|WARNING: proceeding, even though|warning: Untrusted project-local"
)
_RECONNECTING = re.compile(r"Reconnecting\.\.\. (\d+)/(\d+) \((.*)\)", re.DOTALL)
_STATUS = re.compile(r"status:? (\d{3})\b")
_NO_SERVER = re.compile(r"required MCP servers failed to initialize: ([\w-]+)")
_SHELL, _PATCH = "exec_command", "apply_patch"


class CodexTranscript(Transcript):
    def __init__(self, earlier: Usage) -> None:
        super().__init__()
        self._earlier = earlier

    def misleads_paperclip(self, event: Event) -> bool:
        return bool(event["type"] == "error")  # It fails the run for one, even if Codex recovered.

    def _plain(self, line: str) -> list[Entry]:
        if found := _NO_SERVER.search(line):
            self.dead_servers.add(found[1])
        return [] if _NOISE.match(line) else super()._plain(line)

    def _read(self, event: Event) -> list[Entry]:
        match event["type"]:
            case "item.started":
                return self._begun(event["item"])
            case "item.completed":
                return self._ended(event["item"])
            case "error" if again := _RECONNECTING.fullmatch(event["message"]):
                self.retries += 1
                return [Entry("notice", f"{again[3]}: trying again ({again[1]} of {again[2]}).")]
            case "turn.completed":
                self.finished = True
                return [] if self.usage.tokens else self._from_the_total(_usage(event["usage"]))
            case "turn.failed":
                said = event["error"]["message"]
                self.failure = model_failure(said, "".join(_STATUS.findall(said)[:1]))
                return [Entry("error", self.failure.message)]
            case kind if kind == REPLY:
                self.finished = self.finished or bool(event["last"])
                return [self._counted(_usage(event["usage"], event["model"] or ""))]
        return []

    def _begun(self, item: Event) -> list[Entry]:
        self.finished = False
        match item["type"]:
            case "command_execution":
                return [self._called(item["id"], _SHELL, {"command": _as_written(item["command"])})]
            case "mcp_tool_call":
                name = f"mcp__{item['server']}__{item['tool']}"
                return [self._called(item["id"], name, item["arguments"] or {})]
            case "file_change":
                paths = "\n".join(change["path"] for change in item["changes"])
                return [self._called(item["id"], _PATCH, {"path": paths})]
        return []

    def _ended(self, item: Event) -> list[Entry]:
        failed = item.get("status") != "completed"
        match item["type"]:
            case "agent_message":
                return self._said([{"type": "text", "text": item["text"]}])
            case "reasoning":
                return self._said([{"type": "thinking", "thinking": item["text"]}])
            case "error":  # Only a warning.
                return [Entry("notice", item["message"])]
            case "command_execution":
                return [self._returned(item["id"], item["aggregated_output"], failed)]
            case "mcp_tool_call":
                said = item["error"]["message"] if item["error"] else item["result"]["content"]
                return [self._returned(item["id"], said, failed)]
            case "file_change":
                return [self._returned(item["id"], item["status"], failed)]
        return []

    def _from_the_total(self, total: Usage) -> list[Entry]:
        """For a Codex whose record has another shape. The total is that of the whole conversation."""
        kinds = ("input", "output", "cache_read", "cache_write")
        fresh, output, read, written = (max(0, getattr(total, n) - getattr(self._earlier, n)) for n in kinds)
        own = Usage(input=fresh, output=output, cache_read=read, cache_write=written)
        return [self._counted(own)] if own.tokens else []


def _as_written(command: str) -> str:
    """Without the shell that Codex puts around it."""
    with suppress(ValueError):
        _shell, flag, script = shlex.split(command)
        if flag in ("-c", "-lc"):
            return script
    return command


def _usage(used: Event, model: str = "") -> Usage:
    read, written = (
        max(0, int(used.get(name) or 0)) for name in ("cached_input_tokens", "cache_write_input_tokens")
    )
    return Usage(
        input=max(0, int(used["input_tokens"]) - read - written),
        output=max(0, int(used["output_tokens"])),  # The reasoning is among these.
        cache_read=read,
        cache_write=written,
        model=str(model),
    )
