"""Text from users and agents stays text."""

import os
import re
from collections.abc import Iterable, Sequence

from office.base.errors import OfficeError

RETYPE = "A shell takes it for part of a word, so type that part again."

# Terminal controls, the controls that reorder a line, and bytes that were never valid UTF-8.
_ACTIVE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_CONTROL_PICTURES = 0x2400
_ESCAPE_SEQUENCE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[()][0-9A-B]"
)
_COLOUR = re.compile(r"\x1b\[[0-9;:]*m")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_OTHER_BREAK = re.compile(r"[\x0b-\x0d\u2028\u2029]")
# What a shell takes as written, or else a character that looks like a space or like nothing.
_QUOTED_OR_UNSEEN = re.compile(
    r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|(?:^|(?<=[ \t\n]))#[^\n]*"""
    r"|([\xa0\xad\u2000-\u200b\u202a-\u202f\u205f\u2060\u2066-\u2069\ufeff])"
)


def safe_text(text: str) -> str:
    """Keep line feeds and tabs, and show every other control character as a visible sign."""
    return _ACTIVE.sub(_picture, text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return safe_text(text).replace("\n", " ").replace("\t", " ")


def without_colours(output: str) -> str:
    """Some programs colour what they print even with no terminal."""
    return _COLOUR.sub("", output)


def plain_text(text: str) -> str:
    """For what other programs will show, such as a commit's message: colours and controls are dropped."""
    return _OTHER_BREAK.sub(" ", _CONTROL.sub("", _ESCAPE_SEQUENCE.sub("", text.replace("\r\n", "\n"))))


def plain_line(text: str) -> str:
    return re.sub(r"[ \t\n]+", " ", plain_text(text)).strip()


def start_of(text: str, most: int) -> str:
    """At most so many characters, with a mark where some are left out."""
    return text if len(text) <= most else f"{text[: most - 1]}…"


def end_of(text: str, most: int) -> str:
    return text if len(text) <= most else f"…{text[len(text) - most + 1 :]}"


def first_line(text: str) -> str:
    first, *rest = text.strip().splitlines() or [""]
    return f"{first} …" if rest else first


def last_lines(lines: Sequence[str], most: int) -> str:
    return "\n".join(lines if len(lines) <= most else ["…", *lines[-most:]])


def unseen_in_command(command: str) -> str | None:
    """Names a character that reads as a space, or as nothing, and that a shell takes for part of a word."""
    import unicodedata

    for found in _QUOTED_OR_UNSEEN.finditer(command):
        if character := found[1]:
            before = one_line(end_of(command[: found.start()], 20))
            place = f"after `{before}`" if before else "at its start"
            return f"a {unicodedata.name(character).lower()} (U+{ord(character):04X}) {place}"
    return None


def storable(text: str) -> str:
    """Text that may hold a path, with any byte that is not UTF-8 spelled out."""
    return os.fsencode(text).decode(errors="backslashreplace")


def require_utf8(text: str) -> str:
    """An argument may hold any bytes, and neither a file of office's nor Paperclip can."""
    if re.search(r"[\ud800-\udfff]", text):
        raise not_utf8()
    return text


def not_utf8() -> OfficeError:
    return OfficeError("bad-input", "A text holds bytes that are not UTF-8.", "Type it again, or convert it.")


def csv_cell(text: str) -> str:
    """A cell that no spreadsheet reads as a formula."""
    plain = one_line(text)
    return f"'{plain}" if plain.lstrip().startswith(("=", "+", "-", "@", "＝", "＋", "－", "＠")) else plain


def nearest(word: str, known: Iterable[str], count: int = 3) -> list[str]:
    import difflib

    by_folded = {name.casefold(): name for name in known}
    return [by_folded[name] for name in difflib.get_close_matches(word.casefold(), by_folded, count, 0.5)]


def did_you_mean(word: str, known: Iterable[str], otherwise: str) -> str:
    """The next step for a name that is not known."""
    names = nearest(word, known)
    return f"Did you mean {' or '.join(names)}?" if names else otherwise


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def byte_size(count: float) -> str:
    for unit in ("B", "KiB", "MiB"):
        if count < 1024:
            return f"{count:.0f} {unit}" if unit == "B" else f"{count:.1f} {unit}"
        count /= 1024
    return f"{count:.1f} GiB"


def _picture(found: re.Match[str]) -> str:
    code = ord(found.group())
    return chr(_CONTROL_PICTURES + code) if code < 0x20 else "\ufffd"
