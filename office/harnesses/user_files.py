"""The user's own Pi and Claude Code settings. office reads them and never writes them."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from office.base.paths import typed_path


def pi_folder(env: Mapping[str, str]) -> Path:
    return typed_path(env.get("PI_CODING_AGENT_DIR") or "~/.pi/agent")


def claude_folder(env: Mapping[str, str]) -> Path:
    return typed_path(env.get("CLAUDE_CONFIG_DIR") or "~/.claude")


def claude_state_file(env: Mapping[str, str]) -> Path:
    return typed_path(env.get("CLAUDE_CONFIG_DIR") or "~") / ".claude.json"


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", "replace")
    except OSError:
        return ""


def read_settings(path: Path) -> dict[str, Any]:
    """A missing or damaged file is empty here, as it is to the harness, which does the complaining."""
    try:
        found = json.loads(read_text(path))
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def table_in(settings: Mapping[str, Any], key: str) -> dict[str, Any]:
    found = settings.get(key)
    return found if isinstance(found, dict) else {}


def list_in(settings: Mapping[str, Any], key: str) -> list[Any]:
    found = settings.get(key)
    return found if isinstance(found, list) else []


def mcp_servers_in(path: Path) -> dict[str, dict[str, Any]]:
    servers = table_in(read_settings(path), "mcpServers")
    return {name: server for name, server in servers.items() if isinstance(server, dict)}
