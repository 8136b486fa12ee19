"""`office server`."""

import argparse
import os
import sys

from office.base.errors import usage_error
from office.base.paths import typed_path
from office.base.text import byte_size
from office.cli.report import Args, Report, Subcommands, confirm, on_terminal, progress
from office.runtime import server

_STATES = {
    "running": "running at {url} (pid {pid})",
    "starting": "starting at {url} (pid {pid})",
    "not-answering": "does not answer at {url} (pid {pid}); `office repair --fix` restarts it",
    "database-down": "its database is down; run `office server start`",
    "stopped": "not running; any command that needs it starts it",
}


def add_server(parser: argparse.ArgumentParser) -> None:
    verbs = Subcommands(parser)
    verbs.add("start", "start it, installing what is missing", _start, "office server start")
    verbs.add("stop", "stop it, with its database and its agents", _stop, "office server stop")
    verbs.add("status", "say whether it runs, and where", _status, "office server status --json")
    logs = verbs.add("logs", "show the end of its log", _logs, "office server logs -n 200")
    logs.add_argument("-n", "--lines", type=int, default=50, metavar="N", help="how many lines (50)")
    logs.add_argument("--database", action="store_true", help="show Postgres's log instead")
    verbs.add("token", "print a bearer token for scripts", _token, "office server token")
    verbs.add("open", "open its web page, and show how to sign in", _open, "office server open")
    backup = verbs.add(
        "backup",
        "save its data and office's records; no run is interrupted",
        _backup,
        "office server backup ~/saved",
    )
    backup.add_argument("file", metavar="FILE", nargs="?", help="a new file, or a folder to put one in")
    restore = verbs.add("restore", "replace its data by a backup", _restore, "office server restore --yes")
    restore.add_argument("file", metavar="FILE", nargs="?", help="without it, the newest in its own folder")


def _start(args: Args) -> Report:
    server.ensure_server(progress)
    return _status(args)


def _stop(_args: Args) -> Report:
    was_running = server.stop(progress)
    return Report(server.status(), ["server: stopped" if was_running else "server: was not running"])


def _status(_args: Args) -> Report:
    found = server.asked_status()
    state = _STATES[found.state].format(url=found.url, pid=found.pid)
    return Report(found, [f"server: {state}", f"folder: {found.folder}"])


def _logs(args: Args) -> Report:
    if args.lines < 1:
        raise usage_error("The number of lines must be at least 1.", "Try `office server logs -n 50`.")
    lines = server.logs(args.lines, args.database)
    return Report({"lines": lines}, lines or ["nothing logged yet"])


def _token(_args: Args) -> Report:
    endpoint = server.ensure_server(progress)
    return Report(endpoint._asdict(), [endpoint.token])


def _open(args: Args) -> Report:
    login = server.web_login(progress)
    has_desktop = sys.platform == "darwin" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if has_desktop and on_terminal() and not args.json:
        import webbrowser

        webbrowser.open(login.url)
    return Report(
        login, [f"page:     {login.url}", f"email:    {login.email}", f"password: {login.password}"]
    )


def _backup(args: Args) -> Report:
    saved = server.back_up(typed_path(args.file) if args.file else None, progress)
    size = saved.stat().st_size
    return Report({"path": saved, "bytes": size}, [f"saved {saved} ({byte_size(size)})"])


def _restore(args: Args) -> Report:
    from office.repair.restore import restore

    archive = typed_path(args.file).absolute() if args.file else server.newest_backup()
    confirm(args, f"Stop all agents and replace every project and task on the embedded server by {archive}?")
    replaced = restore(archive, progress)
    lines = [f"restored {archive}", *([f"what was there is saved as {replaced}"] if replaced else [])]
    return Report({"restored": archive, "replaced": replaced}, lines)
