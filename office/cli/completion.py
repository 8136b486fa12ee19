"""`office completion`, and the answers that a shell asks for once it has that script."""

import argparse
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from office.base.errors import OfficeError
from office.base.paths import typed_path
from office.base.text import one_line, start_of
from office.cli.commands import COMMANDS, add_command, build_parser, split_command
from office.cli.report import Args, Parser, Report, add_common_flags, command, folder_of

_PATIENCE_SECONDS = 5
Offers = dict[str, str]  # Each word with what it stands for.


def add_completion(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))
    command(
        parser,
        _script,
        'eval "$(office completion bash)"  # in ~/.bashrc; zsh is alike',
        "office completion fish > ~/.config/fish/completions/office.fish",
    )


def _script(args: Args) -> Report:
    from argcomplete.shell_integration import shellcode

    script = shellcode(["office"], shell=args.shell)
    return Report({"shell": args.shell, "script": script}, script.splitlines())


def complete() -> None:
    """Answer the shell and end the process."""
    from argcomplete import autocomplete
    from argcomplete.completers import ChoicesCompleter
    from argcomplete.lexers import split_line

    *_, words, _ = split_line(os.environ["COMP_LINE"], int(os.environ["COMP_POINT"]))
    name, _ = split_command(words[1:])
    if name:
        parser = Parser(add_help=False)
        add_common_flags(parser)
        add_command(name, parser.add_subparsers().add_parser(name))
    else:
        parser = build_parser(None)
    for action in _actions(parser):
        if completer := _completer(name, action):
            action.completer = completer  # type: ignore[attr-defined]
    autocomplete(
        parser,
        always_complete_options=False,
        default_completer=ChoicesCompleter([]),  # Not file names.
        validator=lambda word, typed: word.startswith((typed, typed.upper())),
    )


def _actions(parser: argparse.ArgumentParser) -> Iterator[argparse.Action]:
    for action in parser._actions:
        yield action
        if isinstance(action, argparse._SubParsersAction):
            for verb in action.choices.values():
                yield from _actions(verb)


def _completer(name: str | None, action: argparse.Action) -> Callable[..., Offers] | None:
    if action.metavar == "KEY" and name != "config":
        return _task_keys
    if action.metavar == "NAME" and name == "attach":
        return _offices
    if action.metavar == "PATH" and name == "skill":
        return _folders
    if action.metavar == "FOLDER":
        return _folders if name or action.option_strings else _commands_and_folders
    return None


def _task_keys(parsed_args: Args, **_: Any) -> Offers:
    """Nothing when the server is down or slow: a key press must not start it, wait or print."""
    from office.context import open_office
    from office.paperclip.client import Paperclip
    from office.paperclip.issues import list_issues

    with suppress(OfficeError, OSError):
        office = open_office(folder_of(Args(**{"where": None, **vars(parsed_args)})), start_server=False)
        api = Paperclip(office.api.url, office.api.token, timeout=_PATIENCE_SECONDS)
        found = list_issues(api, office.company_id, office.project_id)
        return {issue.key: start_of(one_line(issue.title), 80) for issue in found}
    return {}


def _offices(**_: Any) -> Offers:
    from office.records.offices import all_bindings

    with suppress(OfficeError, OSError):
        return {binding.session: one_line(binding.folder) for binding in all_bindings()}
    return {}


def _folders(prefix: str, **_: Any) -> Offers:
    parent, slash, _start = prefix.rpartition("/")
    with suppress(OSError), os.scandir(typed_path(parent + slash)) as entries:
        return {f"{parent}{slash}{entry.name}/": "" for entry in entries if entry.is_dir()}
    return {}


def _commands_and_folders(prefix: str, **_: Any) -> Offers:
    return {name: summary for name, (_, summary) in COMMANDS.items()} | (_folders(prefix) if prefix else {})
