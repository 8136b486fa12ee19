"""A run's log as lines for the screen."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from panes.shared.lines import TextRow, pieces
from panes.shared.theme import ACCENT, BAD, INFO, MUTED, SPECIAL, STRONG, WARN

if TYPE_CHECKING:
    from office.agents.logs import Piece
    from office.harnesses.transcript import Entry

_LABEL_WIDTH = 8
# The label, its style, the text's style, and whether the text is prose.
_LOOKS = {
    "prompt": ("prompt", f"bold {SPECIAL}", "", True),
    "text": ("agent", f"bold {INFO}", "", True),
    "thinking": ("thinks", MUTED, f"italic {MUTED}", True),
    "tool-call": ("", f"bold {ACCENT}", STRONG, False),
    "tokens": ("tokens", MUTED, MUTED, True),
    "notice": ("note", WARN, "", True),
    "error": ("error", f"bold {BAD}", BAD, True),
}
_STEPS = ("prompt", "text", "tool-call", "error")


@dataclass
class Lines:
    """A log in both its forms."""

    readable: list[TextRow] = field(default_factory=list)
    raw: list[TextRow] = field(default_factory=list)
    steps: list[int] = field(default_factory=list)  # The rows of `readable` at which a step starts.

    @classmethod
    def of(cls, piece: "Piece") -> "Lines":
        made = cls(raw=[TextRow(text) for whole in piece.lines for text in pieces(whole)])
        for entry in piece.entries:
            made.steps += [len(made.readable)] if entry.kind in _STEPS else []
            made.readable += entry_rows(entry)
        return made

    def extend(self, more: "Lines") -> None:
        self.steps += [len(self.readable) + step for step in more.steps]
        self.readable += more.readable
        self.raw += more.raw


def entry_rows(entry: "Entry") -> list[TextRow]:
    words = entry.text.strip("\n")
    if entry.kind == "tool-result":
        style = BAD if entry.failed else MUTED
        first, later = (f"{label:<{_LABEL_WIDTH}}│ " for label in ("failed" if entry.failed else "", ""))
        return [
            TextRow(text, style, later if place else first, style)
            for place, text in enumerate(pieces(words or "no output"))
        ]
    label, label_style, style, prose = _LOOKS[entry.kind]
    details: list[str] = []
    if not label:
        words, details = _arguments(words)
        fits = len(entry.tool) < _LABEL_WIDTH
        label, words = (entry.tool, words) if fits else ("tool", f"{entry.tool} {words}")
    first, later = label.ljust(_LABEL_WIDTH), " " * _LABEL_WIDTH
    rows = [
        TextRow(text, style, later if place else first, label_style, prose)
        for place, text in enumerate(pieces(words))
    ]
    return rows + [TextRow(text, "", later) for detail in details for text in pieces(detail)]


def _arguments(call: str) -> tuple[str, list[str]]:
    """A call's main argument, and the others, which follow it as one line of JSON, as plain text."""
    main, _, last = call.rpartition("\n")
    try:
        others = json.loads(last) if last.startswith("{") else None
        return (main, list(_named("", others))) if others else (call, [])
    except (ValueError, RecursionError):
        return call, []


def _named(name: str, value: object) -> Iterator[str]:
    if isinstance(value, dict | list) and value:
        for inner, part in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _named(f"{name} {inner}".lstrip(), part)
    elif isinstance(value, str) and "\n" in value:
        yield f"{name}:"
        yield from (f"  {line}" for line in value.removesuffix("\n").split("\n"))
    else:
        yield f"{name}: {value if isinstance(value, str) else json.dumps(value)}"
