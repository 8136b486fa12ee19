"""The user's own settings for a harness. office reads them and never writes them."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from office.harnesses.transcript import parse_event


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


def read_events(path: Path) -> Iterator[dict[str, Any]]:
    """A file with an object on each line. A line that was cut short is left out."""
    return filter(None, map(parse_event, read_text(path).split("\n")))


def table_in(settings: Mapping[str, Any], key: str) -> dict[str, Any]:
    found = settings.get(key)
    return found if isinstance(found, dict) else {}


def list_in(settings: Mapping[str, Any], key: str) -> list[Any]:
    found = settings.get(key)
    return found if isinstance(found, list) else []


def tables_in(settings: Mapping[str, Any], key: str) -> dict[str, dict[str, Any]]:
    return {name: table for name, table in table_in(settings, key).items() if isinstance(table, dict)}


def mcp_servers_in(path: Path) -> dict[str, dict[str, Any]]:
    return tables_in(read_settings(path), "mcpServers")


def variables_in(settings: str) -> list[str]:
    """Those that the text refers to as a shell would."""
    return re.findall(r"\$\{?([A-Za-z_]\w*)", settings)
