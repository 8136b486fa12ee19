"""`office [FOLDER]`: adopt a folder, bring up what is missing, and show it."""

import argparse
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from office.adoption.request import Prompts, Request
from office.base.environment import machine_name
from office.base.errors import OfficeError, usage_error
from office.base.paths import typed_path
from office.base.text import nearest, safe_text
from office.cli.report import Args, Report, ask, command, folder_of, on_terminal, progress, wake_keeper
from office.harnesses.names import HARNESS_NAMES

if TYPE_CHECKING:
    from office.adoption.adopt import Adoption
    from office.session.build import Opened


def add_adopt(parser: argparse.ArgumentParser, commands: list[str]) -> None:
    add = parser.add_argument
    add("folder", nargs="?", metavar="FOLDER", help="a git folder (default: the one you are in)")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--new", nargs="?", const="", metavar="NAME", help="create its project")
    which.add_argument("--project", metavar="ID|NAME", help="use a project that exists")
    add("--session", metavar="NAME", help="the tmux session's name")
    add("--url", metavar="URL", help="a Paperclip that exists, or `embedded`")
    add("--company", metavar="ID|NAME", help="the company on that server")
    add("--harness", choices=HARNESS_NAMES, type=str.casefold, help="what Builder runs in")
    add("--model", metavar="NAME", help="Builder's model")
    add("--layout", choices=("windows", "desk"), type=str.casefold, help="desk: three panes side by side")
    add("--base", metavar="BRANCH", help="the branch that work lands on")
    add("--sandbox", choices=("on", "off"), type=str.casefold, help="confine agents and checks")
    add("--attach", action="store_true", help="show the office once it is up")
    parser.set_defaults(commands=commands)
    command(parser, _open, "office ~/code/app --new app", "office . --project app --session app", "office")


class TerminalPrompts(Prompts):
    attended = True

    def offer(self, question: str) -> bool:
        return self.yes or ask(f"{question} [y/N]").casefold() in ("y", "yes")

    def confirm(self, question: str) -> bool:
        return self.offer(question)

    def choose(self, question: str, options: Sequence[str], fix: str) -> int:
        listed = "".join(f"\n  {number}. {option}" for number, option in enumerate(options, 1))
        answer = ask(f"{question}{listed}\nWhich number?")
        if answer not in map(str, range(1, len(options) + 1)):
            raise OfficeError("declined", "None was chosen, so nothing was changed.", fix)
        return int(answer) - 1


def _open(args: Args) -> Report:
    from office.adoption.early import open_early
    from office.keeper.life import health
    from office.session import build, listing

    attended = on_terminal() and not args.json
    adopting = args.new is not None or args.project is not None
    request = _request(args, adopting, attended)
    early = open_early(request)
    from office.adoption.adopt import adopt  # Loaded while Board starts.

    adoption = adopt(request, TerminalPrompts(args.yes) if attended else Prompts(args.yes), progress)
    office = adoption.office
    if args.session:
        build.rename(office.folder, office.binding.session)
    if adoption.rebound and listing.find_session(office.folder):
        rebuilt = build.rebuild(office.folder)
        opened = early or rebuilt
    else:
        layout = args.layout or office.config.layout
        opened = early or build.open_session(office.folder, office.binding.session, layout)
    if adopting and not shutil.which("office") and (own := Path(sys.executable).with_name("office")).exists():
        progress(f"`office` is not on your PATH. For now: alias office={shlex.quote(str(own))}")
    attaching = args.attach or (attended and not adopting)
    if not adoption.created:
        _recover(adoption, board_is_starting=attaching and opened.created)
    if "adopted" in opened.panes.values() and not opened.created:
        _note_outdated_panes(adoption)
    _announce(adoption)
    # A person who attaches is waiting to see Board, which starts the keeper unless somebody stopped it.
    if not attaching or health(office).state == "stopped":
        wake_keeper(office)
    report = Report(_value(adoption, opened), _lines(adoption, opened))
    return _attached(report, office.folder) if attaching else report


