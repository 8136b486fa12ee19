"""A package from npm as its makers publish it, installed into this project's cache."""

import shutil
import subprocess
from functools import cache

from filelock import FileLock

from tests.support.sandbox import ROOT
from tests.support.server import STARTING_ENVIRONMENT, install_runtime


@cache
def install_from_npm(name, package, version):
    """Gives its `node_modules`."""
    folder = ROOT / ".cache" / f"{name}-{version}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "install.lock"):
        if not (folder / ".installed").exists():
            node = install_runtime() / "office-node" / "bin"
            shutil.rmtree(folder / "node_modules", ignore_errors=True)
            npm = [node / "node", (node / "npm").resolve(), "install", "--prefix", folder]
            flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock", "--include=optional"]
            command = [*npm, *flags, f"{package}@{version}"]
            done = subprocess.run(
                command, env=STARTING_ENVIRONMENT, capture_output=True, text=True, check=False
            )
            assert done.returncode == 0, done.stderr
            (folder / ".installed").touch()
    return folder / "node_modules"
