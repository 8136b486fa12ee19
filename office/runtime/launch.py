"""Bringing the embedded server's two processes up and down. The caller holds the start lock."""

import json
import os
import shutil
from pathlib import Path

from office.base import paths
from office.base.clock import now
from office.base.environment import NETWORK_VARIABLES, picked
from office.base.errors import OfficeError
from office.base.files import write_atomic
from office.base.processes import ProcessId, end_tree, new_tree
from office.base.progress import Progress
from office.git import server_git
from office.runtime import backup, daemon, postgres, programs
from office.runtime.home import OWNER_EMAIL, UNKNOWN_VERSION, Secrets, ServerHome, State
from office.runtime.missing import ensure_programs

_INHERITED = ("LANG", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME", "SHELL", *NETWORK_VARIABLES)
NOTHING_PHONES_HOME = {
    "DO_NOT_TRACK": "1",
    "PAPERCLIP_TELEMETRY_DISABLED": "1",
    "PAPERCLIP_UPDATE_CHECK": "0",
    "PAPERCLIP_ANNOUNCEMENTS_ENABLED": "false",
    "BETTER_AUTH_TELEMETRY": "0",
}
_STOP_SECONDS = 20


def bring_up(home: ServerHome, progress: Progress) -> None:
    """Start what is missing. It goes on from wherever a killed command left off."""
    ensure_programs("paperclip", progress=progress)
    backup.finish_restore(home)
    if home.state().paperclip_version == UNKNOWN_VERSION:  # Its ports were lost with it.
        bring_down(home)
    secrets, state = _secrets(home), home.state()
    state.ready = False
    home.save(state)
    if not home.alive("paperclip"):
        # Agents outlive a killed server, and would go on spending with nobody to report to.
        _end_paperclip(state)
        _protect_from_migration(home, state, progress)
    if not home.alive("postgres"):
        port = daemon.keep_or_choose_port(state.database_port)
        if port != state.database_port:
            _end_paperclip(state)
            state.database_port = port
            home.save(state)
        postgres.start(home, secrets, port)
    postgres.wait_ready(home)
    port_file = home.root / "port"
    if not (state.pid and home.alive("paperclip")):
        progress("starting Paperclip" + ("" if secrets.token else " (the first start takes longer)"))
        _end_paperclip(state)
        _start_paperclip(home, state, secrets, port_file)
    from office.paperclip import signup  # Imported while the server starts.

    daemon.wait_for_start(home, "paperclip", port_file.exists)
    state.port = int(port_file.read_text())
    daemon.wait_for_start(home, "paperclip", lambda: signup.health(state.url) == "ok")
    if not secrets.token:
        issue_token(home, state.url)
    state.ready = True
    home.save(state)


def bring_down(home: ServerHome) -> None:
    state = home.state()
    state.ready = False
    if not state.pid and home.alive("paperclip") and (found := _find_paperclip(home)):
        state.pid, state.started = found.pid, found.started
    home.save(state)
    _end_paperclip(state)
    postgres.stop(home)
    home.save(state)


def issue_token(home: ServerHome, url: str) -> None:
    from office.paperclip import signup

    secrets = _secrets(home)
    cookie = signup.sign_in(url, OWNER_EMAIL, secrets.owner_password)
    write_atomic(home.cookie_file, cookie)
    secrets.token = signup.new_admin_token(url, cookie)
    home.save(secrets)


def _secrets(home: ServerHome) -> Secrets:
    if found := home.secrets():
        return found
    if home.database.exists():
        raise OfficeError(
            "server-failed",
            f"{home.secrets_file} is missing, and the embedded database cannot be opened without it.",
            "Put the file back, or run `office server restore`.",
        )
    paths.private_dir(home.data)
    home.root.chmod(0o700)
    home.save(created := Secrets())
    return created


def _protect_from_migration(home: ServerHome, state: State, progress: Progress) -> None:
    pinned = programs.PINS["paperclip"].version
    if state.paperclip_version == pinned:
        return
    if state.paperclip_version and home.database.exists():
        backup.require_not_newer(state.paperclip_version, "The embedded server's data")
        saved = backup.write(home, None, f"before-{pinned}")
        progress(f"Paperclip {state.paperclip_version} → {pinned}: the data was first saved to {saved}")
    state.paperclip_version = pinned
    home.save(state)


def _find_paperclip(home: ServerHome) -> ProcessId | None:
    import psutil

    ours = [str(home.secrets_file), OWNER_EMAIL, str(home.root / "port")]
    found = (each for each in psutil.process_iter(["cmdline"]) if (each.info["cmdline"] or [])[-3:] == ours)
    return next((ProcessId.of(each.pid) for each in found), None)


def _end_paperclip(state: State) -> None:
    """Paperclip is asked first and alone, so that it can record its runs as interrupted."""
    root = ProcessId(state.pid, state.started) if state.pid else None
    if root and (process := root.process()):
        import psutil

        try:
            process.terminate()
            process.resume()
            daemon.wait_until(lambda: not root.alive(), "Paperclip to stop", _STOP_SECONDS)
        except (psutil.Error, OfficeError):
            pass  # It has gone already, or it is ended by force below.
    if root or state.tree:
        end_tree(root, state.tree, grace=5)
    state.pid, state.tree = None, {}


def _start_paperclip(home: ServerHome, state: State, secrets: Secrets, port_file: Path) -> None:
    state.port, state.tree = daemon.keep_or_choose_port(state.port), new_tree()
    state.honours_fences = True
    home.save(state)
    port_file.unlink(missing_ok=True)
    own_home, config = home.data / "home", home.root / "config.json"
    write_atomic(config, json.dumps(_config(home, state, secrets), indent=2))
    _lend_git_settings(own_home)
    shutil.rmtree(home.root / "tmp", ignore_errors=True)
    environment = {
        **picked(_INHERITED),
        **NOTHING_PHONES_HOME,
        **state.tree,
        "PATH": server_git.put_first(home.root / "bin", os.environ.get("PATH", os.defpath)),
        "HOME": str(own_home),
        "TMPDIR": str(paths.private_dir(home.root / "tmp")),
        "NO_COLOR": "1",
        "PAPERCLIP_HOME": str(home.data / "paperclip"),
        "PAPERCLIP_CONFIG": str(config),
        "PAPERCLIP_LOG_LEVEL": "warn",
        "PAPERCLIP_AGENT_JWT_SECRET": secrets.agent_secret,
        "BETTER_AUTH_SECRET": secrets.auth_secret,
    }
    script = Path(__file__).with_name("serve.mjs")
    argv = (
        programs.node_path(),
        script,
        programs.modules("paperclip"),
        home.secrets_file,
        OWNER_EMAIL,
        port_file,
    )
    if started := ProcessId.of(daemon.detach(home, "paperclip", argv, environment)):
        state.pid, state.started = started.pid, started.started
        home.save(state)


def _lend_git_settings(own_home: Path) -> None:
    """The server makes the worktrees, and must do so with the user's filters and safe directories."""
    user_config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    files = (user_config / "git/config", Path.home() / ".gitconfig")
    quoted = (json.dumps(str(file), ensure_ascii=False) for file in files)
    write_atomic(own_home / ".gitconfig", os.fsencode("".join(f"[include]\n\tpath = {q}\n" for q in quoted)))


def _config(home: ServerHome, state: State, secrets: Secrets) -> dict[str, object]:
    files = home.data / "paperclip"
    return {
        "$meta": {"version": 1, "updatedAt": now().isoformat(), "source": "configure"},
        "database": {
            "mode": "postgres",
            "connectionString": postgres.connection_url(secrets, state.database_port),
            # Paperclip's own backups leave out its files and have no way back; `office server backup` has.
            "backup": {"enabled": False},
        },
        "logging": {"mode": "file", "logDir": str(files / "logs")},
        "server": {
            "deploymentMode": "authenticated",
            "exposure": "private",
            "bind": "loopback",
            "host": "127.0.0.1",
            "port": state.port,
        },
        "auth": {"disableSignUp": True},
        "storage": {"localDisk": {"baseDir": str(files / "storage")}},
        "secrets": {"localEncrypted": {"keyFilePath": str(files / "master.key")}},
        "telemetry": {"enabled": False},
        "updates": {"checkEnabled": False},
    }
