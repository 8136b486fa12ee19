"""Other people's shells, installed from conda-forge into the project's cache when the machine lacks them."""

import shutil
import subprocess
import sys

from office.base.locks import locked
from tests.support.sandbox import ROOT
from tests.support.server import STARTING_ENVIRONMENT

CACHE = ROOT / ".cache" / "shells"
SPECS = {"fish": "fish 4.*", "zsh": "zsh 5.*"}


def shell_program(name):
    if found := shutil.which(name):
        return found
    prefix = CACHE / name
    with locked(CACHE / "install.lock", "installing a shell"):
        if not (prefix / "installed").exists():
            shutil.rmtree(prefix, ignore_errors=True)
            install = [sys.executable, "-m", "office.runtime.conda", SPECS[name], prefix, CACHE / "downloads"]
            subprocess.run(install, env=STARTING_ENVIRONMENT, check=True)
            (prefix / "installed").touch()
    return str(prefix / "bin" / name)
