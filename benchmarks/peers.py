"""The programs that office is measured beside, installed into the project's cache."""

import json
import subprocess
import sys
from pathlib import Path

from tests.support.conda import conda_program
from tests.support.sandbox import ROOT
from tests.support.server import STARTING_ENVIRONMENT

TMUXP = "tmuxp==1.76.0"
EMPTY_APP = [sys.executable, "-P", str(Path(__file__).with_name("empty_app.py"))]
EMPTY_APP_SHOWS = "nothing-here"


def tmuxp():
    venv = ROOT / ".cache" / TMUXP.replace("==", "-")
    if not (venv / "bin/tmuxp").exists():
        for step in (
            [sys.executable, "-m", "venv", venv],
            [venv / "bin/python", "-m", "pip", "install", "--quiet", TMUXP],
        ):
            subprocess.run(step, env=STARTING_ENVIRONMENT, stdout=sys.stderr, check=True)
    return venv / "bin/tmuxp"


def eight_windows(folder):
    """A tmuxp workspace of eight shells."""
    path = folder / "eight.json"
    windows = [{"window_name": f"window-{number}", "panes": [None]} for number in range(8)]
    path.write_text(json.dumps({"session_name": "eight", "windows": windows}))
    return path


def lazygit(home):
    """Without its greeting and its look for updates."""
    config = home / "lazygit.yml"
    config.write_text("disableStartupPopups: true\nupdate: {method: never}\ngit: {autoFetch: false}\n")
    return [conda_program("lazygit"), "--use-config-file", config]
