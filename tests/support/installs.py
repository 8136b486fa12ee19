"""office as a user gets it: from a wheel, outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile

from tests.support.sandbox import ROOT
from tests.support.server import STARTING_ENVIRONMENT

RELEASED = "eefac75"
# Root becomes user 1000 in a namespace of its own, where it can still read this checkout.
ORDINARY_USER = ["unshare", "--user", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []


def build_wheel(folder, source=ROOT):
    _run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=source)
    return next(folder.glob("*.whl"))


def build_released_wheel(folder):
    """From this repository's history, so a shallow clone needs `git fetch --unshallow` first."""
    folder.mkdir(parents=True, exist_ok=True)
    _run("git", "-c", "safe.directory=*", "archive", "--output", folder / "source.tar", RELEASED)
    shutil.unpack_archive(folder / "source.tar", folder / "source")
    return build_wheel(folder, folder / "source")


def install(wheel, folder):
    """A new environment with the wheel and only what it declares. Returns its `office`."""
    venv.create(folder, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    _run(*pip, "install", "--constraint", ROOT / "constraints.txt", wheel)
    return folder / "bin/office"


def unpack(wheel, folder):
    """A quicker install, which borrows the tests' own packages. Returns the command of its office."""
    venv.create(folder, symlinks=True)
    packages = next(folder.glob("lib/python*/site-packages"))
    for package in ("office", "panes"):  # As an upgrade does.
        shutil.rmtree(packages / package, ignore_errors=True)
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(packages)
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return [folder / "bin/python", "-P", "-m", "office"]


def disk_bytes(folder):
    return int(_run("du", "-sk", folder).split()[0]) * 1024


def _run(*argv, cwd=ROOT):
    done = subprocess.run(
        argv, cwd=cwd, env=STARTING_ENVIRONMENT, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
