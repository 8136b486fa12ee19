"""A captured screen as a picture."""

import re
import subprocess
from html import escape

from rich.ansi import AnsiDecoder
from rich.cells import cell_len
from rich.console import Console
from rich.terminal_theme import TerminalTheme

FONT_SIZE, CELL_WIDTH, CELL_HEIGHT, BASELINE, MARGIN = 15, 9, 18, 14, 10
_NORMAL = ("1d1f21", "cc6666", "8cb369", "e0b862", "6d9ed8", "b294bb", "70c0b1", "c5c8c6")
_BRIGHT = ("707880", "ff7b72", "a5d17c", "f0d674", "81b2f0", "d2a8ff", "8be0d0", "ffffff")
_THEME = TerminalTheme(
    (18, 18, 18), (224, 224, 224), *([tuple(bytes.fromhex(c)) for c in row] for row in (_NORMAL, _BRIGHT))
)
# A run of ASCII or of one rule character keeps its width in any monospaced font. The rest is placed by cell.
_PIECE = re.compile(r"[!-~]+(?: [!-~]+)*|([─━▔▁▀▄█])\1*|\S")


def save_picture(coloured, columns, rows, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    drawing = svg(coloured, columns, rows)
    if path.suffix == ".png":
        subprocess.run(["rsvg-convert", "--output", path], input=drawing.encode(), check=True)
    else:
        path.write_text(drawing, encoding="utf-8")
    return path


def svg(coloured, columns, rows):
    console, decoder, shapes = Console(color_system="truecolor"), AnsiDecoder(), []
    for row, line in enumerate(coloured.split("\n")[:rows]):
        column = 0
        for segment in decoder.decode_line(line).render(console):
            shapes += _shapes(segment.text, segment.style or console.get_style("none"), column, row)
            column += cell_len(segment.text)
    width, height = columns * CELL_WIDTH + 2 * MARGIN, rows * CELL_HEIGHT + 2 * MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-size="{FONT_SIZE}" '
            'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace">',
            f'<rect width="{width}" height="{height}" rx="6" fill="{_THEME.background_color.hex}"/>',
            f'<g transform="translate({MARGIN} {MARGIN})" shape-rendering="crispEdges">',
            *sorted(shapes, key=lambda shape: shape.startswith("<text")),
            "</g></svg>\n",
        ]
    )


def _shapes(text, style, column, row):
    ink = style.color.get_truecolor(_THEME) if style.color else _THEME.foreground_color
    paper = style.bgcolor.get_truecolor(_THEME, False) if style.bgcolor else _THEME.background_color
    if style.reverse:
        ink, paper = paper, ink
    top = row * CELL_HEIGHT
    if paper != _THEME.background_color:
        yield (
            f'<rect x="{column * CELL_WIDTH}" y="{top}" width="{cell_len(text) * CELL_WIDTH}" '
            f'height="{CELL_HEIGHT}" fill="{paper.hex}"/>'
        )
    effects = {
        ' font-weight="bold"': style.bold,
        ' font-style="italic"': style.italic,
        ' text-decoration="underline"': style.underline,
        ' opacity="0.6"': style.dim,
    }
    look = "".join(attribute for attribute, wanted in effects.items() if wanted)
    for piece in _PIECE.finditer(text):
        left = (column + cell_len(text[: piece.start()])) * CELL_WIDTH
        yield (
            f'<text x="{left}" y="{top + BASELINE}" textLength="{cell_len(piece[0]) * CELL_WIDTH}" '
            f'fill="{ink.hex}"{look}>{escape(piece[0])}</text>'
        )
