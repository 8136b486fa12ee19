"""The red and the green of a diff, chosen so that no colour depth turns them grey."""

from typing import Any, NamedTuple

from textual.app import App

from panes.shared.theme import BAD, GOOD


class Tint(NamedTuple):
    sign: str
    line: str
    words: str  # Those that differ from the line's partner.


# Each lies nearer to a red or a green of the 256 colours than to a grey, by tmux's rule and by Rich's.
_DARK = {"added": Tint(GOOD, "on #033a08", "on #087512"), "removed": Tint(BAD, "on #450808", "on #8a1414")}
_LIGHT = {"added": Tint(GOOD, "on #d9fbd9", "on #a5f0a5"), "removed": Tint(BAD, "on #fddada", "on #fbb0b0")}
# Sixteen colours have no shades, so there the text itself is coloured.
_ANSI = {"added": "ansi_green", "removed": "ansi_red"}
_SIXTEEN = {
    True: {"added": "#55ff55", "removed": "#ff5555"},
    False: {"added": "#00aa00", "removed": "#aa0000"},
}


def has_shades(app: App[Any]) -> bool:
    """Without them, colour says only what was added and removed, and nothing of the syntax."""
    return not app.current_theme.ansi and app.console.color_system != "standard"


def tint_of(app: App[Any], kind: str) -> Tint:
    """`kind` is `added` or `removed`."""
    theme = app.current_theme
    if has_shades(app):
        return (_DARK if theme.dark else _LIGHT)[kind]
    ink = (_ANSI if theme.ansi else _SIXTEEN[theme.dark])[kind]
    return Tint(ink, ink, "reverse")
