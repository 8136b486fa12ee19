"""Make or update the clone's .venv, so that the scripts beside this one need no set-up step."""

import fcntl
import hashlib
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"


def run(step: str, fix: str, *argv: object) -> None:
    done = subprocess.run([str(word) for word in argv], capture_output=True, text=True, check=False)
    if done.returncode:
        cause = "\n".join((done.stdout + done.stderr).strip().splitlines()[-12:])
        sys.exit(f"office: could not {step}:\n{cause}\n{fix}")


def main(flavour: str) -> None:
    stamp = VENV / f"ready-{flavour}"
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    wanted = f"{ROOT}\n{hashlib.sha256(recipe).hexdigest()}\n"
    with (ROOT / ".venv.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (stamp.exists() and stamp.read_text() == wanted and (VENV / "bin/python").exists()):
            print("office: installing its Python packages into .venv (once)", file=sys.stderr)
            venv_fix = "Install Python's venv module (python3-venv on Debian), then run this again."
            run("create .venv", venv_fix, sys.executable, "-m", "venv", VENV)
            target = f"{ROOT}[dev]" if flavour == "dev" else ROOT
            pip = [VENV / "bin/python", "-m", "pip", "install", "-c", ROOT / "constraints.txt"]
            run("install its packages", "Check the network, then run this again.", *pip, "-e", target)
        stamp.write_text(wanted)


if __name__ == "__main__":
    main(sys.argv[1])
