"""`office uninstall`."""

import argparse

from office.cli.report import Args, Report, command, confirm, progress


def add_uninstall(parser: argparse.ArgumentParser) -> None:
    command(parser, _uninstall, "office uninstall")


def _uninstall(args: Args) -> Report:
    from office.repair.uninstall import plan, uninstall

    found = plan()
    if not found.folders:
        return Report(found._asdict(), ["nothing is installed"])
    parts = {
        "This deletes, with every task and backup of the embedded server:": list(map(str, found.folders)),
        "It closes these offices:": found.sessions,
        "This work is lost:": found.lost,
        "These unmerged branches stay:": found.kept,
    }
    said = [line for title, items in parts.items() if items for line in (title, *(f"  {i}" for i in items))]
    confirm(args, "\n".join([*said, "Uninstall?"]))
    uninstall(progress)
    lines = [
        *(f"removed  {folder}" for folder in found.folders),
        *(f"lost     {work}" for work in found.lost),
        *(f"kept     {branch}" for branch in found.kept),
        "Each folder keeps its .harness/. Remove the office command itself as you installed it.",
    ]
    return Report(found._asdict(), lines)
