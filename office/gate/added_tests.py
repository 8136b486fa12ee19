"""Whether an edit of a test file only adds tests. A line that is added can switch a test off, too."""

import ast
import re
from collections.abc import Iterator
from difflib import SequenceMatcher

_MOST_LINES = 5000
_SWITCHES_OFF = re.compile(
    r"\.only\b|\bf(it|describe)\(|\bTestMain\b|\b(before|after)(All|Each)?\b\s*[({]|\b(jest|vi)\.mock\("
    r"|\bexit[ (]+0\b|\bset \+e\b|^\s*(trap|__END__|=begin)\b"
    r"|#\[ignore|@(Ignore|Disabled)\b|go:build|skip_all",
    re.MULTILINE,
)
_STARTS_A_TEST = re.compile(
    r"\s*((pub |async |export )*(def|fn|func|function|class|it|test|describe|context|public|void)\b"
    r"|@[Tt]est\b|#\[(\w+::)?test\]|\[(Fact|Test))"
)
_IMPORT = re.compile(r"""\s*(import|from|use|using|require|#include)\b|.*= require\(|\s*"[\w./-]+"$""")
_COMMENT = re.compile(r"\s*(//|#(?![\[!])|$)")
_HOOKS = re.compile(r"(?i)pytest|__test__|(async)?(set_?up|tear_?down)|load_tests|run$|collect_ignore")


def only_adds(name: str, old: str, new: str) -> bool:
    if name.endswith(".py"):
        try:
            return _keeps(ast.parse(old).body, ast.parse(new).body)
        except (SyntaxError, ValueError, RecursionError):
            return False
    return _only_adds_lines(old.splitlines(), new.splitlines())


def keeps_inline_tests(old: str, new: str) -> bool:
    """Rust has its unit tests at the end of the file that they test."""
    before, after = (text.partition("#[cfg(test)]") for text in (old, new))
    return not before[1] or _only_adds_lines(before[2].splitlines(), after[2].splitlines())


def _only_adds_lines(old: list[str], new: list[str]) -> bool:
    if max(len(old), len(new)) > _MOST_LINES:
        return new[: len(old)] == old and not _SWITCHES_OFF.search("\n".join(new[len(old) :]))
    for kind, start, end, first, last in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        removed, added = old[start:end], new[first:last]
        if kind == "equal" or _extends_imports(removed, added):
            continue
        if any(map(str.strip, removed)) or _SWITCHES_OFF.search("\n".join(added)):
            return False
        if end < len(old) and not any(map(_is_whole_test, _placings(new, first, last))):
            return False
    return True


def _extends_imports(removed: list[str], added: list[str]) -> bool:
    lines = [line for line in (*removed, *added) if not _COMMENT.match(line) or _IMPORT.match(line)]
    old, new = (set(re.findall(r"[\w./@-]+", " ".join(side))) for side in (removed, added))
    return all(map(_IMPORT.match, lines)) and old <= new


def _placings(lines: list[str], first: int, last: int) -> Iterator[list[str]]:
    """An added block that ends as the lines before it do can be told in several ways."""
    while first and lines[first - 1] == lines[last - 1]:
        first, last = first - 1, last - 1
    yield lines[first:last]
    while last < len(lines) and lines[first] == lines[last]:
        first, last = first + 1, last + 1
        yield lines[first:last]


def _is_whole_test(block: list[str]) -> bool:
    code = "\n".join(line for line in block if not _COMMENT.match(line))
    closed = all(code.count(opening) == code.count(closing) for opening, closing in ("{}", ("/*", "*/")))
    return bool(_STARTS_A_TEST.match(code)) and closed


def _keeps(old: list[ast.stmt], new: list[ast.stmt]) -> bool:
    """Every statement of a Python module or class is as it was, and what is new leaves those alone."""
    if not _imports(old) <= _imports(new):
        return False
    taken = {name for statement in old for name in _bound(statement)}
    taken |= {each.id for statement in old for each in ast.walk(statement) if isinstance(each, ast.Name)}
    if any(name in taken or name == "*" for name, _ in _imports(new) - _imports(old)):
        return False
    left = [each for each in old if not isinstance(each, ast.Import | ast.ImportFrom)]
    for statement in (each for each in new if not isinstance(each, ast.Import | ast.ImportFrom)):
        if left and _is_kept(left[0], statement):
            del left[0]
        elif not _is_harmless(statement, taken):
            return False
    return not left


def _is_kept(old: ast.stmt, new: ast.stmt) -> bool:
    if not isinstance(old, ast.ClassDef) or not isinstance(new, ast.ClassDef):
        return ast.dump(old) == ast.dump(new)
    heads = [[each.name, *map(ast.dump, (*each.bases, *each.decorator_list))] for each in (old, new)]
    return heads[0] == heads[1] and _keeps(old.body, new.body)


def _is_harmless(statement: ast.stmt, taken: set[str]) -> bool:
    if isinstance(statement, ast.Assert):  # A plain script of assertions has one more.
        return True
    names = _bound(statement)
    decorators = " ".join(map(ast.dump, getattr(statement, "decorator_list", ())))
    return (
        bool(names) and "autouse" not in decorators and not any(n in taken or _HOOKS.match(n) for n in names)
    )


def _bound(statement: ast.stmt) -> list[str]:
    """The names that it defines. None for a statement that does anything else."""
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return [statement.name]
    if isinstance(statement, ast.Assign) and all(isinstance(each, ast.Name) for each in statement.targets):
        return [each.id for each in statement.targets if isinstance(each, ast.Name)]
    return [name for name, _ in _imports([statement])]


def _imports(body: list[ast.stmt]) -> set[tuple[str, str]]:
    """Each imported name, with what it stands for."""
    return {
        (alias.asname or alias.name, f"{getattr(statement, 'module', '')}.{alias.name}")
        for statement in body
        if isinstance(statement, ast.Import | ast.ImportFrom)
        for alias in statement.names
    }
