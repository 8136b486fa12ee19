"""The TMPDIR of a run. Paperclip's own is too long to hold a Unix socket."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_LONGEST_PARENT = 30  # A socket's whole path may have about 100 bytes, and test tools nest folders.


@contextmanager
def short_tmpdir() -> Iterator[None]:
    """Set TMPDIR to a private folder that goes afterwards. Start nothing meanwhile that outlives the run."""
    own = os.environ.get("TMPDIR", "")
    fits = Path(own).is_absolute() and len(os.fsencode(own)) <= _LONGEST_PARENT and os.access(own, os.W_OK)
    parent = own if fits else "/tmp"
    with tempfile.TemporaryDirectory(prefix="run-", dir=parent, ignore_cleanup_errors=True) as folder:
        os.environ["TMPDIR"], tempfile.tempdir = folder, parent
        try:
            yield
        finally:
            os.environ["TMPDIR"] = own or parent
