"""The git folder that a confined command has in place of the real one, whose objects it only borrows.

It lies in the worktree's own git folder, so it goes with the worktree and `includeIf` still applies. The
command can write anything in it. So office runs no git there, and replaces only its topmost entries.
"""

import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from office.base import formats
from office.base.files import change_stamp, write_atomic
from office.git.repo import Repo, branch_ref

_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_MOST_BYTES = 64 * 2**20
# What a new start leaves alone. The rest is a copy of the real, or an operation that has been overtaken.
_LASTING = ("objects", "refs", "packed-refs", "logs", "modules", "lfs")
_OF_THE_FORMAT = r"^extensions\.(objectformat|partialclone)$"
# The keys are out of reach, and the gate signs what lands. Rules for the real folder do not fit this one.
_OWN_SETTINGS = """\
[core]
\tbare = false
\tlogAllRefUpdates = true
\tfsmonitor = false
[gc]
\tauto = 0
[maintenance]
\tauto = false
[commit]
\tgpgSign = false
[tag]
\tgpgSign = false
\tforceSignAnnotated = false
[lfs]
\tstorage = lfs
"""


class State(formats.Versioned, kw_only=True):
    """Where the two folders last agreed."""

    branch: str | None  # The one that comes back.
    tip: str  # Of that branch.
    head: str  # The real checkout's commit.
    moves: str  # A stamp of the real checkout's moves.
    logged: dict[str, int]  # For each log, the lines that have come back.
    in_use: bool = False  # Something may still have to come back.


class PrivateDir:
    def __init__(self, checkout: Repo) -> None:
        self.checkout = checkout
        self.home = checkout.git_dir / "office-sandbox"
        self.path = self.home / "git"
        self.git_file = self.home / "git-file"  # What the worktree's `.git` says inside.

    def state(self) -> State | None:
        return formats.load_if_whole(self.home / "state.json", State)

    def save(self, state: State) -> None:
        formats.save(self.home / "state.json", state, durable=False)  # Nor does git wait for the disk.

    def real_moves(self) -> str:
        log = change_stamp(self.checkout.git_dir / "logs" / "HEAD")
        return ascii((log[2] if log else 0, change_stamp(self.checkout.git_dir / "reftable" / "tables.list")))

    def is_current(self) -> bool:
        """Whether nobody has committed, reset or switched in the real checkout since."""
        state = self.state()
        return state is not None and (state.in_use or state.moves == self.real_moves())

    def prepare(self, base: str) -> State:
        """Bring it up to date. A stash stays, and so does all else unless the real checkout has moved."""
        checkout, state = self.checkout, self.state()
        real, head = _real_refs(checkout), checkout.head()
        on = checkout.current_branch()
        if not state or state.head != head or not self.is_current() or not (self.path / "HEAD").is_file():
            self._start_again(f"ref: {branch_ref(on)}" if on else head)
            state = State(branch=None if on == base else on, tip=head, head=head, moves="", logged={})
        self._mirror(real)
        self._copy_settings()
        _write(self.git_file, b"gitdir: %s\n" % os.fsencode(self.path))
        names = ["HEAD", *([branch_ref(state.branch)] if state.branch else [])]
        state.logged, state.moves = {name: len(self.log(name)) for name in names}, self.real_moves()
        return state

    def refs(self) -> dict[str, str]:
        found = _parsed(self._read("packed-refs"))
        for folder, _, names in os.walk(self.path / "refs") if not (self.path / "refs").is_symlink() else ():
            for name in (str(Path(folder, each).relative_to(self.path)) for each in names):
                if not name.endswith(".lock") and _ID.fullmatch(value := self._read(name).strip()):
                    found[name] = value
        return found

    def head(self, refs: dict[str, str]) -> tuple[str | None, str | None]:
        """The ref that HEAD is on, and its commit."""
        text = self._read("HEAD").strip()
        if text.startswith("ref: "):
            return text[5:], refs.get(text[5:])
        return None, text if _ID.fullmatch(text) else None

    def log(self, ref: str) -> list[tuple[str, str]]:
        """Each move's commit and action, oldest first."""
        lines = (line.partition("\t") for line in self._read(f"logs/{ref}").split("\n"))
        moves = (("".join(facts.split()[1:2]), action.replace("\0", "")) for facts, _, action in lines)
        return [(commit, action) for commit, action in moves if _ID.fullmatch(commit)]

    def move_base(self, base: str, commit: str) -> bool:
        """While a command runs. False when its git holds the lock."""
        lock = self.path / "packed-refs.lock"
        try:
            file = lock.open("xb")
        except FileExistsError:
            return False
        with file:
            file.write(_packed(_parsed(self._read("packed-refs")) | {branch_ref(base): commit}))
        lock.replace(self.path / "packed-refs")
        return True

    def _start_again(self, head: str) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        for entry in self.path.iterdir():
            if entry.name not in _LASTING:
                remove(entry)
        _write(self.path / "HEAD", os.fsencode(f"{head}\n"))
        real = self.checkout.git_dir
        _copy([real / "index", *real.glob("sharedindex.*")], self.path)

    def _mirror(self, real: dict[str, str]) -> None:
        """The real refs as they are now, and those that only this folder has."""
        mirrored = self.home / "mirrored-refs"
        before = _parsed(os.fsdecode(mirrored.read_bytes())) if mirrored.exists() else {}
        own = {name: value for name, value in self.refs().items() if name not in before}
        _write(self.path / "packed-refs", _packed(own | real))
        _write(mirrored, _packed(real))
        _emptied(self.path / "refs")
        for lock in self.path.glob("*.lock"):  # A killed git leaves them.
            remove(lock)

    def _copy_settings(self) -> None:
        checkout, common = self.checkout, self.checkout.common_dir
        if (objects := self.path / "objects").is_symlink() or not objects.is_dir():
            _emptied(objects)
        _write(_emptied(objects / "info") / "alternates", os.fsencode(common / "objects") + b"\n")
        _write(self.path / "config", os.fsencode(_config(checkout)))
        info = [
            common / "info/exclude",
            common / "info/attributes",
            checkout.git_dir / "info/sparse-checkout",
        ]
        _copy(info, _emptied(self.path / "info"))
        # Copies, because installers such as pre-commit refuse to work when core.hooksPath is set.
        hooks = _emptied(self.path / "hooks")
        for hook in (each for each in common.glob("hooks/*") if each.suffix != ".sample"):
            if hook.is_symlink() or not hook.is_file():
                (hooks / hook.name).symlink_to(hook.resolve())
            else:
                _copy([hook], hooks)
        for name in ("shallow", "git-crypt", "commondir"):
            remove(self.path / name)
        _copy([common / "shallow"], self.path)
        if (keys := checkout.git_dir / "git-crypt").is_dir():
            shutil.copytree(keys, self.path / "git-crypt")

    def _read(self, name: str) -> str:
        file = self.path / name
        with suppress(OSError):
            if file.is_file() and not file.is_symlink() and file.stat().st_size <= _MOST_BYTES:
                return os.fsdecode(file.read_bytes())
        return ""


