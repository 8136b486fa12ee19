"""A harness's event stream as a transcript, with its tokens and its outcome."""

import json
import re
from pathlib import Path
from typing import Any, Literal

import msgspec

from office.base.text import start_of
from office.records.runs import Failure, FailureKind, Usage

Kind = Literal["prompt", "text", "thinking", "tool-call", "tool-result", "tokens", "notice", "error"]
Event = dict[str, Any]

_OWN_EVENT = "office"
_RETRY = "trying again ("  # As office words it for every harness.
_MAIN_ARGUMENTS = ("command", "file_path", "filePath", "path", "pattern")


class Entry(msgspec.Struct, frozen=True):
    """One step of a run. `text` is as it came, so make it safe before showing it."""

    kind: Kind
    text: str
    tool: str = ""  # For a call and its result.
    call_id: str = ""
    failed: bool = False  # A tool result that is an error.
    usage: Usage | None = None  # For `tokens`: those of one reply.

    @property
    def is_retry(self) -> bool:
        return self.kind == "notice" and _RETRY in self.text.casefold()


class Transcript:
    """Fed a log line by line. This base knows office's own events and plain lines; a harness adds its own."""

    def __init__(self) -> None:
        self.usage = Usage()
        self.failure: Failure | None = None  # Stands until the harness recovers.
        self.retries = 0  # Model calls that the harness repeated after an error.
        self.last_text = ""
        self.finished = False  # The model has given its last reply.
        self.tools: list[str] | None = None  # What the model was offered, once the harness has said so.
        self.exits_badly = False  # It will, for an error from which it has recovered.
        self.dead_servers: set[str] = set()  # For a harness that names these, and not its tools.
        self.protected: list[Path] = []  # Files that the harness would write only with a person's approval.
        self._open_calls: dict[str, Entry] = {}

    @property
    def open_call(self) -> Entry | None:
        """The oldest tool call that has no result yet."""
        return next(iter(self._open_calls.copy().values()), None)

    def feed(self, line: str) -> list[Entry]:
        event = parse_event(line)
        if event is None:
            return self._plain(line) if line.strip() else []
        try:
            if event["type"] == _OWN_EVENT:
                return [msgspec.convert(event, Entry)]
            return self._read(event)
        except (KeyError, TypeError, AttributeError, ValueError, OverflowError, msgspec.ValidationError):
            # An event of a shape that this version does not know is shown, not lost.
            return [Entry("notice", line.rstrip())]

    def worth_keeping(self, event: Event) -> bool:
        """False for an event that others repeat."""
        return True

    def misleads_paperclip(self, event: Event) -> bool:
        """True for an event by which Paperclip would judge the run otherwise than the launcher does."""
        return False

    def _plain(self, line: str) -> list[Entry]:
        return [Entry("notice", line.rstrip())]

    def _read(self, event: Event) -> list[Entry]:
        return [Entry("notice", json.dumps(event, ensure_ascii=False))]

    def _said(self, blocks: list[Event]) -> list[Entry]:
        entries = []
        for block in blocks:
            if block["type"] == "text" and block["text"].strip():
                self.last_text = block["text"]
                entries.append(Entry("text", block["text"]))
            elif block["type"] == "thinking" and block["thinking"].strip():
                entries.append(Entry("thinking", block["thinking"]))
        return entries

    def _called(self, call_id: str, tool: str, arguments: Event) -> Entry:
        main = next((name for name in _MAIN_ARGUMENTS if isinstance(arguments.get(name), str)), None)
        rest = {name: value for name, value in arguments.items() if name != main}
        parts = [arguments[main] if main else "", json.dumps(rest, ensure_ascii=False) if rest else ""]
        self._open_calls[call_id] = Entry(
            "tool-call", "\n".join(filter(None, parts)), str(tool), str(call_id)
        )
        return self._open_calls[call_id]

    def _returned(self, call_id: str, content: str | list[Event], failed: object) -> Entry:
        if not isinstance(content, str):
            content = "\n".join(block.get("text", f"[{block['type']}]") for block in content)
        call = self._open_calls.pop(call_id, None)
        return Entry("tool-result", content, call.tool if call else "", str(call_id), bool(failed))

    def _counted(self, reply: Usage) -> Entry:
        self.usage = self.usage.plus(reply)
        cached = reply.cache_read + reply.cache_write
        text = f"{reply.input:,} in, {reply.output:,} out" + (f", {cached:,} cached" if cached else "")
        return Entry("tokens", text, usage=reply)


def parse_event(line: str) -> Event | None:
    if not line.startswith("{"):
        return None
    try:
        event = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return event if isinstance(event.get("type"), str) else None


def own_line(kind: Kind, text: str) -> str:
    """A line that office adds to a log, such as the prompt or the cause of a failure."""
    return json.dumps({"type": _OWN_EVENT, "kind": kind, "text": text})


_STATUS = re.compile(r"^(?:[\w .-]{0,40}?(?:error|status|code)\W{0,3})?([45]\d\d)\b", re.IGNORECASE)
# Providers send this under 400, 402, 403 and 429, and no waiting mends it.
_NO_CREDIT = re.compile(
    r"credit balance|insufficient.(quota|credits?|balance|funds)|out of credits|payment required"
    r"|exceeded your current quota.*openai",
    re.IGNORECASE,
)
_CAUSES: tuple[tuple[FailureKind, str, str], ...] = (
    (
        "limit",
        r"^\W*429\b|rate.?limit|usage limit|hit your .*limit|quota|too many requests|throttl",
        "The provider's rate or usage limit was reached",
    ),
    (
        "context",
        r"^\W*413\b|context.(length|window|size)|(prompt|input) is too long|too many tokens"
        r"|exceeds the maximum (number of tokens|allowed input)|maximum prompt length|reduce the length",
        "The conversation is too long for the model",
    ),
    (
        "login",
        r"^\W*40[13]\b|unauthori[sz]ed|authenticat|api.?key|not logged in|/login|token.* expired"
        r"|invalid_grant|refresh.token|token.* revoked|expired.?token|(load|resolve|refresh).* credentials",
        "The provider refused the login or the key",
    ),
    ("model", r"^\W*404\b|model.* (not found|does not exist)|unknown model", "The provider lacks this model"),
    (
        "provider",
        r"^\W*5\d\d\b|overloaded|server.error|\bapi_error|service.unavailable|bad gateway",
        "The provider, or a router before it, failed",
    ),
    (
        "network",
        r"connection|unable to connect|fetch failed|network|timed? ?out|terminated|ECONN|ENOTFOUND|EAI_AGAIN",
        "The provider could not be reached",
    ),
)


def model_failure(said: str, status: object = None) -> Failure:
    """Name the cause of a failed model call, from its HTTP status where there is one, else from its words."""
    said = start_of(" ".join(said.split()), 400)
    code = str(status or "".join(_STATUS.findall(said)))
    detail = said if code in said else f"{code} {said}"
    if code == "402" or _NO_CREDIT.search(said):
        return Failure("credit", f"The account at the provider has no credit left: {detail}")
    for evidence in (code, said):
        for kind, pattern, sentence in _CAUSES:
            if re.search(pattern, evidence, re.IGNORECASE):
                return Failure(kind, f"{sentence}: {detail}")
    return Failure("request", f"The model call failed: {detail}")
