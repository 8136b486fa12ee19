"""`office config`."""

import argparse

from office.base.text import RETYPE, unseen_in_command
from office.cli.report import Args, Report, Subcommands, office_of, progress, table, text_or_stdin


def add_config(parser: argparse.ArgumentParser) -> None:
    verbs = Subcommands(parser)
    get = verbs.add("get", "show one option, or all", _get, "office config get", "office config get base")
    get.add_argument("key", metavar="KEY", nargs="?")
    put = verbs.add(
        "set",
        "change an option; an empty value brings back its default",
        _set,
        "office config set check 'make test'",
        "office config set gate.copy .env,.env.local",
    )
    put.add_argument("key", metavar="KEY")
    put.add_argument("value", metavar="VALUE", help="- reads standard input")


def _get(args: Args) -> Report:
    from office.adoption.options import option_name, read_options

    options = read_options(office_of(args))
    if args.key:
        value = options[option_name(args.key)]
        return Report(value, [_shown(value)])
    return Report(options, table((key, _shown(value)) for key, value in options.items()))


def _set(args: Args) -> Report:
    from office.adoption.options import option_name, read_options, set_option

    office, key = office_of(args), option_name(args.key)
    set_option(office, key, text_or_stdin(args.value), progress)
    value = read_options(office)[key]
    if key in ("check", "gate.setup", "run") and (unseen := unseen_in_command(_shown(value))):
        progress(f"warning: {key} holds {unseen}. {RETYPE}")
    return Report({key: value}, [f"{key} = {_shown(value)}"])


def _shown(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(value)
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)
