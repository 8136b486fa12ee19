"""The switcher as a program of its own, for `office attach`."""

import sys
from collections.abc import Iterable
from pathlib import Path

from textual.widget import Widget

from office.base.crash import explained
from office.base.errors import OfficeError
from office.base.text import safe_text
from office.config import settings
from office.session import navigate
from panes.shared.frame import Frame
from panes.shared.keys import key
from panes.shared.places import Places
from panes.shared.preferences import apply_preferences


class Switcher(Frame):
    """Ends with the folder of the office that was chosen, which is up by then."""

    HEADING = "Switcher"
    BINDINGS = [
        key("pane.reload", "r", "Reload", "Load the list again.", footer=False),
        key("pane.leave", "q", "Leave", "Leave without choosing.", action="quit"),
    ]

    def __init__(self, here: Path) -> None:
        super().__init__()
        self._places = Places(here, arrive=lambda folder: self.exit(str(folder)))

    def body(self) -> Iterable[Widget]:
        yield self._places

    def on_mount(self) -> None:
        try:
            self.problem_bar.show(apply_preferences(self, "switcher", settings.load()))
        except OfficeError as error:
            self.problem_bar.show(error)
        self._places.load()

    def action_reload(self) -> None:
        self._places.load()

    def go_back(self) -> None:
        self.exit()


def main(folder: Path) -> int:
    switcher = Switcher(folder)
    try:
        chosen = switcher.run()
        if switcher.crash:
            raise explained(switcher.crash)
        if chosen:
            navigate.attach(Path(chosen))
    except OfficeError as error:
        print(safe_text(f"office: {error.message}\n{error.fix}"), file=sys.stderr)
        return 1
    return 0
