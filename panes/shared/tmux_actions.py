"""The tmux session around a pane. Each function imports it when called, in a job, since that is slow."""

from pathlib import Path


def go_to(folder: Path, pane: str) -> None:
    from office.session import navigate

    navigate.go_to(folder, pane)


def rebuild(folder: Path) -> None:
    from office.session import build

    build.rebuild(folder)


def copy(text: str) -> None:
    from office.session import clipboard

    clipboard.copy(text)


def detach() -> None:
    from office.session import navigate

    navigate.detach()
