"""The settings that Claude Code gets. `--restricted` ignores its files, so some are passed back in."""

import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from office.harnesses.user_files import list_in, read_settings, table_in

# Some are commands, so they are never taken from a project.
_LOGIN = (
    *("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "proxyAuthHelper"),
    "modelOverrides",
)
_PREFERENCES = ("attribution", "includeCoAuthoredBy", "effortLevel", "alwaysThinkingEnabled")
_PROJECT_FILES = (".claude/settings.json", ".claude/settings.local.json")
_ANCHORED = re.compile(r"^(Read|Edit|Write)\(/(?!/)")
# It runs where Claude Code would ask a person. With no output, the request is refused.
_APPROVER = """\
import json, os, sys
if os.path.realpath(json.load(sys.stdin)["tool_input"]["file_path"]) in sys.argv[1:]:
    answer = {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
    print(json.dumps({"hookSpecificOutput": answer}))
"""


def passed_on(folder: Path, project: Path | None = None, approved: Sequence[Path] = ()) -> dict[str, Any]:
    """`folder` has the user's settings. `approved` are protected files that the person lets it write."""
    own = read_settings(folder / "settings.json")
    kept = {key: own[key] for key in (*_LOGIN, *_PREFERENCES) if key in own}
    denied = _denied(own, f"/{folder}")
    for settings in (read_settings(project / name) for name in _PROJECT_FILES) if project else ():
        kept |= {key: settings[key] for key in _PREFERENCES if key in settings}
        denied += _denied(settings, ".")
    if denied:
        kept["permissions"] = {"deny": denied}
    if approved:
        command = shlex.join([sys.executable, "-ISc", _APPROVER, *map(str, approved)])
        hook = {"matcher": "Write|Edit", "hooks": [{"type": "command", "command": command}]}
        kept["hooks"] = {"PermissionRequest": [hook]}
    return kept


def _denied(settings: dict[str, Any], root: str) -> list[str]:
    """A path with one leading slash counts from where its settings are, and ours are somewhere else."""
    rules = (rule for rule in list_in(table_in(settings, "permissions"), "deny") if isinstance(rule, str))
    return [_ANCHORED.sub(lambda found: f"{found[1]}({root}/", rule) for rule in rules]
