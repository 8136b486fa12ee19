"""What a check reaches in a commit: the recipes and package scripts that it names, and the files they run."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

_RECIPE_FILE = re.compile(r"(?i)(^|/)((gnu)?makefile|[^/]+\.(mk|just)|\.?justfile)$")
_RULE = re.compile(r"(?m)^@?([^\s:=#][^:=#\n]*)::?(?![=:])(.*(?:\n(?:[ \t].*|#.*|if.*|else.*|endif.*|$))*)")
_VARIABLE = re.compile(r"(?m)^(?:export\s+)?(\w+)\s*[:?+]*=(.*)")
_INCLUDE = re.compile(r"(?m)^(?:-?include|import)\s+(.*)")
_WORD = re.compile(r"[\w./:-]*\w")
_STARTER = (
    r"(?:exec|env|time|if|then|do|source|\.|npx|(?:uv|poetry|pipenv|pdm|bun|deno|go|mix) run|bundle exec"
    r"|\$[({]\w+[)}]|\S*(?:sh|python[\d.]*|node|tsx|ruby|perl|php|elixir|bun))"
)
_OPTION = r"(?:-[WXo] \S+|-[\w=-]+)"
# The program of a command, or the script that it hands to an interpreter.
_PROGRAM = re.compile(
    rf"""(?m)(?:^|[;&|(`])[ \t@+-]*(?:\w+=(?:"[^"]*"|\S*)[ \t]+|{_STARTER}[ \t]+(?:{_OPTION}[ \t]+)*)*"""
    r"""["']?(?:\$\(dirname [^)]*\)"?/|\$[({]?\w+[)}]?"?/)?([\w./-]+)"""
)
_LOADED = re.compile(r"""(?:--(?:require|import|config|bootstrap|loader|file)|\s-[rfc])[ =]["']?([\w./-]+)""")
_NO_TARGET = re.compile(r"(?m)\b(make|just)( +-\S+)* *($|[;&|)])")
_DEFAULT = "the first target"
_ENDINGS = ("", ".js", ".cjs", ".mjs", ".ts", ".rb")


class Reach(NamedTuple):
    scripts: set[str]  # Paths.
    targets: set[str]  # Paths too: make takes a file with a target's name for that target, done.


def reach(
    commands: str, paths: Collection[str], read: Callable[[str], str], is_end: Callable[[str], bool]
) -> Reach:
    """`read` gives the text of one of the `paths`. What a script runs counts too, unless it `is_end`."""
    defined, found = _definitions(paths, read), Reach(set(), set())
    waiting = [("", commands)]
    while waiting:
        folder, text = waiting.pop()
        words = _WORD.findall(text)
        if _NO_TARGET.search(text):
            words.append(_DEFAULT)
        for name in (*words, *(f"{when}{word}" for word in words for when in ("pre", "post"))):
            for place, body in defined.pop(name, ()):
                found.targets.add(posixpath.join(place, name))
                waiting.append((place, body))
        folders = {"", folder, *re.findall(r"(?:\bcd|-C) +['\"]?([\w./-]+)", text)}
        for path in _named_files(text, folders):
            if path in paths and path not in found.scripts:
                found.scripts.add(path)
                script = "" if is_end(path) else read(path)
                if path.endswith((".sh", ".bash")) or re.match(r"#!.*sh\b", script):
                    waiting.append((posixpath.dirname(path), script))
    for path in filter(_RECIPE_FILE.search, paths):
        included = _WORD.findall(" ".join(_INCLUDE.findall(read(path))))
        found.scripts.update(posixpath.join(posixpath.dirname(path), name) for name in included)
    return found


def _named_files(text: str, folders: set[str]) -> Iterator[str]:
    for name in (*_PROGRAM.findall(text), *_LOADED.findall(text)):
        module = name.replace(".", "/")  # As in `python -m tools.run`.
        for form in (*(name + ending for ending in _ENDINGS), f"{module}.py", f"{module}/__main__.py"):
            yield from (posixpath.normpath(posixpath.join(folder, form)) for folder in folders)


def _definitions(paths: Collection[str], read: Callable[[str], str]) -> dict[str, list[tuple[str, str]]]:
    """For each name of a target, variable or package script: the folders that define it, and how."""
    defined = defaultdict[str, list[tuple[str, str]]](list)
    for path in paths:
        folder, name = posixpath.split(path)
        if _RECIPE_FILE.search(path):
            text = read(path).replace("\r\n", "\n").replace("\\\n", " ")
            rules = [rule for rule in _RULE.findall(text) if not rule[0].startswith(".")]
            for names, body in (*rules, *_VARIABLE.findall(text)):
                for each in names.split():
                    defined["make" if "%" in each else each].append((folder, body))
            defined[_DEFAULT] += [(folder, names) for names, _ in rules[:1]]
        elif name in ("package.json", "composer.json") and "node_modules/" not in path:
            for each, body in _package_scripts(read(path)).items():
                defined[each].append((folder, "\n".join(map(str, body)) if type(body) is list else str(body)))
    return defined


def _package_scripts(text: str) -> dict[str, object]:
    try:
        return dict(json.loads(text)["scripts"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return {}
