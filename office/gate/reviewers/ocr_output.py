"""What ocr writes: its preview, its result, and the history from which tokens and errors are read."""

from pathlib import Path

import msgspec

from office.gate.reviewers.brief import answer_in
from office.gate.reviewers.reading import LOCK_FILES, TOO_LARGE, finding
from office.records.landing import AsAsked, Finding
from office.records.runs import Usage

_REASONS = {
    "binary": "binary",
    "deleted": "deleted",
    "secret_exclude": "may hold secrets",
    "provider_directory": "in a folder of third-party or tool files",
    "user_exclude": "excluded by the base's .opencodereview/rule.json",
    "unsupported_ext": "a kind of file that ocr does not read",
    "too_large": TOO_LARGE,
}


class PreviewFile(msgspec.Struct):
    path: str
    will_review: bool
    exclude_reason: str = ""

    @property
    def reason(self) -> str:
        if self.exclude_reason == "user_exclude" and self.path.rpartition("/")[2] in LOCK_FILES:
            return "a lock file"
        return _REASONS.get(self.exclude_reason) or self.exclude_reason.replace("_", " ") or "left out by ocr"


class Preview(msgspec.Struct):
    files: list[PreviewFile] | None = None


class Comment(msgspec.Struct):
    content: str
    path: str = ""
    start_line: int = 0
    end_line: int = 0
    severity: str = ""
    suggestion_code: str = ""

    def as_finding(self) -> Finding:
        text = self.content + (
            f"\nSuggested:\n{self.suggestion_code}" if self.suggestion_code.strip() else ""
        )
        return finding(self.path, self.start_line, self.end_line, self.severity, text)


class _Item(msgspec.Struct):
    path: str
    reason: str = ""


class _Coverage(msgspec.Struct):
    completed: list[_Item] | None = None
    failed: list[_Item] | None = None


class _Manifest(msgspec.Struct):
    coverage: _Coverage


class Result(msgspec.Struct):
    status: str
    message: str = ""
    comments: list[Comment] | None = None
    manifest: _Manifest | None = None

    def unread(self, wanted: list[str]) -> dict[str, str]:
        """Those of `wanted` that ocr does not vouch for, each with the cause."""
        coverage = self.manifest.coverage if self.manifest else _Coverage()
        done = {item.path for item in coverage.completed or ()}
        causes = {item.path: item.reason for item in coverage.failed or ()}
        return {path: causes.get(path) or "not finished" for path in wanted if path not in done}


class _Tokens(msgspec.Struct):
    prompt_tokens: int = 0  # With the cached ones.
    completion_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


class _Event(msgspec.Struct):
    type: str
    model: str = ""
    error: str = ""
    content: str | None = None
    usage: _Tokens | None = None
    task_type: str = msgspec.field(default="", name="taskType")


class History:
    """ocr's record of its model calls, read while it grows. A review that is stopped prints no total."""

    def __init__(self, home: Path) -> None:
        self.usage = Usage()
        self.last_error = ""
        self.answers: list[AsAsked | None] = []  # Its result has no place for them.
        self._folder = home / ".opencodereview" / "sessions"
        self._read: dict[Path, int] = {}

    def catch_up(self) -> None:
        for path in self._folder.glob("*/*.jsonl"):
            with path.open("rb") as file:
                file.seek(self._read.get(path, 0))
                whole, newline, _ = file.read().rpartition(b"\n")
            self._read[path] = self._read.get(path, 0) + len(whole + newline)
            for line in whole.split(b"\n"):
                self._take(line)

    def _take(self, line: bytes) -> None:
        try:
            event = msgspec.json.decode(line, type=_Event)
        except (msgspec.DecodeError, UnicodeDecodeError):  # Other events have other shapes.
            return
        if event.type == "llm_error":
            self.last_error = event.error
        if event.type == "llm_response" and event.task_type == "main_task":
            self.answers.append(answer_in(event.content or ""))
        if event.type == "llm_response" and (used := event.usage):
            reply = Usage(
                input=max(0, used.prompt_tokens - used.cache_read_tokens - used.cache_write_tokens),
                output=used.completion_tokens,
                cache_read=used.cache_read_tokens,
                cache_write=used.cache_write_tokens,
                model=event.model,
            )
            self.usage = self.usage.plus(reply)
