"""Full paths to the source in another checkout, wherever they stand in a command or a file."""

import os
import re
import shlex
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from office.config.project import FOLDER
from office.git import index
from office.git.repo import Repo
from office.workspace.redirect import Redirect

_HOME = r"""~|\$HOME|\$\{HOME\}|\$\(HOME\)|"\$HOME"|"\$\{HOME\}\""""
_REST = r"""(?P<rest>(?:/[^\s/"'`:;,&|<>()\[\]{}\\$*?]*(?![^\s/"'`:;,&|<>()\[\]{}\\]))*)"""
_COMMENT = re.compile(r"\s*(#[\s#]|//)")
_FOR_GIT = re.compile(r"""(\bgit\s+-C\s+|--git-dir[= ])["']?$""")  # Asking git loads no source.
_ASSIGNED = re.compile(r"""\s*(\w+)\s*[:?]?=\s*["']?""")
_LONGEST_LINE = 10_000  # A longer one is data, or was generated.


class FullPaths:
    """Only a path to what git tracks counts. An ignored file, such as a data set, hides no change."""

    def __init__(self, redirect: Redirect) -> None:
        self._redirect, folder = redirect, redirect.folder
        self._home = Path.home()
        in_home = self._home in folder.parents
        ending = f"/{folder.relative_to(self._home)}" if in_home else str(folder)
        # The folder is spelled out, for it may hold a space. Any other path ends at the first one.
        own = re.escape(ending).replace(r"\ ", r"\\?\ ")
        start = rf"(?:{_HOME}|{re.escape(str(self._home))}){own}" if in_home else own
        self._pattern = re.compile(
            rf"(?:(?<![\w.~$)}}/-])|(?<=(?<![\w-])-[A-Za-z])|(?<=://))"
            rf"(?:(?P<folder>{start})(?![\w.-])|(?P<home>{_HOME})(?=/)|(?=/[^/])){_REST}"
        )

    def are_in(self, text: str) -> bool:
        return any(next(self._found(line, text), None) for line in text.split("\n"))

    def redirected(self, text: str) -> str:
        return "\n".join(self._redirected(line, text) for line in text.split("\n"))

    def _redirected(self, line: str, text: str) -> str:
        for found, name in reversed(list(self._found(line, text))):
            before, new = line[: found.start()], str(self._redirect.worktree / name)
            new += "/" if found[0].endswith("/") else ""
            if shlex.quote(new) != new and not (before.count("'") % 2 or before.count('"') % 2):
                new = f'"{new}"'
            line = before + new + line[found.end() :]
        return line

    def _found(self, line: str, text: str) -> Iterator[tuple[re.Match[str], Path]]:
        if "/" not in line or len(line) > _LONGEST_LINE or _COMMENT.match(line):
            return
        for found in self._pattern.finditer(line):
            if found["folder"]:
                start = str(self._redirect.folder)
            elif found["home"]:
                start = str(self._home)
            else:
                start = ""
            name = self._redirect.inner(f"{start}{found['rest']}")
            if name is None or not self._is_source(name) or _FOR_GIT.search(line, 0, found.start()):
                continue
            if not self._only_reaches_ignored(found, name, text):
                yield found, name

    def _only_reaches_ignored(self, found: re.Match[str], name: Path, text: str) -> bool:
        """As `MAIN=/code/app` does, where all that follows is `cp $MAIN/.env .`."""
        assigned = _ASSIGNED.fullmatch(found.string, 0, found.start())
        if not assigned or found.string[found.end() :].strip("\"' "):
            return False
        uses = [use["rest"] for use in re.finditer(rf"""\$[{{(]?{assigned[1]}\b[}})]?"?{_REST}""", text)]
        return bool(uses) and not any(self._is_source(name / rest.lstrip("/")) for rest in uses)

    def _is_source(self, name: Path) -> bool:
        return name.parts[:1] != (FOLDER,) and str(name) in self._tracked

    @cached_property
    def _tracked(self) -> set[str]:
        """With their folders, and without their endings, as an import names them."""
        names = {"."}
        for repo in (Repo(self._redirect.folder), self._redirect.checkout):
            for name in index.tracked(repo):
                names.add(os.path.splitext(name)[0])  # noqa: PTH122  There can be very many.
                while name:
                    names.add(name)
                    name = name.rpartition("/")[0]
        return names
