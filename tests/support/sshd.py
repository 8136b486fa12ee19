"""An sshd on loopback, with its own keys and its own HOME, standing for another machine."""

import getpass
import os
import socket
import subprocess
from contextlib import contextmanager

from tests.support.conda import conda_program
from tests.support.ports import free_port
from tests.support.waiting import wait_for

# Run by root, sshd wants an account and a folder of the system's. So it runs as the one user of a namespace.
_AS_A_USER = 'mount --bind "$0" /etc/passwd && exec unshare --user --map-user=1000 --map-group=1000 "$@"'


@contextmanager
def running_sshd(folder):
    """Yields the settings of an SSH environment in Paperclip. The user's HOME there is `folder / "home"`."""
    home, port, user = folder / "home", free_port(), getpass.getuser()
    home.mkdir(parents=True, exist_ok=True)
    for key in ("host", "client"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    settings = {
        "ListenAddress": f"127.0.0.1:{port}",
        "HostKey": folder / "host",
        "AuthorizedKeysFile": folder / "client.pub",
        "PidFile": "none",
        "StrictModes": "no",
        "PermitUserRC": "no",
        "SetEnv": f"HOME={home} PI_OFFLINE=1",
    }
    (folder / "config").write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
    argv = [conda_program("sshd"), "-D", "-e", "-f", folder / "config"]
    if os.getuid() == 0:
        user = "remote"
        (folder / "passwd").write_text(f"{user}:*:1000:1000::{home}:/bin/sh\n")
        argv = ["unshare", "--map-root-user", "--mount", "sh", "-c", _AS_A_USER, folder / "passwd", *argv]
    with (folder / "log").open("w") as log, subprocess.Popen(argv, stderr=log) as daemon:
        try:
            wait_for(lambda: daemon.poll() is not None or _listens(port), "sshd")
            assert daemon.poll() is None, (folder / "log").read_text()
            yield {
                "host": "127.0.0.1",
                "port": port,
                "username": user,
                "remoteWorkspacePath": str(home / "work"),
                "privateKey": (folder / "client").read_text(),
                "knownHosts": f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}",
            }
        finally:
            daemon.terminate()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
