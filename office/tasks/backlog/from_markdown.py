"""A Markdown list: each top-level item is a task."""

import re
import textwrap

from markdown_it import MarkdownIt

from office.base.text import plain_text
from office.tasks.backlog.entries import Row, Rows

# Also the bullets that a word processor leaves in copied text.
_MARKER = r"([^\S\n]*)(?:[-*+•◦▪]|\d{1,9}[.)])(?:[^\S\n]|$)"
_MARKER_WITHOUT_SPACE = r"(?:[-•]|\d{1,9}[.)])(?=[^\W\d]|\[)"
ITEM = re.compile(f"^(?:{_MARKER}|{_MARKER_WITHOUT_SPACE})", re.MULTILINE)
_TICK_BOX = re.compile(r"\[\s*([xX✓✔]?)\s*\](?:\s+|$)")
_RULE = re.compile(r"\s*(\*\s*){3,}")
_FRONT_MATTER = re.compile(r"\A---\n\w+:.*?\n---$", re.DOTALL | re.MULTILINE)


def read_markdown(text: str) -> Rows:
    text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), plain_text(text))
    lines = [line.rstrip() for line in textwrap.dedent(text).split("\n")]
    rows, ticked = [], 0
    for start, end in _items(lines):
        first = ITEM.sub("", lines[start], count=1).strip()
        box = _TICK_BOX.match(first)
        if box and box[1]:
            ticked += 1
            continue
        title = first[box.end() :] if box else first
        description = textwrap.dedent("\n".join(lines[start + 1 : end])).strip("\n")
        if title or description:
            rows.append(Row(start + 1, {"title": title, "description": description}))
    return Rows(rows, [], ticked)


def _items(lines: list[str]) -> list[list[int]]:
    """The first line and the end of each top-level item. Those in code, quotes and comments are none."""
    source = "\n".join(ITEM.sub(_plain_marker, line, count=1) for line in lines)
    tokens = MarkdownIt("commonmark").disable("inline").parse(source)
    return [
        token.map for token in tokens if token.type == "list_item_open" and token.level == 1 and token.map
    ]


def _plain_marker(item: re.Match[str]) -> str:
    """As a dash. Markdown would take a list that starts at 2 under a line of text for more of that text."""
    if _RULE.fullmatch(item.string):
        return item[0]
    indent = re.sub(r"[^\t]", " ", item[1] or "")
    return f"{indent}- " if item.string[item.end() :].strip() else f"{indent}- ."
