"""A fault in office itself: its traceback goes to a file, and the person gets a sentence."""

import traceback

from office.base.errors import OfficeError, from_os_error
from office.base.files import write_atomic
from office.base.paths import state_dir


def crash_report(error: BaseException) -> OfficeError:
    path = state_dir() / "last-crash.txt"
    try:
        write_atomic(path, "".join(traceback.format_exception(error)).encode(errors="replace"))
        fix = f"Try again. If it comes back, report it with {path}."
    except OSError:
        fix = "Try again. If it comes back, report it."
    return OfficeError("internal", f"office has a bug here: {type(error).__name__}: {error}", fix)


def explained(error: BaseException) -> OfficeError:
    """Any exception as something that a person can act on."""
    if isinstance(error, OfficeError):
        return error
    return from_os_error(error) if isinstance(error, OSError) else crash_report(error)
