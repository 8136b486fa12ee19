"""Shells, tmux, git and its companions, installed from conda-forge into the project's cache."""

import shutil
import subprocess
import sys

from office.base.locks import locked
from tests.support.sandbox import ROOT
from tests.support.server import STARTING_ENVIRONMENT

CACHE = ROOT / ".cache" / "conda"
SPECS = {"fish": "fish 4.*", "zsh": "zsh 5.*", "tmux": "tmux >=3.3", "sshd": "openssh", "lazygit": "lazygit"}
SPECS |= {"gh": "gh >=2.100"}
SPECS |= {"git": "git >=2.45", "git-lfs": "git-lfs", "lefthook": "lefthook"}
SPECS |= {"go": "go-nocgo", "cargo": "rust", "just": "just"}


def conda_program(name):
    prefix = CACHE / name
    with locked(CACHE / "install.lock", "installing a program"):
        if not (prefix / "installed").exists():
            shutil.rmtree(prefix, ignore_errors=True)
            install = [sys.executable, "-m", "office.runtime.conda", SPECS[name], prefix, CACHE / "downloads"]
            subprocess.run(install, env=STARTING_ENVIRONMENT, check=True)
            (prefix / "installed").touch()
    return str(prefix / "bin" / name)
