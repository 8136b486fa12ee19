"""The npm side of an install: which packages, with which Node."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from office.runtime import programs

OLDEST_NODE = (24, 11)
# unpack.mjs loads packages that npm bundles, which a later npm may change. Raise these two together.
PINNED_NODE, _ITS_NPM = "24.16.0", (11, 13)


def pinned_packages(name: str, platform: str) -> dict[str, dict[str, Any]]:
    """What to fetch, by its place. Of the optional packages, only this platform's native few."""
    lock = json.loads((Path(__file__).parent / "pins" / f"{name}.lock.json").read_bytes())["packages"]
    pin = programs.PINS[name]
    native = (f"node_modules/{pattern.format(platform=platform)}" for pattern in pin.native)
    return {
        # A build that the lock has no checksum for is pinned by its version alone.
        **{path: lock.get(path, {"version": pin.version}) for path in native},
        **{
            path: entry
            for path, entry in lock.items()
            if path and not entry.keys() & {"optional", "inBundle"}
        },
    }


def write_list(name: str) -> int:
    """Write the list that unpack.mjs reads. Returns the number of packages."""
    packages = pinned_packages(name, programs.platform())
    # Paperclip's own packages are by far the largest, so their downloads start first.
    ordered = sorted(packages.items(), key=lambda pair: "@paperclipai/" not in pair[0])
    (programs.folder(name) / "pinned.json").write_text(json.dumps(ordered))
    return len(packages)


def install_command(cache: Path) -> list[str | Path]:
    """The user's registry and proxy settings apply."""
    chosen_cache = any(name.lower() == "npm_config_cache" for name in os.environ)
    return [
        programs.node_path(),
        Path(__file__).with_name("unpack.mjs"),
        (programs.folder("node") / "bin/npm").resolve(),
        *("--prefer-offline", *(() if chosen_cache else (f"--cache={cache}",))),
    ]


def restore_links(name: str) -> None:
    """An npm package cannot carry links, so Postgres lists those that its libraries need."""
    for listing in programs.modules(name).glob("@embedded-postgres/*/native/pg-symlinks.json"):
        package = listing.parent.parent
        for link in json.loads(listing.read_bytes()):
            source, target = package / link["source"], package / link["target"]
            target.unlink(missing_ok=True)
            target.symlink_to(os.path.relpath(source, target.parent))


def system_node() -> dict[str, Path] | None:
    """The machine's own `node` and `npm`, when they are versions that Paperclip and the installer accept."""
    if not (found := shutil.which("node")):
        return None
    try:
        asked = subprocess.run(
            [found, "-p", "process.versions.node + ' ' + process.execPath"],
            capture_output=True,
            text=True,
            timeout=30,
            check=True,
        )
        version, _, path = asked.stdout.strip().partition(" ")
        major, minor = map(int, version.split(".")[:2])
        npm = Path(path).with_name("npm").resolve()
        about_npm = json.loads((npm.parent.parent / "package.json").read_bytes())
        npm_major, npm_minor = map(int, about_npm["version"].split(".")[:2])
    except (OSError, ValueError, KeyError, subprocess.SubprocessError):
        return None
    node_fits = major == OLDEST_NODE[0] and minor >= OLDEST_NODE[1]
    npm_fits = npm_major == _ITS_NPM[0] and npm_minor <= _ITS_NPM[1]
    return {"node": Path(path), "npm": npm} if node_fits and npm_fits else None
