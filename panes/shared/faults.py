"""Any exception as something that a person can act on."""

from office.base.errors import OfficeError, from_os_error


def explained(error: BaseException) -> OfficeError:
    from office.base.crash import crash_report

    if isinstance(error, OfficeError):
        return error
    return from_os_error(error) if isinstance(error, OSError) else crash_report(error)
