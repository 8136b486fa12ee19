"""How a harness starts the tool server. It finds the run's identity in the environment that it inherits."""

import sys
from pathlib import Path
from typing import Any

from office.base.environment import picked

SERVER_NAME = "office"
TOOL_PREFIX = f"mcp__{SERVER_NAME}__"  # How every harness names its tools.


def mcp_servers(
    project_id: str,
    *,
    records: Path | None = None,
    worktree: Path | None = None,
    surface: str = "declared",
    checkout: Path | None = None,
    skills: Path | None = None,
    log: Path | None = None,
) -> dict[str, dict[str, Any]]:
    """The `mcp_servers` of a launch. `python -P -m office.tools --help` explains the options."""
    paths = {"records": records, "worktree": worktree, "checkout": checkout, "skills": skills, "log": log}
    options = {"project": project_id, "surface": surface, **paths}
    flags = [f"--{name}={value}" for name, value in options.items() if value]
    server: dict[str, Any] = {"command": sys.executable, "args": ["-P", "-m", "office.tools", *flags]}
    if own_path := picked(["PYTHONPATH"]):  # office may be found by it, and the harness does not get it.
        server["env"] = own_path
    return {SERVER_NAME: server}
