"""The user's own OpenCode settings. A run does not load them, so office reads what it needs of them."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from office.base.errors import OfficeError
from office.base.paths import typed_path
from office.harnesses import user_files

_CONFIG_FILES = ("config.json", "opencode.json", "opencode.jsonc")
_USUAL_FOLDERS = {
    "config": "~/.config",
    "data": "~/.local/share",
    "state": "~/.local/state",
    "cache": "~/.cache",
}
_RELATIVE_FILE = re.compile(r"\{file:(?![/~])")


def folder_in(env: Mapping[str, str], kind: str) -> Path:
    return typed_path(env.get(f"XDG_{kind.upper()}_HOME") or _USUAL_FOLDERS[kind]) / "opencode"


def config_paths(env: Mapping[str, str]) -> list[Path]:
    """A later one overrules an earlier one."""
    paths = [folder_in(env, "config") / name for name in _CONFIG_FILES]
    paths += [typed_path(file)] if (file := env.get("OPENCODE_CONFIG")) else []
    more = env.get("OPENCODE_CONFIG_DIR")
    return paths + [typed_path(more) / name for name in _CONFIG_FILES[1:] if more]


def config_text(env: Mapping[str, str]) -> str:
    return "".join(map(user_files.read_text, config_paths(env)))


def config(env: Mapping[str, str]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for path in config_paths(env):
        merged = _merged(merged, _read(path))
    return merged


def whole_config(env: Mapping[str, str]) -> dict[str, Any]:
    """For what must work for the other harnesses, whatever state these files are in."""
    with suppress(OfficeError):
        return config(env)
    return {}


def recent_models(env: Mapping[str, str]) -> list[str]:
    """Those that the user chose in OpenCode's own screen, the last first."""
    recent = user_files.list_in(user_files.read_settings(folder_in(env, "state") / "model.json"), "recent")
    return [f"{each.get('providerID')}/{each.get('modelID')}" for each in recent if isinstance(each, dict)]


def with_users_denials(permission: Mapping[str, Any], env: Mapping[str, str]) -> dict[str, Any]:
    """What the user has denied stays denied. What they want to be asked about is allowed: nobody is there."""
    found = dict(permission)
    for tool, rules in user_files.table_in(config(env), "permission").items():
        if found.get(tool) == "allow" and (rules == "deny" or isinstance(rules, dict)):
            patterns = rules if isinstance(rules, dict) else {"*": rules}
            decided = {pattern: "deny" if act == "deny" else "allow" for pattern, act in patterns.items()}
            found[tool] = {"*": "allow", **decided}
    return found


def _read(path: Path) -> dict[str, Any]:
    if not (text := user_files.read_text(path)).strip():
        return {}
    import json5

    folder = json.dumps(f"{path.parent.absolute()}/")[1:-1]
    try:
        found = json5.loads(_RELATIVE_FILE.sub(lambda _: f"{{file:{folder}", text))
    except (ValueError, RecursionError) as error:
        raise OfficeError("harness-failed", f"{path} is not valid JSON: {error}.", "Mend it.") from None
    return found if isinstance(found, dict) else {}


def _merged(earlier: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    both = {
        key for key, value in later.items() if isinstance(value, dict) and isinstance(earlier.get(key), dict)
    }
    return {**earlier, **later, **{key: _merged(earlier[key], later[key]) for key in both}}
