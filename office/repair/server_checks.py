"""Checks of this machine and of the server: programs, disk space, settings, health, token, version."""

import shutil
from collections.abc import Iterator
from functools import partial

from office.base import paths
from office.base.errors import OfficeError
from office.base.text import byte_size
from office.config import settings
from office.paperclip import access, signup
from office.repair.context import Context
from office.repair.rows import Row
from office.runtime import programs, server
from office.runtime.missing import ensure_programs
from office.runtime.programs import FOR_EVERY_OFFICE

FULL_BYTES, LOW_BYTES = 200 * 2**20, 2 * 2**30
ANSWER_SECONDS = 20


def check_programs(context: Context) -> Iterator[Row]:
    needed = [*(["paperclip"] if context.office.embedded else []), *FOR_EVERY_OFFICE]
    needed = [name for name in needed if not programs.not_offered(name)]
    if missing := [name for name in needed if not programs.installed(name)]:
        install = partial(ensure_programs, *missing, progress=context.progress)
        yield Row(
            "programs", "fail", f"Not installed: {_titles(missing)}.", "Install what is missing.", install
        )
    else:
        yield Row("programs", "ok", _titles(needed))


def check_disk(context: Context) -> Iterator[Row]:
    places = (context.folder, context.office.worktrees_dir, paths.data_dir())
    free, place = min((shutil.disk_usage(place).free, place) for place in places if place.exists())
    if free >= LOW_BYTES:
        yield Row("disk space", "ok", f"{byte_size(free)} free")
    else:
        detail = f"Only {byte_size(free)} is free on the disk of {place}."
        fix = "Free some space. Each worktree and each check needs room for a checkout."
        yield Row("disk space", "fail" if free < FULL_BYTES else "warn", detail, fix)


def check_settings(_site: Context) -> Iterator[Row]:
    settings.load()
    yield Row("settings", "ok", "your own settings can be read")


def check_server(context: Context) -> Iterator[Row]:
    url = context.office.binding.url
    yield _remote(url) if url else _embedded(context)


def check_token(context: Context) -> Iterator[Row]:
    try:
        access.me(context.office.api)
    except OfficeError as error:
        if error.code != "unauthorized":
            raise
        detail = f"The server does not accept office's token. {error.message}"
        if context.office.embedded:
            yield Row(
                "token", "fail", detail, "Get a new token.", partial(server.renew_token, context.progress)
            )
        else:
            fix = f"Sign in with `office login {context.office.binding.url}`, or correct PAPERCLIP_API_KEY."
            yield Row("token", "fail", detail, fix)
    else:
        yield Row("token", "ok", "accepted")


def check_version(context: Context) -> Iterator[Row]:
    found, tested = access.version(context.office.api), programs.PINS["paperclip"].version
    if found == tested:
        yield Row("server version", "ok", f"Paperclip {found}")
        return
    detail = f"The server is Paperclip {found or 'of an unknown version'}; office is tested with {tested}."
    if context.office.embedded:
        fix = (
            "When no agent is at work, run `office server stop`. The next start saves the data and upgrades."
        )
    else:
        fix = "It may work all the same. If it does not, suspect this first."
    yield Row("server version", "warn", detail, fix)


def _embedded(context: Context) -> Row:
    status, start = server.status(), partial(server.ensure_server, context.progress)
    if status.state == "stopped":
        return Row("server", "fail", "The embedded server is not running.", "Start it.", start)
    if status.state == "database-down":
        return Row("server", "fail", "The embedded server's database is down.", "Start it again.", start)
    if status.state == "starting" and server.start_was_abandoned():
        return Row("server", "fail", "A start of the embedded server was interrupted.", "Finish it.", start)
    if status.state == "starting":
        return Row("server", "warn", "The embedded server is still starting.", "Wait until it is up.", start)
    if (health := signup.health(status.url or "", timeout=ANSWER_SECONDS)) == "ok":
        return Row("server", "ok", f"embedded, at {status.url} (pid {status.pid})")

    def restart() -> None:
        server.stop(context.progress)
        start()

    detail = f"The embedded server (pid {status.pid}) runs, but {_symptom(health)}."
    return Row("server", "fail", detail, "Restart it, which interrupts its runs.", restart)


def _remote(url: str) -> Row:
    health = signup.health(url, timeout=ANSWER_SECONDS)
    if health == "ok":
        return Row("server", "ok", url)
    if health == "starting":
        return Row("server", "warn", f"Paperclip at {url} is still starting.", "Check again in a moment.")
    fix = "Check the network and that server. office does not start it."
    return Row("server", "fail", f"Paperclip at {url} {_symptom(health)}.", fix)


def _symptom(health: str) -> str:
    return "does not answer" if health == "silent" else f"reports that it is {health}"


def _titles(names: list[str]) -> str:
    return ", ".join(map(programs.title, names))
