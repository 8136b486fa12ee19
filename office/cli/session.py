"""office attach, ls, rebuild and close."""

from argparse import ArgumentParser
from collections.abc import Sized
from pathlib import Path

from office.cli.report import Args, Report, command, confirm, folder_of, office_of, progress, table
from office.session import listing, navigate
from office.session.layout import PANES


def add_attach(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="an office's session or project")
    command(parser, _attach, "office attach", "office attach app")


def add_ls(parser: ArgumentParser) -> None:
    command(parser, _ls, "office ls", "office ls --json")


def add_rebuild(parser: ArgumentParser) -> None:
    command(parser, _rebuild, "office rebuild")


def add_close(parser: ArgumentParser) -> None:
    parser.add_argument("--forget", action="store_true", help="also take the folder off your list of offices")
    command(parser, _close, "office close", "office -C ~/code/old close --forget")


def _attach(args: Args) -> Report:
    if args.name is None and not args.where:
        navigate.open_switcher()
    sessions = listing.sessions()
    folder = office_of(args).folder if args.name is None else navigate.find_office(args.name, sessions)
    if not listing.find_session(folder, sessions):
        from office.status.overview import wake

        navigate.require_screen(sessions)
        wake(folder, progress)
        sessions = listing.sessions()
    return Report({"session": navigate.attach(folder, sessions), "folder": folder})


def _ls(_args: Args) -> Report:
    from office.status.overview import Survey, offices

    found = Survey().look(offices())
    if not found:
        return Report([], ["no offices yet; adopt a folder with: office FOLDER --new"])
    header = ("SESSION", "PROJECT", "STATE", "RUNNING", "NEEDS YOU", "FOLDER")
    rows = [(o.session, o.project, o.state, _count(o.running), _count(o.needs_you), o.folder) for o in found]
    problems = [f"{o.session}: {o.problem}" for o in found if o.problem]
    return Report(found, [*table([header, *rows]), *problems])


def _count(items: Sized | None) -> str:
    return "?" if items is None else str(len(items))


def _rebuild(args: Args) -> Report:
    from office.session.build import rebuild

    folder = office_of(args).folder
    opened = rebuild(folder)
    rows = [f"  {name:<8} {opened.panes[name]:<8} {title}" for name, title in PANES]
    value = {"session": opened.session, "folder": folder, "panes": opened.panes}
    return Report(value, [f"session: {opened.session}", *rows])


def _close(args: Args) -> Report:
    from office.session.build import close, users_work

    if args.forget:
        return _forget(args)
    # A session can outlive its folder, and must still be closable.
    session = listing.find_session(folder_of(args))
    folder = folder_of(args) if session else office_of(args).folder
    if not (session := session or listing.find_session(folder)):
        return Report({"session": None, "closed": False}, ["this office has no tmux session"])
    if work := users_work(folder):
        confirm(args, f"Close {session.name}, and with it {', '.join(work)}?")
    return Report(
        {"session": session.name, "closed": close(folder)},
        [f"closed {session.name}; its agents go on working, and `office` opens it again"],
    )


def _forget(args: Args) -> Report:
    import signal

    from office.config import kept_copy
    from office.context import Office
    from office.keeper import life
    from office.records.offices import find_binding, forget_binding
    from office.session.build import close, users_work

    binding = find_binding(folder_of(args).resolve()) or office_of(args).binding
    folder = Path(binding.folder)
    ends = "".join(f" It ends {work}." for work in users_work(folder))
    stays = "Its project, branches and worktrees stay, and no agent can work there until it is adopted again."
    confirm(args, f"Forget {folder}? {stays}{ends}")
    life.stop(Office(binding, start_server=False))
    forget_binding(folder)
    kept_copy.discard(folder)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # This may be running in one of the panes.
    return Report(
        {"session": binding.session, "closed": close(folder), "forgot": folder}, [f"forgot {folder}"]
    )
