"""Syntax colours and changed words, worked out for a few lines at a time."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from textual.content import Span

from panes.shared.lines import LONGEST
from panes.shared.theme import ACCENT, INFO, MUTED, SPECIAL, STRONG, WARN

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_WORDS = re.compile(r"\w+|\s+|.")
_ALIKE_ENOUGH = 0.4
_STYLES = {
    "Comment": f"italic {MUTED}",
    "Comment.Preproc": SPECIAL,
    "Generic.Emph": "italic",
    "Generic.Heading": f"bold {INFO}",
    "Generic.Strong": STRONG,
    "Generic.Subheading": f"bold {INFO}",
    "Keyword": SPECIAL,
    "Keyword.Constant": ACCENT,
    "Keyword.Type": ACCENT,
    "Literal.Number": ACCENT,
    "Literal.String": WARN,
    "Name.Attribute": ACCENT,
    "Name.Builtin": ACCENT,
    "Name.Class": INFO,
    "Name.Decorator": INFO,
    "Name.Function": INFO,
    "Name.Tag": INFO,
    "Operator.Word": SPECIAL,
}


def lexer_for(path: str) -> "Lexer | None":
    """Slow the first time for each kind of file, so ask once off the screen's thread."""
    name = PurePosixPath(path)
    return _lexer(f"file{name.suffix}" if name.suffix else name.name)


@lru_cache(maxsize=512)
def _lexer(name: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_for_filename
    from pygments.util import ClassNotFound

    try:
        return get_lexer_for_filename(name, stripnl=False)
    except ClassNotFound:
        return None


def syntax_spans(lexer: "Lexer", lines: Sequence[str]) -> list[list[Span]]:
    """The colours of each line. They are read together, since a string or a comment may span several."""
    spans: list[list[Span]] = [[] for _ in lines]
    row = column = 0
    for _, token, value in lexer.get_tokens_unprocessed("\n".join(lines) + "\n"):
        style = _style_of(tuple(token))
        for place, part in enumerate(value.split("\n")):
            if place:
                row, column = row + 1, 0
            if style and part and row < len(lines):
                spans[row].append(Span(column, column + len(part), style))
            column += len(part)
    return spans


@lru_cache(maxsize=256)
def _style_of(token: tuple[str, ...]) -> str:
    return _STYLES.get(".".join(token[:2])) or _STYLES.get("".join(token[:1]), "")


def changed_words(text: str, other: str) -> list[tuple[int, int]]:
    """The stretches of `text` that `other` lacks. None where the two have too little in common to compare."""
    if len(other) > LONGEST:
        return []
    words = _WORDS.findall(text)
    starts = [0, *accumulate(map(len, words))]
    steps = SequenceMatcher(None, words, _WORDS.findall(other), autojunk=False).get_opcodes()
    same = sum(len(text[starts[a] : starts[b]].strip()) for step, a, b, _, _ in steps if step == "equal")
    if same < _ALIKE_ENOUGH * min(len(text.strip()), len(other.strip())):
        return []
    return [(starts[a], starts[b]) for step, a, b, _, _ in steps if step != "equal" and b > a]
