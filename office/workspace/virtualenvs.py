"""The files by which a Python environment knows its own place and the project's source."""

import ast
import json
import os
import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from office.workspace.redirect import Redirect, with_moved_path

_LONGEST_SHEBANG = 127
_LARGEST_SCRIPT = 1 << 20
# The second form is how pip and uv name an interpreter that a plain first line cannot.
_SHEBANG = re.compile(
    rb"#!(?P<plain>/[^\n]*/(?:python|pypy)[\w.]*)(?P<flags> -[^\n]*)?\n"
    rb"|#!/bin/sh\n'''exec' [\"']?(?P<wrapped>/[^\n]*/(?:python|pypy)[\w.]*)[\"']? [^\n]*\n' '''\n"
)
_PATH_LITERAL = re.compile(r"""'/(?:[^'\\\n]|\\.)*'|"/(?:[^"\\\n]|\\.)*\"""")
_STARTUP_FILES = ("*.pth", "*.egg-link", "_*editable*.py")


def is_virtualenv(path: Path) -> bool:
    return os.path.isfile(path / "pyvenv.cfg")  # noqa: PTH113  pathlib raises where it may not look.


def repoint_copy(copy: Path, source: Path, target: Path, redirect: Redirect) -> None:
    """`copy` was made from `source`, and is about to become `target`."""
    for file in copy.glob("bin/*"):
        rewrite_script(file, lambda script: moved_script(script, source, target))
    for packages in copy.glob("lib/*/site-packages"):
        for name, text in startup_files(packages, redirect).items():
            (packages / name).unlink(missing_ok=True)  # It may be a link into a cache.
            (packages / name).write_bytes(os.fsencode(text))


def read_script(file: Path) -> bytes | None:
    with suppress(OSError):
        if file.is_file() and file.stat().st_size < _LARGEST_SCRIPT:
            return None if b"\0" in (content := file.read_bytes()) else content
    return None


def rewrite_script(file: Path, change: Callable[[bytes], bytes]) -> None:
    if not file.is_symlink() and (script := read_script(file)) and (changed := change(script)) != script:
        mode = file.stat().st_mode
        file.unlink()  # It may be read-only.
        file.write_bytes(changed)
        file.chmod(mode)


def interpreter_of(script: bytes) -> Path | None:
    found = _SHEBANG.match(script)
    return Path(os.fsdecode(found["plain"] or found["wrapped"])) if found else None


def moved_script(script: bytes, old: Path, new: Path) -> bytes:
    """A script of the environment at `old`, for the one at `new`."""
    if not (found := _SHEBANG.match(script)):
        return with_moved_path(script, old, new)
    python, flags = str(new / "bin" / "python"), os.fsdecode(found["flags"] or b"")
    if shlex.quote(python) == python and len(os.fsencode(f"#!{python}{flags}")) <= _LONGEST_SHEBANG:
        start = f"#!{python}{flags}\n"
    else:
        start = f"#!/bin/sh\n'''exec' {shlex.quote(python)}{flags} \"$0\" \"$@\"\n' '''\n"
    return os.fsencode(start) + script[found.end() :]


def startup_files(packages: Path, redirect: Redirect, everything: bool = False) -> dict[str, str]:
    """By name, those that lead to another checkout, as they must read to lead to the worktree."""
    found = {}
    for file in (file for pattern in _STARTUP_FILES for file in packages.glob(pattern)):
        text = os.fsdecode(read_script(file) or b"")
        lines = (_redirected_line(line, file, redirect, everything) for line in text.split("\n"))
        if (changed := "\n".join(lines)) != text or everything:
            found[file.name] = changed
    if sources := [str(path) for path in _installed_from_checkout(packages, redirect)]:
        found["office-source.pth"] = f"import sys; sys.path[:0] = {sources!a}\n"
    return found


def _redirected_line(line: str, file: Path, redirect: Redirect, absolute: bool) -> str:
    def source(path: str) -> Path | None:
        installed = "site-packages" in Path(os.path.normpath(path)).parts
        return None if installed else redirect.counterpart(path)

    def literal(found: re.Match[str]) -> str:
        with suppress(SyntaxError, ValueError):
            if moved := source(ast.literal_eval(found[0])):
                return ascii(str(moved))
        return found[0]

    if file.suffix == ".py" or line.startswith(("import ", "import\t")):
        return _PATH_LITERAL.sub(literal, line)
    if not line.strip() or line.startswith("#"):
        return line
    path = str(file.parent / line.rstrip())
    return str(source(path) or (path if absolute else line))


def _installed_from_checkout(packages: Path, redirect: Redirect) -> Iterator[Path]:
    """`pip install .` leaves a copy of the source as it was then, which the worktree must come before."""
    for record in packages.glob("*.dist-info/direct_url.json"):
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            origin = json.loads(record.read_bytes())
            project = redirect.counterpart(unquote(urlsplit(origin["url"]).path))
            if project and not origin["dir_info"].get("editable"):
                yield project / "src" if (project / "src").is_dir() else project
