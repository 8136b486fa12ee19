"""A folder of settings for Claude Code in a sandbox.

It saves a renewed login through a new file beside the old one, and a sandbox that allowed that in the real
folder would allow new settings too. A renewal that was not saved would sign the user out. So it gets a folder
of links, with a copy of the login that is kept in step with the real one.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from office.base.files import write_atomic
from office.base.repeating import repeating

LOGIN = ".credentials.json"
_LOOK_SECONDS = 0.5
_MOST_BYTES = 2**20


@contextmanager
def standing_in(real: Path, state_file: Path, folder: Path) -> Iterator[None]:
    folder.mkdir()
    for name in ("projects", "settings.json"):
        (folder / name).symlink_to(real / name)
    with suppress(OSError):
        shutil.copyfile(state_file, folder / ".claude.json")
    login = _Login((real / LOGIN).resolve(), folder / LOGIN)
    login.bring_in_step()
    with repeating(login.bring_in_step, _LOOK_SECONDS):
        yield


class _Login:
    def __init__(self, real: Path, copy: Path) -> None:
        self._real, self._copy, self._agreed = real, copy, b""

    def bring_in_step(self) -> None:
        for source, target in ((self._real, self._copy), (self._copy, self._real)):
            with suppress(OSError, msgspec.DecodeError):
                with os.fdopen(os.open(source, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                    found = file.read(_MOST_BYTES) or b""
                signed_out = source == self._copy and not self._real.exists()
                if found != self._agreed and msgspec.json.decode(found, type=dict) and not signed_out:
                    write_atomic(target, found)
                    self._agreed = found
