"""The command that starts a project, as far as its files show it. It is given its port in $PORT."""

import json
import re
from pathlib import Path

from office.base.errors import OfficeError
from office.base.files import read_typed_text

# These take their port only as an argument.
_WANTS_FLAG = re.compile(r"\b(vite|astro|ng serve|webpack[ -](dev-server|serve)|svelte-kit|storybook)\b")
_NODE_RUNNERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun run", "bun.lockb": "bun run"}
_PYTHON_RUNNERS = {"uv.lock": "uv run --frozen", "poetry.lock": "poetry run", "Pipfile.lock": "pipenv run"}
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
        or _first(folder, _BY_FILE)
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
    runner = _first(folder, _NODE_RUNNERS) or "npm run"
    flag = f'{" --" * (runner == "npm run")} --port "$PORT"' if _WANTS_FLAG.search(str(scripts[name])) else ""
    return f"{runner} {name}{flag}"


def _django(folder: Path) -> str:
    if not (folder / "manage.py").is_file():
        return ""
    runner = _first(folder, _PYTHON_RUNNERS) or 'PATH="$PWD/.venv/bin:$PWD/venv/bin:$PATH"'
    return f'{runner} python3 manage.py runserver "$PORT"'


def _procfile(folder: Path) -> str:
    found = re.search(r"^web:[ \t]*(\S.*)$", text_of(folder / "Procfile"), re.M)
    return found[1].strip() if found else ""


def _first(folder: Path, by_file: dict[str, str]) -> str:
    return next((value for name, value in by_file.items() if (folder / name).is_file()), "")


def text_of(path: Path) -> str:
    try:
        return read_typed_text(path)
    except OfficeError:
        return ""
