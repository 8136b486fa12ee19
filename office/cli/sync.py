"""`office sync`."""

import argparse

from office.cli.report import Args, Report, command, office_of, progress, wake_keeper


def add_sync(parser: argparse.ArgumentParser) -> None:
    command(parser, _sync, "office sync")


def _sync(args: Args) -> Report:
    from office.landing.sync import sync

    synced = sync(office := office_of(args), progress)
    wake_keeper(office)
    return Report(synced, [synced.text, *synced.notes])
