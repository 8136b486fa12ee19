"""Copying from inside tmux, which by default ignores a program's own request to set the clipboard."""

import tempfile

from office.session import tmux


def copy(text: str) -> None:
    """Into tmux's paste buffer, and from there to the terminal's clipboard where the terminal allows it."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", errors="replace", prefix="office-") as file:
        file.write(text)
        file.flush()
        tmux.live(["load-buffer", "-w", file.name])
