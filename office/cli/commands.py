"""The commands by name. Only the module of the one that is asked for is imported."""

import argparse
from collections.abc import Sequence
from importlib import import_module

from office import __version__
from office.cli.report import Parser

# Command: its module in this package, which has add_<command>(parser), and its summary.
COMMANDS = {
    "attach": ("session", "show an office; without a name, the switcher"),
    "ls": ("session", "list your offices"),
    "rebuild": ("session", "start all eight panes again"),
    "close": ("session", "end this office's tmux session"),
    "pane": ("pane", "run one pane in this terminal, without tmux"),
    "demo": ("demo", "open a throwaway office to look around in"),
    "task": ("task", "file, read and steer tasks"),
    "race": ("race", "compare the attempts at a task, and pick one"),
    "plan": ("plan", "split a goal into steps, and start them"),
    "check": ("gate", "check a change on the present base, and land nothing"),
    "review": ("merge", "review a task's change and record the result"),
    "merge": ("merge", "gate changes and land them on the base"),
    "queue": ("gate", "show the changes that are about to land"),
    "events": ("keeper", "show what happened: checks, send-backs, landings"),
    "keeper": ("keeper", "run the project's background process"),
    "sync": ("sync", "bring the base up to its upstream"),
    "push": ("sync", "push the base to its upstream, never forced"),
    "undo": ("merge", "take a landing back"),
    "costs": ("costs", "show tokens and money"),
    "budget": ("costs", "show or set what may be spent"),
    "agent": ("agent", "list, add and set up agents"),
    "role": ("role", "show, add and change the roles that agents can have"),
    "skill": ("skill", "add, enable and remove skills"),
    "campaign": ("campaign", "compare models and set-ups on your repository"),
    "config": ("config", "read or change this project's options"),
    "sandbox": ("sandbox", "say what confines agents and checks, and what stays open"),
    "repair": ("repair", "check everything, and fix what is safe to fix"),
    "login": ("login", "sign in to a shared Paperclip"),
    "server": ("server", "run the embedded Paperclip"),
    "completion": ("completion", "print the script that completes office in your shell"),
    "uninstall": ("uninstall", "remove all that office installed"),
}
# A folder of one of these names could be adopted before the command was there, and still can.
_ALSO_FOLDERS = ("check", "queue", "events", "keeper", "push", "plan", "race", "sandbox")


def split_command(argv: list[str]) -> tuple[str | None, list[str]]:
    """The command's name, and the other arguments. No name means adoption."""
    at = _after_common_flags(argv)
    if at < len(argv) and argv[at] in COMMANDS:
        adopting = any(word.partition("=")[0] in ("--new", "--project") for word in argv)
        if not (adopting and argv[at] in _ALSO_FOLDERS):
            return argv[at], argv[:at] + argv[at + 1 :]
    return None, argv


def _after_common_flags(argv: Sequence[str]) -> int:
    at = 0
    while at < len(argv) and (argv[at] in ("--json", "--yes", "-y") or argv[at].startswith("-C")):
        at += 2 if argv[at] == "-C" else 1
    return at


def add_command(name: str, parser: argparse.ArgumentParser) -> None:
    getattr(import_module(f"office.cli.{COMMANDS[name][0]}"), f"add_{name}")(parser)


def build_parser(name: str | None, argv: Sequence[str] = ()) -> Parser:
    """With the arguments that it will get, it may lack the verbs that those do not name."""
    if name:
        parser = Parser(prog=f"office {name}", description=COMMANDS[name][1], allow_abbrev=False)
        parser.set_defaults(named_verb=next(iter(argv[_after_common_flags(argv) :]), None))
        add_command(name, parser)
        return parser
    from office.cli.adopt import add_adopt

    listing = "\n".join(f"  {command:<11}{summary}" for command, (_, summary) in COMMANDS.items())
    parser = Parser(
        prog="office",
        usage="office [FOLDER] [options]\n       office COMMAND …",
        description=f"Adopt a git folder and open its panes, or run a command.\n\ncommands:\n{listing}",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"office {__version__}")
    add_adopt(parser, list(COMMANDS))
    return parser