def remove(path: Path) -> None:
    """Whatever is there. A link is not followed."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _real_refs(checkout: Repo) -> dict[str, str]:
    kinds = ("refs/heads", "refs/tags", "refs/remotes", "refs/notes")
    return _parsed(checkout.run("for-each-ref", "--format=%(objectname) %(refname)", *kinds))


def _config(checkout: Repo) -> str:
    # Git reads a repository's format before it follows any include.
    named = checkout.run("config", "--local", "--get-regexp", _OF_THE_FORMAT, ok=(0, 1)).splitlines()
    formats = "".join(f"\t{line.removeprefix('extensions.').replace(' ', ' = ', 1)}\n" for line in named)
    files = (checkout.common_dir / "config", checkout.git_dir / "config.worktree")
    includes = "".join(f"\tpath = {quoted(file)}\n" for file in files)
    version = f"[core]\n\trepositoryFormatVersion = {int(bool(named))}\n"
    return f"{version}[extensions]\n{formats}[include]\n{includes}{_OWN_SETTINGS}"


def quoted(path: Path) -> str:
    """As git reads a path in its config and in a list of alternates."""
    return '"{}"'.format(str(path).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n"))


def _parsed(text: str) -> dict[str, str]:
    pairs = (line.partition(" ") for line in text.split("\n"))
    return {name: value for value, _, name in pairs if _ID.fullmatch(value) and name.startswith("refs/")}


def _packed(refs: dict[str, str]) -> bytes:
    return os.fsencode("".join(f"{value} {name}\n" for name, value in refs.items()))


def _emptied(folder: Path) -> Path:
    remove(folder)
    folder.mkdir()
    return folder


def _copy(files: Iterable[Path], folder: Path) -> None:
    for file in files:
        with suppress(FileNotFoundError):
            shutil.copy2(file, folder)


def _write(path: Path, content: bytes) -> None:
    if path.is_dir():
        remove(path)
    write_atomic(path, content, durable=False)
