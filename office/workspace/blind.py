"""What still leads a check to the user's checkout, where no redirection reaches."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from office.base.errors import OfficeError
from office.base.files import write_atomic
from office.base.text import storable
from office.config.project import FOLDER
from office.git import index
from office.git.changes import listed
from office.git.repo import Repo
from office.workspace.detect import parts_of
from office.workspace.environment import has_python
from office.workspace.redirect import Redirect

_WORD = r"""((?:"[^"]*"|'[^']*'|[^\s;&|])+)"""
_MOVES_TO = re.compile(rf"(?:^|&&|;)\s*(?:cd|pushd|make\s+-C)\s+{_WORD}", re.M)
_SEARCHES = re.compile(rf"\b(?:PYTHONPATH|NODE_PATH|RUBYLIB|PERL5LIB|CLASSPATH)={_WORD}")
# Every Python of the check loads this, whatever its version, and then the sitecustomize that it hides.
_WITNESS = """
def _office_witness(folder, checkout, report):
    import atexit, os, sys

    def tell():
        try:
            files = [object.__getattribute__(each, "__dict__").get("__file__")
                     for each in list(sys.modules.values()) if isinstance(each, type(sys))]
            files = [os.path.realpath(each) for each in files
                     if isinstance(each, str) and "/site-packages/" not in each
                     and not each.startswith(library)]
            files = [each for each in files if each.startswith(folder) and not each.startswith(checkout)]
            if files:
                with open(report, "ab") as out:
                    out.write(b"".join(os.fsencode(each) + b"\\0" for each in files))
        except Exception:
            pass

    library, own = os.path.dirname(os.__file__) + "/", sys.modules.pop("sitecustomize")
    atexit.register(tell)
    sys.path[:] = [each for each in sys.path if each != os.path.dirname(report)]
    try:
        import sitecustomize
    except ImportError:
        sys.modules["sitecustomize"] = own
"""


class Witness:
    """Refuses, as `check-blind`, a check that has looked at the user's checkout in place of `checkout`."""

    def __init__(self, folder: Path, checkout: Repo) -> None:
        self._folder, self._checkout, self._redirect = folder.resolve(), checkout, Redirect(folder, checkout)
        self._report = checkout.git_dir.resolve() / "office-witness" / "loaded"

    def before(self, scripts: Iterable[str]) -> None:
        for script in scripts:
            if place := next(filter(self._is_source, _places_in(script)), None):
                raise blind(
                    f"it names {place}",
                    "It starts in a checkout of the change, so give it relative paths.",
                )
        if links := self._links_into_checkout():
            raise blind(f"the link {listed(links, 3)} leads there", "Commit a relative link in its place.")
        if packages := self._linked_packages():
            raise blind(
                f"the package {listed(packages, 3)} is linked there",
                "Install the packages and do not link them: office config set gate.setup COMMAND",
            )

    def watching(self, env: dict[str, str]) -> dict[str, str]:
        if not has_python(Repo(self._folder)):
            return env
        self._report.parent.mkdir(exist_ok=True)
        places = (f"{self._folder}/", f"{self._checkout.path.resolve()}/", str(self._report))
        program = f"{_WITNESS}\n_office_witness{places!a}\n"
        write_atomic(self._report.with_name("sitecustomize.py"), program, durable=False)
        return env | {"PYTHONPATH": ":".join(filter(None, (env.get("PYTHONPATH"), str(self._report.parent))))}

    def after(self) -> None:
        if not self._report.is_file():
            return
        names = {self._redirect.inner(os.fsdecode(each)) for each in self._report.read_bytes().split(b"\0")}
        tracked = set(index.tracked(Repo(self._folder)))
        if loaded := sorted(str(name) for name in names if str(name) in tracked and not _is_harness(name)):
            raise blind(
                f"Python loaded {listed(loaded, 3)} from {self._folder}",
                "Something names that folder, or an interpreter that has it installed, by its full path. "
                "Look in the check, the Makefile and .env, and use a relative path or a program from PATH.",
            )

    def _is_source(self, path: str | Path) -> bool:
        """What git ignores in the user's checkout, such as a data set, hides no change."""
        name = self._redirect.inner(path)
        if name is None or _is_harness(name):
            return False
        return index.is_tracked(Repo(self._folder), name)

    def _links_into_checkout(self) -> list[str]:
        links = index.tracked_links(self._checkout)
        return [link for link in links if self._is_source(self._checkout.path / link)]

    def _linked_packages(self) -> list[str]:
        root = self._checkout.path
        found = (
            each
            for part in parts_of(root)
            for name in ("*", "@*/*")
            for each in part.glob(f"node_modules/{name}")
        )
        inner = {each: name for each in found if (name := self._redirect.inner(each))}
        return sorted(
            str(each.relative_to(root)) for each, name in inner.items() if "node_modules" not in name.parts
        )


def _places_in(script: str) -> Iterator[str]:
    """The folders that a script changes into, or searches for code."""
    script = "\n".join(line for line in script.split("\n") if not line.lstrip().startswith("#"))
    # Going there to ask git something loads no source.
    moves = (each for each in _MOVES_TO.finditer(script) if not re.search(r"\bgit\s", script[each.end() :]))
    for found in (*moves, *_SEARCHES.finditer(script)):
        with suppress(ValueError, IndexError):
            for place in shlex.split(found[1])[0].split(":"):
                yield re.sub(r"^(~|\$HOME|\$\{HOME\})(?=/)", lambda _: str(Path.home()), place)


def _is_harness(name: Path | None) -> bool:
    return name is not None and name.parts[:1] == (FOLDER,)


def blind(cause: str, fix: str) -> OfficeError:
    return OfficeError(
        "check-blind", storable(f"The check tests your checkout and not the change: {cause}."), fix
    )
