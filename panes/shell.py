"""Shell: a box that says where you are, above your own shell."""

import os
import shutil
from pathlib import Path
from typing import NoReturn

from rich.cells import cell_len, chop_cells

from office.base.environment import machine_name
from office.base.errors import OfficeError
from office.base.text import one_line
from office.records.offices import find_binding
from office.session.shell import become_shell

_LABEL_WIDTH = len("project: ")
_FRAME_WIDTH = len("│  │")


def main(folder: Path) -> NoReturn:
    facts = {"project": _project(folder), "folder": str(folder), "machine": machine_name()}
    print("\n".join(box(facts, shutil.get_terminal_size().columns)), flush=True)
    os.chdir(folder)
    os.environ["PWD"] = str(folder)
    become_shell()


def box(facts: dict[str, str], columns: int) -> list[str]:
    room = max(2, columns - _FRAME_WIDTH - _LABEL_WIDTH)
    rows = [
        f"{'' if number else f'{label}:':<{_LABEL_WIDTH}}{part}"
        for label, value in facts.items()
        for number, part in enumerate(chop_cells(one_line(value), room) or [""])
    ]
    width = max(map(cell_len, rows))
    return [
        f"╭{' office ':─<{width + 2}}╮",
        *(f"│ {row}{' ' * (width - cell_len(row))} │" for row in rows),
        f"╰{'─' * (width + 2)}╯",
    ]


def _project(folder: Path) -> str:
    try:
        binding = find_binding(folder)
    except OfficeError as error:
        return f"unknown: {error.message}"
    return binding.project_name if binding else "none: this folder is not adopted"
