"""How slow work tells its caller what it is doing."""

from collections.abc import Callable

Progress = Callable[[str], None]


def quiet(_step: str) -> None:
    """The `Progress` of a caller that shows none."""


def bar(done: int, total: int, width: int = 30) -> str:
    full = width * done // total if total else width
    return f"{'█' * full}{'░' * (width - full)} {done:,} of {total:,}"
