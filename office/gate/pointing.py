"""Finding what names the user's checkout by its full path, and pointing that at a throwaway one."""

import os
from collections.abc import Iterator
from pathlib import Path

from office.base.progress import quiet
from office.config.check import check_path
from office.config.project import FILE, FOLDER
from office.context import Office
from office.gate.recipe import Recipe
from office.git import index
from office.git.repo import Repo
from office.workspace.copying import copy_ignored, named_for_copying
from office.workspace.full_paths import FullPaths
from office.workspace.redirect import Redirect
from office.workspace.virtualenvs import read_script, rewrite_script

_PROSE = (".md", ".rst", ".adoc", ".log")


class Pointing:
    def __init__(self, office: Office, checkout: Repo) -> None:
        self._office, self._checkout = office, checkout
        self.paths = FullPaths(Redirect(office.folder, checkout))

    def places(self, recipe: Recipe) -> list[str]:
        """The commands and files that hold such a path."""
        office, script = self._office, check_path(self._office.folder)
        beside = (file for file in sorted(script.parent.glob("*")) if file.name not in (FILE, script.name))
        texts = {
            "gate.setup": office.config.gate.setup,
            "the check": recipe.script or "",
            "the verify command": recipe.verify or "",
            **{f"{FOLDER}/{file.name}": _text(file) for file in beside},
            **{name: _text(file) for name, file in self._files()},
        }
        return [place for place, text in texts.items() if self.paths.are_in(text)]

    def rewrite_files(self) -> None:
        """Tracked ones too, so this checkout is no longer the commit's, and its pass alone proves nothing."""
        for pattern in self._office.config.gate.copy:
            copy_ignored(self._office.folder, self._checkout, pattern, quiet)
        for _, file in self._files():
            self.rewrite(file)

    def rewrite(self, file: Path) -> None:
        rewrite_script(file, lambda content: os.fsencode(self.paths.redirected(os.fsdecode(content))))

    def _files(self) -> Iterator[tuple[str, Path]]:
        folder, root = self._office.folder, self._checkout.path.resolve()
        names = index.tracked_with_text(self._checkout, f"/{folder.name}")
        for pattern in self._office.config.gate.copy:
            names += (str(path.relative_to(folder)) for path in named_for_copying(folder, pattern))
        for name in names:
            # Behind a link may be the user's own file.
            if not name.startswith(f"{FOLDER}/") and (file := root / name).resolve() == file:
                yield name, file


def _text(file: Path) -> str:
    return "" if file.suffix in _PROSE else os.fsdecode(read_script(file) or b"")
