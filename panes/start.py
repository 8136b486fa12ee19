"""Starting one pane, and saying why if it crashes."""

import argparse
import gc
import os
import sys
from contextlib import suppress
from pathlib import Path

from office.base.text import safe_text, start_of
from office.session.layout import TITLES, pane_command
from panes import registry

_CRASH_REPORT_CHARACTERS = 800  # The report must fit a small pane.


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m panes")
    parser.add_argument("name", choices=[*registry.APPS, *registry.PROGRAMS])
    parser.add_argument("--folder", type=Path, default=Path())
    parser.add_argument("--alone", action="store_true", help="outside the office's tmux session")
    args = parser.parse_args()
    folder = args.folder.resolve()
    for name in ("COLUMNS", "LINES"):  # Left in a tmux server's environment, they would fix the pane's size.
        os.environ.pop(name, None)
    if args.name in registry.PROGRAMS:
        return registry.run_program(args.name, folder)
    return _run_app(args.name, folder, args.alone)


def _run_app(name: str, folder: Path, alone: bool) -> int:
    gc.disable()  # Importing makes no garbage, and looking for some takes a tenth of the start.
    try:
        asked_at = _ask_ahead(folder) if name == "board" else None
        app = registry.app_class(name)(folder, alone=alone)
        app.asked_at = asked_at
        gc.freeze()
        gc.enable()
        next_pane = app.run()
    except Exception as error:
        return _report(name, error)
    if app.crash:
        return _report(name, app.crash)
    if next_pane:
        os.execv(sys.executable, [*pane_command(next_pane, folder), "--alone"])
    return app.return_code or 0


def _ask_ahead(folder: Path) -> float | None:
    """Before Textual is imported, so that it and the keeper take their time side by side."""
    from office.context import open_office
    from office.keeper.subscription import ask_ahead

    with suppress(Exception):  # The pane meets the same fault again, and shows it.
        return ask_ahead(open_office(folder, start_server=False))
    return None


def _report(name: str, crash: BaseException) -> int:
    from office.base.crash import explained

    error = explained(crash)
    cause = start_of(" ".join(error.message.split()), _CRASH_REPORT_CHARACTERS)
    # tmux scrolls the first line away when it marks a pane as ended.
    print(safe_text(f"\n{TITLES[name]} stopped: {cause}\n{error.fix}"), file=sys.stderr)
    return 1
