"""The sandbox at adoption. Opening an adopted folder needs none of it, so it is loaded late."""

from office.base.errors import OfficeError
from office.base.progress import Progress
from office.context import Office
from office.records.sandbox import Sandbox


def require_sandbox(progress: Progress) -> None:
    from office.workspace.sandbox.options import require_means

    try:
        require_means(Sandbox(), progress)
    except OfficeError as error:
        raise OfficeError(error.code, error.message, "To adopt without one, say --sandbox off.") from None


def choose_sandbox(office: Office, asked: str | None, by_default: bool, progress: Progress) -> str | None:
    """Returns the line that says what was chosen. `by_default`: on, where that can be."""
    if not asked and not (by_default and office.sandbox.mode is None):
        return None
    from office.workspace.sandbox import options

    try:
        options.set_value(office, "sandbox.mode", asked or "on", progress)
    except OfficeError as error:
        if asked or error.code != "no-sandbox":
            raise
        return f"sandbox: none, so agents and checks can do all that you can: {error.details['reason']}"
    if not office.sandbox.on:
        return "sandbox: off"
    return f"sandbox: on ({options.in_force(office.sandbox).mechanism}); see `office sandbox`"
