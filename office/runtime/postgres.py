"""The embedded server's own Postgres, which has a password that only this user can read."""

import hashlib
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from office.base.errors import OfficeError
from office.base.files import write_atomic
from office.base.processes import ProcessId, end_tree
from office.base.text import safe_text
from office.runtime import daemon, programs
from office.runtime.home import Secrets, ServerHome

_NOBODY = 65534
_STOP_SECONDS = 60


class _Account(NamedTuple):
    """How Postgres is run: the words before its command, and who must own its files."""

    prefix: tuple[str, ...]
    uid: int


# Postgres refuses to be root, and no other user can enter root's home. In a user namespace root merely
# looks like another user. Where those are forbidden, it becomes `nobody` and keeps the right to open files.
_ACCOUNTS_FOR_ROOT = (
    _Account(("unshare", "--user", f"--map-user={_NOBODY}", f"--map-group={_NOBODY}"), 0),
    _Account(
        (
            *("setpriv", f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups"),
            *("--securebits=+no_setuid_fixup", "--inh-caps=+dac_override", "--ambient-caps=+dac_override"),
        ),
        _NOBODY,
    ),
)


def connection_url(secrets: Secrets, port: int) -> str:
    return f"postgres://paperclip:{secrets.database_password}@127.0.0.1:{port}/postgres"


def start(home: ServerHome, secrets: Secrets, port: int) -> None:
    stop(home)
    account = _account(home)
    if not home.database.exists():
        _create(home, secrets, account)
    _hand_over(home.database, account)
    # No Postgres of this folder is left, so whoever has the pid in this file now is a stranger.
    (home.database / "postmaster.pid").unlink(missing_ok=True)
    settings = {
        "cluster_name": _cluster_name(home),
        "port": port,
        "listen_addresses": "127.0.0.1",
        "unix_socket_directories": "",
        "dynamic_shared_memory_type": "mmap",
        "log_checkpoints": "off",
        "jit": "off",
        # Paperclip sends a wide join every second. Planning it in full was half of the work at rest.
        "join_collapse_limit": 4,
    }
    options = [f"--{name}={value}" for name, value in settings.items()]
    argv = [*account.prefix, _program("postgres"), "-D", str(home.database), *options]
    daemon.detach(home, "postgres", argv, _environment())
    wait_ready(home)


def wait_ready(home: ServerHome) -> None:
    def accepting() -> bool:
        with suppress(FileNotFoundError):
            return (home.database / "postmaster.pid").read_bytes().rstrip().endswith(b"\nready")
        return False

    daemon.wait_for_start(home, "postgres", accepting)


def stop(home: ServerHome) -> None:
    if not home.alive("postgres"):
        return
    if main := main_process(home):
        with suppress(psutil.Error):
            main.send_signal(signal.SIGINT)  # Postgres's word for "disconnect everyone and end cleanly".
            main.resume()
        with suppress(OfficeError):
            daemon.wait_until(lambda: not home.alive("postgres"), "postgres to stop", _STOP_SECONDS)
    for process in _processes(home):
        end_tree(ProcessId.of(process.pid), grace=0)


def main_process(home: ServerHome) -> psutil.Process | None:
    return next((found for found in _processes(home) if "-D" in found.info["cmdline"]), None)


def _processes(home: ServerHome) -> list[psutil.Process]:
    """Every process of this Postgres has the cluster's name in its command line."""
    name = _cluster_name(home)
    return [
        process
        for process in psutil.process_iter(["name", "cmdline"])
        if process.info["name"] == "postgres" and name in " ".join(process.info["cmdline"] or ())
    ]


def _cluster_name(home: ServerHome) -> str:
    return f"office-{hashlib.sha256(bytes(home.root)).hexdigest()[:16]}"


def _create(home: ServerHome, secrets: Secrets, account: _Account) -> None:
    """Made under another name first, so that a half-made database is never taken for the real one."""
    for unfinished in home.root.glob("new-postgres-*"):
        shutil.rmtree(unfinished, ignore_errors=True)
    scratch = home.root / f"new-postgres-{os.getpid()}"
    write_atomic(scratch / "password", secrets.database_password)
    made = _run(
        account,
        *(_program("initdb"), "-D", str(scratch / "data"), f"--pwfile={scratch / 'password'}"),
        *("--username=paperclip", "--auth=scram-sha-256", "--encoding=UTF8"),
        *("--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"),
    )
    if made.returncode:
        raise OfficeError(
            "server-failed",
            f"Could not create the embedded database:\n{safe_text(made.stderr.strip())}",
            f"Check the permissions and the free space of {home.root}, then try again.",
        )
    (scratch / "data").rename(home.database)
    shutil.rmtree(scratch)


def _account(home: ServerHome) -> _Account:
    if os.geteuid() != 0:
        return _Account((), os.geteuid())
    for account in _ACCOUNTS_FOR_ROOT:
        probe = ("/bin/sh", "-c", 'test -w "$1" && exec "$2" --version', "sh", str(home.root))
        if shutil.which(account.prefix[0]) and not _run(account, *probe, _program("postgres")).returncode:
            return account
    raise OfficeError(
        "server-failed",
        "Postgres cannot run as root, and here neither `unshare` nor `setpriv` can make it another user.",
        "Run office as an ordinary user, install util-linux, or use another Paperclip with --url.",
    )


def _hand_over(database: Path, account: _Account) -> None:
    """The folder itself comes last, so that an interrupted change is made again."""
    if database.stat().st_uid != account.uid:
        for path in (*database.rglob("*"), database):
            os.lchown(path, account.uid, account.uid)


def _run(account: _Account, *argv: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [*account.prefix, *argv],
        cwd="/",
        env=_environment(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )


def _native() -> Path:
    return programs.modules("paperclip") / "@embedded-postgres" / programs.platform() / "native"


def _program(name: str) -> str:
    return str(_native() / "bin" / name)


def _environment() -> dict[str, str]:
    return {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"}
