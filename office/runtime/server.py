"""The embedded Paperclip: one for all of a user's offices, started by whichever command needs it."""

import time
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from office.base.errors import OfficeError
from office.base.files import write_atomic
from office.base.locks import locked
from office.base.progress import Progress, quiet
from office.runtime.home import OWNER_EMAIL, Secrets, ServerHome

# Paperclip ends a session after seven days, and allows three sign-ins in ten seconds.
_COOKIE_SECONDS = 24 * 3600
_FRESH_COOKIE_SECONDS = 10
_ANSWER_SECONDS = 8


class Endpoint(NamedTuple):
    url: str
    token: str


class Status(msgspec.Struct):
    running: bool
    url: str | None
    pid: int | None
    state: Literal["running", "starting", "not-answering", "database-down", "stopped"]
    paperclip_version: str | None
    folder: str


class WebLogin(msgspec.Struct):
    url: str
    email: str
    password: str


def running_server() -> Endpoint | None:
    """The server if it is up. This asks nothing over the network and starts nothing."""
    return _endpoint(ServerHome.current())


def ensure_server(progress: Progress = quiet) -> Endpoint:
    home = ServerHome.current()
    if found := _endpoint(home):
        return found
    from office.runtime import launch

    with _in_charge(home, progress):
        if not _endpoint(home):
            launch.bring_up(home, progress)
        return _required_endpoint(home)


def status() -> Status:
    """By its locks and files alone, to which a frozen server looks like any other."""
    home = ServerHome.current()
    state, alive = home.state(), home.alive("paperclip")
    found = Status(False, None, None, "stopped", state.paperclip_version or None, str(home.root))
    if alive:
        found.url, found.pid = state.url, state.pid
        if not home.alive("postgres"):
            found.state = "database-down"
        elif state.ready:
            found.state = "running"
        else:
            found.state = "starting"
        found.running = found.state == "running"
    return found


def asked_status() -> Status:
    """It is `running` only if it answers."""
    found = status()
    if found.running and found.url:
        from office.paperclip.client import Paperclip

        with closing(Paperclip(found.url)) as api:
            if not api.answers(_ANSWER_SECONDS):
                found.running, found.state = False, "not-answering"
    return found


def start_was_abandoned() -> bool:
    """For a server that reads `starting`: whether the command that would call it ready has gone."""
    with suppress(OfficeError), locked(ServerHome.current().lock, "starting the server", timeout=0):
        return status().state == "starting"
    return False


def stop(progress: Progress = quiet) -> bool:
    """Stop the server, its database and its agents. Returns whether any of it was running."""
    home = ServerHome.current()
    if not home.root.exists():
        return False
    from office.runtime import launch

    with _in_charge(home, progress):
        was_running = home.alive("paperclip") or home.alive("postgres")
        launch.bring_down(home)
        return was_running


def renew_token(progress: Progress = quiet) -> Endpoint:
    """Replace a token that was revoked or damaged, by signing in as the owner."""
    from office.runtime import launch

    home, url = ServerHome.current(), ensure_server(progress).url
    with _in_charge(home, progress):
        launch.issue_token(home, url)
        return _required_endpoint(home)


def session_cookie(renew: bool = False) -> str:
    """The Cookie header for the WebSocket, which takes no token. Renewals at once share a sign-in."""
    home = ServerHome.current()
    file, longest = home.cookie_file, _FRESH_COOKIE_SECONDS if renew else _COOKIE_SECONDS

    def is_fresh() -> bool:
        return file.exists() and 0 <= time.time() - file.stat().st_mtime < longest

    if not is_fresh():
        from office.paperclip.signup import sign_in

        with locked(home.root / "cookie.lock", "signing in"):
            if not is_fresh():
                url, password = _required_endpoint(home).url, _secrets(home).owner_password
                write_atomic(file, sign_in(url, OWNER_EMAIL, password))
    return file.read_text()


def web_login(progress: Progress = quiet) -> WebLogin:
    return WebLogin(ensure_server(progress).url, OWNER_EMAIL, _secrets(ServerHome.current()).owner_password)


def logs(count: int, database: bool = False) -> list[str]:
    from office.runtime.daemon import log_tail

    return log_tail(ServerHome.current(), "postgres" if database else "paperclip", count)


def back_up(to: Path | None = None, progress: Progress = quiet) -> Path:
    """Save the server's data, whether it runs or not. No run is interrupted."""
    from office.runtime import backup

    home = ServerHome.current()
    if not home.root.exists():
        raise backup.no_data()
    with _in_charge(home, progress):
        backup.finish_restore(home)
        return backup.write(home, to, "backup")


def newest_backup() -> Path:
    from office.runtime import backup

    return backup.newest(ServerHome.current())


def restore(
    archive: Path, progress: Progress = quiet, meanwhile: AbstractContextManager[None] | None = None
) -> Path | None:
    """Put a backup in place and start the server. Returns the backup that it made of what was there.

    `meanwhile` is entered once the backup has been found whole, and lasts until the server is up.
    """
    from office.runtime import backup, launch

    home = ServerHome.current()
    with _in_charge(home, progress):
        backup.finish_restore(home)
        progress(f"reading {archive}")
        with backup.unpacked(home, archive) as swap_in, meanwhile or nullcontext():
            launch.bring_down(home)
            replaced = backup.write(home, None, "before-restore") if home.database.exists() else None
            swap_in()
            launch.bring_up(home, progress)
        return replaced


def _in_charge(home: ServerHome, progress: Progress) -> AbstractContextManager[None]:
    return locked(home.lock, "starting, stopping or saving the server", on_wait=progress)


def _endpoint(home: ServerHome) -> Endpoint | None:
    # The state is read after the locks: a starter clears `ready` before it starts anything.
    if not (home.alive("paperclip") and home.alive("postgres")):
        return None
    state, secrets = home.state(), home.secrets()
    return Endpoint(state.url, secrets.token) if state.ready and secrets and secrets.token else None


def _required_endpoint(home: ServerHome) -> Endpoint:
    if found := _endpoint(home):
        return found
    raise _not_running()


def _secrets(home: ServerHome) -> Secrets:
    if found := home.secrets():
        return found
    raise _not_running()


def _not_running() -> OfficeError:
    return OfficeError("unreachable", "The embedded server is not running.", "Run `office server start`.")
