"""The paths for which, going by its output, the sandbox made a command fail."""

import os
import re
from pathlib import Path

from office.base.enclosure import access_to
from office.base.text import storable
from office.context import Office
from office.workspace.sandbox.mechanisms import best
from office.workspace.sandbox.options import why_never_writable
from office.workspace.sandbox.spawn import rules_of

_REFUSED = re.compile(r"read-only file system|permission denied|not permitted|EROFS|EACCES", re.I)
_ABSENT = re.compile(r"no such file|directory nonexistent|not found|ENOENT|connection refused", re.I)
_PATH = re.compile(r"""['"‘`](/[^'"’`\n\0]+)['"’`]|(?<![\w./:~-])(/[^\s'"’`:,;()\0]+)""")
_MOST = 3
_LONGEST_LINE = 2000


def denied_in(office: Office, log: str) -> tuple[str, ...]:
    """Each as it could be allowed: a folder where that can be."""
    rules, found = rules_of(office), list[Path]()
    for line in (line[:_LONGEST_LINE] for line in log.split("\n")):
        if not (refused := _REFUSED.search(line)) and not _ABSENT.search(line):
            continue
        # A shell or a program names itself first.
        names = [quoted or bare for quoted, bare in _PATH.findall(re.sub(r"^/\S+: (?=.*/)", "", line))]
        for path in (Path(os.path.realpath(name)) for name in names):
            access = access_to(path, rules)
            is_hidden = access in ("hidden", "private") and os.path.lexists(path)
            if is_hidden or (refused and not _is_writable(office, path, access)):
                found.append(_to_allow(office, path, whole_folder=not is_hidden))
    # Its own worktree and temporary folder are in no rule here.
    names = [str(path) for path in dict.fromkeys(found) if not _is_its_own(office, path)]
    return tuple(map(storable, names[:_MOST]))


def _is_writable(office: Office, path: Path, access: str) -> bool:
    """Under Landlock, nothing new can be made right in a folder that has something guarded inside."""
    return access == "write" and (os.path.lexists(path) or best(office.sandbox.using).mechanism != "landlock")


def _is_its_own(office: Office, path: Path) -> bool:
    return path.is_relative_to(office.store.root.resolve()) or path.is_relative_to(office.worktrees_dir)


def _to_allow(office: Office, path: Path, whole_folder: bool) -> Path:
    missing = [each for each in path.parents if not os.path.lexists(each)]
    if missing:
        return missing[-1]
    is_file = os.path.lexists(path) and not os.path.isdir(path)  # noqa: PTH112
    shared = path.parent in (Path("/tmp"), Path("/var/tmp")) or why_never_writable(office, path.parent)
    return path.parent if is_file and whole_folder and not shared else path