def _announce(adoption: "Adoption") -> None:
    """Say what was chosen, and have the keeper try it."""
    choices = adoption.choices
    for line in (*(choices.lines if choices else ()), *filter(None, [adoption.sandbox])):
        progress(line)
    if choices is None:
        return
    if warning := choices.warning:
        progress(f"warning: {warning}")
    if choices.check and not adoption.office.binding.elsewhere:
        from office.keeper.asking import ask_check

        try:
            ask_check(adoption.office, None)
            progress(f"trying the check on {choices.base} in the background; Repair shows the result")
        except OfficeError as error:
            progress(f"warning: The check was not tried. {error.message}")


def _request(args: Args, adopting: bool, attended: bool) -> Request:
    from office.adoption.folder import adoptable
    from office.config.project import config_path
    from office.context import binding_around
    from office.git.repo import find_root

    folder, new = typed_path(args.folder or "."), args.new
    folder = folder if folder.is_absolute() else folder_of(args) / folder
    if new and not args.folder and (typed_path(new) / ".git").exists():
        cause = f"--new takes the project's name, and {new} is a repository."
        raise usage_error(cause, f"Name the folder first: office {shlex.quote(new)} --new")
    if (
        args.folder
        and not folder.exists()
        and (meant := nearest(args.folder, args.commands, 1))
        and not adopting
    ):
        raise usage_error(
            f"{args.folder!r} is no command and no folder.", f"Did you mean `office {meant[0]}`?"
        )
    if not adopting and folder.is_dir():
        binding = binding_around(folder)
        folder = Path(binding.folder) if binding else find_root(folder)
        if attended and not binding and not config_path(folder).exists():
            question = f"{adoptable(folder)} is not adopted. Create the project {folder.name} for it?"
            new = "" if TerminalPrompts(args.yes).confirm(question) else None
    choices = ("project", "session", "url", "company", "harness", "model", "layout", "base", "sandbox")
    return Request(folder=folder, new=new, **{name: getattr(args, name) for name in choices})


def _recover(adoption: "Adoption", board_is_starting: bool) -> None:
    from office.repair.recover import has_open_runs, recover

    try:
        # Board does the rest by itself, and the person is waiting to see it.
        if not board_is_starting or has_open_runs(adoption.office):
            recover(adoption.office, progress)
    except OfficeError as error:  # The panes are up, and Repair is the place to look into it.
        adoption.notes.append(f"{error.message} {error.fix}")


def _note_outdated_panes(adoption: "Adoption") -> None:
    from office.keeper.life import installed_at
    from office.session import build, liveness

    if liveness.started_before(adoption.office.folder, installed_at()):
        adoption.notes.append(f"{build.OUTDATED} Press R in one, or run `office rebuild`.")


def _value(adoption: "Adoption", opened: "Opened") -> dict[str, object]:
    office = adoption.office
    return {
        "project": {
            "id": office.project_id,
            "name": office.binding.project_name,
            "created": adoption.created,
        },
        "url": office.api.url,
        "company_id": office.company_id,
        "folder": office.folder,
        "session": opened.session,
        "base": office.base,
        "chosen": adoption.choices,
        "files": {path.name: outcome for path, outcome in adoption.files.items()},
        "panes": opened.panes,
        "notes": adoption.notes,
    }


def _lines(adoption: "Adoption", opened: "Opened") -> list[str]:
    from office.session.layout import PANES

    office, session = adoption.office, opened.session
    outcome = "created" if adoption.created else "adopted"
    attach = f"office attach {'-- ' if session.startswith('-') else ''}{shlex.quote(session)}"
    return [
        f"project: {office.binding.project_name} {outcome} ({office.project_id})",
        f"folder:  {office.folder}",
        f"session: {session}",
        f"machine: {machine_name()}",
        *(f"{what:<8} {path}" for path, what in adoption.files.items()),
        f"session: {session} ({'created' if opened.created else 'adopted'}; show it with: {attach})",
        *(f"  {name:<8} {opened.panes[name]:<8} {title}" for name, title in PANES),
        f"workspaces in use: {len(opened.panes)}",
        *(f"note: {note}" for note in adoption.notes),
    ]


def _attached(report: Report, folder: Path) -> Report:
    """Attaching may replace this process, so the lines go out first."""
    from office.session.navigate import attach

    if on_terminal():
        print(safe_text("\n".join(report.lines)), file=sys.stderr, flush=True)
    attach(folder)
    return Report(report.value)
