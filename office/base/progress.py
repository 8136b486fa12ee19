"""How slow work tells its caller what it is doing."""

from collections.abc import Callable

Progress = Callable[[str], None]


def quiet(_step: str) -> None:
    """The `Progress` of a caller that shows none."""
