"""Programs that conda-forge lacks, unpacked from Debian's packages into the project's cache, without root."""

import shutil
import subprocess

from office.base.locks import locked
from tests.support.sandbox import ROOT
from tests.support.server import STARTING_ENVIRONMENT

CACHE = ROOT / ".cache" / "debian"


def debian_program(name):
    """The machine's own, if it has one. Without apt, as on macOS, it must."""
    if own := shutil.which(name, path=STARTING_ENVIRONMENT["PATH"]):
        return own
    prefix = CACHE / name
    with locked(CACHE / "install.lock", "installing a program"):
        if not (prefix / "installed").exists():
            shutil.rmtree(prefix, ignore_errors=True)
            (prefix / "apt/lists/partial").mkdir(parents=True)
            apt = ["apt-get", "-qq", f"-oDir::State::Lists={prefix}/apt/lists", f"-oDir::Cache={prefix}/apt"]
            for command in ([*apt, "update"], [*apt, "download", name]):
                subprocess.run(command, cwd=prefix, env=STARTING_ENVIRONMENT, check=True)
            unpack = ["dpkg-deb", "--extract", *prefix.glob("*.deb"), prefix]
            subprocess.run(unpack, env=STARTING_ENVIRONMENT, check=True)
            shutil.rmtree(prefix / "apt")
            (prefix / "installed").touch()
    return str(prefix / "usr/bin" / name)
