"""`office sync`."""

import argparse

from office.cli.report import Args, Report, command, confirm, office_of, on_terminal, progress, wake_keeper


def add_sync(parser: argparse.ArgumentParser) -> None:
    command(parser, _sync, "office sync")


def add_push(parser: argparse.ArgumentParser) -> None:
    command(parser, _push, "office push", "office push --yes")


def _push(args: Args) -> Report:
    from office.landing.push import outgoing, push

    going = outgoing(office := office_of(args), progress)
    for words in going.lines():
        progress(words)
    if going.commits and on_terminal():
        confirm(args, f"Push {going.size} to {going.upstream.name}?")
    return Report(push(office, going).to_json(), [going.text])


def _sync(args: Args) -> Report:
    from office.landing.sync import sync

    synced = sync(office := office_of(args), progress)
    wake_keeper(office)
    return Report(synced, [synced.text, *synced.notes])
