"""A campaign's report, from its Markdown, for a given width."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from textual.content import Content

from panes.shared.theme import MUTED, STRONG, WARN, heading, lines, text

_CODE = re.compile(r"(?:^|(?<= ))`([^`]*)`")
_GAP = "  "


@lru_cache(maxsize=1)
def rendered(page: tuple[str, ...], width: int) -> Content:
    parts: list[Content] = []
    for is_table, group in groupby(page, lambda each: each.startswith("| ")):
        written = list(group)
        parts += _table(written, width) if is_table else map(_prose, written)
    return lines(parts)


def _prose(written: str) -> Content:
    written = _CODE.sub(r"\1", written)
    if written.startswith("## "):
        return heading(written.removeprefix("## "))
    return text(written.replace("**", ""), STRONG) if written.startswith("**") else text(written)


def _table(written: Sequence[str], width: int) -> Iterator[Content]:
    """A wrapped row would put figures under the wrong arm, so columns that do not fit go on below."""
    rows = [[_CODE.sub(r"\1", cell).ljust(len(cell)) for cell in each[2:-2].split(" | ")] for each in written]
    blocks = [[0]]
    for column in range(1, len(rows[0])):
        if blocks[-1][1:] and len(_GAP.join(rows[0][at] for at in (*blocks[-1], column))) > width:
            blocks.append([0])
        blocks[-1].append(column)
    for block in blocks:
        yield from [text("")] * (block is not blocks[0])
        for row in rows:
            cells = _GAP.join(row[at] for at in block).rstrip()
            style = WARN if " regression" in cells else ""
            yield text(cells, style if cells.strip("- ") else MUTED)
