"""The one error type that people see."""

from typing import Any


class OfficeError(Exception):
    """A refusal or a failure: a stable code, the cause, and the next step."""

    def __init__(self, code: str, message: str, fix: str, **details: Any) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.fix = fix
        self.details = details

    def bare(self) -> "OfficeError":
        """A copy to keep as a value. One that was raised holds every variable of the calls that led to it."""
        return OfficeError(self.code, self.message, self.fix, **self.details)

    def to_json(self) -> dict[str, Any]:
        return {**self.details, "error": self.code, "message": self.message, "fix": self.fix}


def usage_error(message: str, fix: str) -> OfficeError:
    """Wrong use of a command, which exits with status 2."""
    return OfficeError("usage", message, fix)


def from_os_error(error: OSError) -> OfficeError:
    where = f"{error.filename}: " if error.filename else ""
    return OfficeError(
        "system",
        f"{where}{error.strerror or error}",
        "Check the path, its permissions and the free disk space, then try again.",
    )
