"""Rust has its unit tests in the file that they test."""

import re

_MODULE = re.compile(r"(?m)^#\[cfg\((?:all\()?test\b.*?\)\]\s*(?:#\[.*\]\s*)*(?:pub\S* )?mod \w+\s*[{;]")
# Braces, and whatever may hold one that does not count.
_TOKEN = re.compile(r"""(?s)[{}]|//[^\n]*|/\*.*?\*/|\bb?r(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""")


def split(source: str) -> tuple[str, str]:
    """The code, and its test modules."""
    code, tests, at = "", "", 0
    while found := _MODULE.search(source, at):
        end = found.end() if found[0].endswith(";") else _closing(source, found.end())
        code, tests, at = code + source[at : found.start()], f"{tests}{source[found.start() : end]}\n", end
    return code + source[at:], tests


def _closing(source: str, start: int) -> int:
    depth = 1
    for token in _TOKEN.finditer(source, start):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if not depth:
            return token.end()
    return len(source)
