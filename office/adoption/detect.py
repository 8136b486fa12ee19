"""The check that a repository shows."""

import json
import re
from pathlib import Path

from office.base.errors import OfficeError
from office.base.files import read_typed_text

# The first that exists decides; a project with several languages gets one command for each.
_BY_FILE = (
    {"Cargo.toml": "cargo test"},
    {"go.mod": "go test ./..."},
    {"mvnw": "./mvnw -B test", "pom.xml": "mvn -B test", "gradlew": "./gradlew test"},
    {"mix.exs": "mix test"},
    {".rspec": "bundle exec rspec"},
    {"phpunit.xml": "vendor/bin/phpunit", "phpunit.xml.dist": "vendor/bin/phpunit"},
)
_NODE_RUNNERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun run", "bun.lockb": "bun run"}
_PYTHON_RUNNERS = {"uv.lock": "uv run --frozen", "poetry.lock": "poetry run", "Pipfile.lock": "pipenv run"}
_PYTHON_TESTS = ("pytest.ini", "conftest.py", "test_*.py", "test*/**/test_*.py", "test*/**/*_test.py")


def detect_check(folder: Path) -> list[str]:
    """The commands that test the project, or none when it shows no way."""
    if own := _own_entry(folder):
        return [own]
    found = (_python(folder), _node(folder), *(_first(folder, commands) for commands in _BY_FILE))
    return [command for command in found if command]


def _own_entry(folder: Path) -> str | None:
    """A target that the project wrote for this knows better than any guess."""
    for program, names in (("make", ("GNUmakefile", "Makefile", "makefile")), ("just", ("justfile",))):
        text = "\n".join(_text(folder / name) for name in names)
        for target in ("test", "check"):
            if re.search(rf"^{target}[ \t]*:(?!=)", text, re.M):
                return f"{program} {target}"
    return None


def _python(folder: Path) -> str | None:
    settings = "\n".join(_text(folder / name) for name in ("pyproject.toml", "setup.cfg", "tox.ini"))
    configured = re.search(r"^\[(tool[.:])?pytest", settings, re.M)
    if not configured and not any(next(folder.glob(pattern), None) for pattern in _PYTHON_TESTS):
        return None
    if runner := _first(folder, _PYTHON_RUNNERS):
        return f"{runner} pytest"
    return 'PATH="$PWD/.venv/bin:$PWD/venv/bin:$PATH" python3 -m pytest'


def _node(folder: Path) -> str | None:
    try:
        script = str(json.loads(_text(folder / "package.json"))["scripts"]["test"])
    except (ValueError, LookupError, TypeError):
        return None
    if not script.strip() or "no test specified" in script:  # What `npm init` writes.
        return None
    return f"CI=true {_first(folder, _NODE_RUNNERS) or 'npm'} test"


def _first(folder: Path, by_file: dict[str, str]) -> str | None:
    return next((value for name, value in by_file.items() if (folder / name).is_file()), None)


def _text(path: Path) -> str:
    try:
        return read_typed_text(path)
    except OfficeError:  # A file that cannot be read shows nothing.
        return ""
