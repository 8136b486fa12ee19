"""The TMPDIR of a run. Paperclip's own is too long to hold a Unix socket."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from office.base.paths import short_temporary_parent


@contextmanager
def short_tmpdir() -> Iterator[None]:
    """Set TMPDIR to a private folder that goes afterwards. Start nothing meanwhile that outlives the run."""
    own, parent = os.environ.get("TMPDIR", ""), short_temporary_parent()
    with tempfile.TemporaryDirectory(prefix="run-", dir=parent, ignore_cleanup_errors=True) as folder:
        os.environ["TMPDIR"], tempfile.tempdir = folder, parent
        try:
            yield
        finally:
            os.environ["TMPDIR"] = own or parent
