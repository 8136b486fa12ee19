"""Colours by meaning, the themes that give them values, and text that is safe to draw."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace

from rich.console import Console
from textual.constants import COLOR_SYSTEM
from textual.content import Content
from textual.strip import Strip
from textual.theme import BUILTIN_THEMES, Theme

from office.base.text import one_line, safe_text

_FEW_COLOURS = r"linux|ansi|vt\d+|xterm|screen|rxvt|.*-(16)?color"  # Values of TERM.

GOOD = "$text-success"
BAD = "$text-error"
WARN = "$text-warning"
INFO = "$text-primary"
ACCENT = "$text-accent"
SPECIAL = "$text-secondary"
MUTED = "dim"
STRONG = "bold"

Cell = str | Content


def text(words: str, style: str = "") -> Content:
    """Any text, of any number of lines, with no markup and no control character left to act."""
    return Content.styled(safe_text(words).expandtabs(4), style)


def line(*parts: Cell | tuple[str, str]) -> Content:
    """One line from plain strings, (string, style) pairs and other lines."""
    return Content.assemble(*map(_part, parts))


def lines(parts: Iterable[Cell]) -> Content:
    return Content("\n").join(text(part) if isinstance(part, str) else part for part in parts)


def heading(words: str) -> Content:
    return line((words, f"bold {INFO}"))


def line_counts(added: int, removed: int) -> Content:
    return line((f"+{added:,}", GOOD if added else MUTED), " ", (f"-{removed:,}", BAD if removed else MUTED))


def fitted(content: Content, width: int, right: bool = False) -> Content:
    """Exactly `width` cells: padded, or cut with an ellipsis."""
    if width <= 0:
        return Content("")
    spare = width - content.cell_length
    if spare < 0:
        return content.truncate(width, ellipsis=True)
    return content.pad_left(spare) if right else content.pad_right(spare)


def safe_strip(strip: Strip) -> Strip:
    """For a text field, whose value keeps a control character that the terminal must not get."""
    if strip.text.isprintable():
        return strip
    safe = Strip([segment._replace(text=one_line(segment.text)) for segment in strip])
    return safe.adjust_cell_length(strip.cell_length)


def _part(part: Cell | tuple[str, str]) -> Content:
    if isinstance(part, Content):
        return part
    words, style = (part, "") if isinstance(part, str) else part
    return Content.styled(one_line(words), style)


def _theme(name: str, dark: bool, colours: str, edge: str, cursor: str) -> Theme:
    ink, paper, raised, blue, violet, teal, green, amber, red = colours.split()
    roles = ("primary", "secondary", "accent", "success", "warning", "error")
    tones = dict(zip(roles, (blue, violet, teal, green, amber, red), strict=True))
    return Theme(
        name=name,
        dark=dark,
        foreground=ink,
        background=paper,
        surface=paper,
        panel=raised,
        primary=blue,
        secondary=violet,
        accent=teal,
        success=green,
        warning=amber,
        error=red,
        variables={
            **{f"text-{role}": colour for role, colour in tones.items()},
            "border": blue,
            "border-blurred": edge,
            "row-cursor": cursor,
            "scrollbar": edge,
            "scrollbar-hover": blue,
            "scrollbar-active": blue,
            **{f"scrollbar-background{state}": paper for state in ("", "-hover", "-active")},
            "scrollbar-corner-color": paper,
        },
    )


def _for_any_background(theme: Theme) -> Theme:
    """Few terminals say whether they are light, so nothing here may count on black or on white."""
    edges = {"border": "ansi_blue", "border-blurred": "ansi_default"}  # With 8 colours, grey turns black.
    track = {f"scrollbar-background{state}": "ansi_default" for state in ("", "-hover", "-active")}
    return replace(theme, variables=theme.variables | edges | track)


# The greys are neutral, so that they stay grey where tmux offers only 256 colours.
THEMES = (
    _theme(
        "office-dark",
        True,
        "#dadada #1c1c1c #303030 #82b1ff #c9a0f5 #6fd3c7 #8fd18a #f0c674 #f58a8a",
        edge="#4e4e4e",
        cursor="#3a3a3a",
    ),
    _theme(
        "office-light",
        False,
        "#262626 #fafafa #e4e4e4 #1f5fbf #7a3fb8 #0b7570 #24752b #8f5c00 #bf2a2a",
        edge="#b2b2b2",
        cursor="#dadada",
    ),
    _for_any_background(BUILTIN_THEMES["ansi-dark"]),
    _for_any_background(BUILTIN_THEMES["ansi-light"]),
)


def default_theme() -> str:
    """Light where the terminal says that its background is. With 16 colours, ours would turn grey."""
    background = os.environ.get("COLORFGBG", "").rpartition(";")[2]
    depth = COLOR_SYSTEM if COLOR_SYSTEM != "auto" else Console(force_terminal=True).color_system
    outer = "" if os.environ.get("COLORTERM") else os.environ.get("OFFICE_OUTER_TERM", "")
    few = depth == "standard" or re.fullmatch(_FEW_COLOURS, outer)
    return f"{'ansi' if few else 'office'}-{'light' if background in ('7', '15') else 'dark'}"
