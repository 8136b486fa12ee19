"""Time, always with its zone."""

from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC)


def duration(seconds: float) -> str:
    """A short span for a table cell: 42s, 7m, 3h, 2d."""
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(0, int(seconds))}s"


def local_time(moment: datetime) -> str:
    """The time of day, with the date when it is not today."""
    local = moment.astimezone()
    return local.strftime("%H:%M:%S" if local.date() == now().astimezone().date() else "%Y-%m-%d %H:%M")
