"""Which code draws which pane. Nothing is imported until its pane is asked for."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from panes.shared.app import PaneApp

APPS = {
    "board": "BoardPane",
    "new": "NewPane",
    "agents": "AgentsPane",
    "work": "WorkPane",
    "costs": "CostsPane",
    "project": "ProjectPane",
    "repair": "RepairPane",
}
PROGRAMS = ("shell", "switcher")


def app_class(name: str) -> "type[PaneApp]":
    found: type[PaneApp] = getattr(import_module(f"panes.{name}.app"), APPS[name])
    return found


def run_program(name: str, folder: Path) -> int:
    return import_module(f"panes.{name}").main(folder) or 0
