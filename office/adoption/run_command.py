"""The command that starts a project, as far as its files show it. It is given its port in $PORT."""

import json
import re
from pathlib import Path

from office.adoption.detect import NODE_RUNNERS, PYTHON_RUNNERS, first_by_file
from office.workspace.detect_python import python_manager, text_of

# These take their port only as an argument.
_WANTS_FLAG = re.compile(r"\b(vite|astro|ng serve|webpack[ -](dev-server|serve)|svelte-kit|storybook)\b")
_BY_FILE = {
    "bin/rails": 'bin/rails server -p "$PORT"',
    "artisan": 'php artisan serve --port="$PORT"',
    "src/main.rs": "cargo run",
    "main.go": "go run .",
    "hugo.toml": 'hugo server --port "$PORT"',
    "mkdocs.yml": 'mkdocs serve --dev-addr "127.0.0.1:$PORT"',
    "index.html": 'python3 -m http.server --bind 127.0.0.1 "$PORT"',
}


def detect_run(folder: Path) -> str:
    """Empty when the project shows no way."""
    return (
        _own_target(folder)
        or _node(folder)
        or _django(folder)
        or _procfile(folder)
        or first_by_file(folder, _BY_FILE)
        or ""
    )


def _own_target(folder: Path) -> str:
    for program, name in (("make", "Makefile"), ("just", "justfile")):
        if found := re.search(r"^(dev|serve|run)[ \t]*:(?!=)", text_of(folder / name), re.M):
            return f"{program} {found[1]}"
    return ""


def _node(folder: Path) -> str:
    try:
        scripts = dict(json.loads(text_of(folder / "package.json"))["scripts"])
    except (ValueError, LookupError, TypeError):
        return ""
    if not (name := next((name for name in ("dev", "start", "serve") if scripts.get(name)), None)):
        return ""
    runner = first_by_file(folder, NODE_RUNNERS) or "npm run"
    flag = f'{" --" * (runner == "npm run")} --port "$PORT"' if _WANTS_FLAG.search(str(scripts[name])) else ""
    return f"{runner} {name}{flag}"


def _django(folder: Path) -> str:
    if not (folder / "manage.py").is_file():
        return ""
    runner = PYTHON_RUNNERS.get(python_manager(folder) or "") or 'PATH="$PWD/.venv/bin:$PWD/venv/bin:$PATH"'
    return f'{runner} python3 manage.py runserver "$PORT"'


def _procfile(folder: Path) -> str:
    found = re.search(r"^web:[ \t]*(\S.*)$", text_of(folder / "Procfile"), re.M)
    return found[1].strip() if found else ""
