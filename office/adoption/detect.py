"""The check that a repository shows."""

import re
from pathlib import Path

from office.workspace.detect import inside, node_test_script, node_workspaces, parts_of
from office.workspace.detect_python import python_manager, text_of, uses_pytest

# The first that exists decides; a project with several languages gets one command for each.
_BY_FILE = (
    {"Cargo.toml": "cargo test"},
    {"go.mod": "go test ./..."},
    {"mvnw": "./mvnw -B test", "pom.xml": "mvn -B test", "gradlew": "./gradlew test"},
    {"mix.exs": "mix test"},
    {".rspec": "bundle exec rspec"},
    {"phpunit.xml": "vendor/bin/phpunit", "phpunit.xml.dist": "vendor/bin/phpunit"},
)
NODE_RUNNERS = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun run",
    "bun.lockb": "bun run",
}
PYTHON_RUNNERS = {"uv": "uv run --frozen", "poetry": "poetry run", "pipenv": "pipenv run"}


def detect_check(folder: Path) -> list[str]:
    """The commands that test the project, or none when it shows no way."""
    if own := _own_entry(folder):
        return [own]
    return [inside(part, folder, command) for part in parts_of(folder) for command in _commands(part)]


def _commands(folder: Path) -> list[str]:
    if own := _own_entry(folder):
        return [own]
    found = (_python(folder), _node(folder), *(first_by_file(folder, commands) for commands in _BY_FILE))
    return [command for command in found if command]


def _own_entry(folder: Path) -> str | None:
    """A target that the project wrote for this knows better than any guess."""
    for program, names in (("make", ("GNUmakefile", "Makefile", "makefile")), ("just", ("justfile",))):
        text = "\n".join(text_of(folder / name) for name in names)
        for target in ("test", "check"):
            if re.search(rf"^{target}[ \t]*:(?!=)", text, re.M):
                return f"{program} {target}"
    return None


def _python(folder: Path) -> str | None:
    if not uses_pytest(folder):
        return None
    if manager := python_manager(folder):
        return f"{PYTHON_RUNNERS[manager]} pytest"
    return 'PATH="$PWD/.venv/bin:$PWD/venv/bin:$PATH" python3 -m pytest'


def _node(folder: Path) -> str | None:
    if node_test_script(folder):
        return f"CI=true {first_by_file(folder, NODE_RUNNERS) or 'npm'} test"
    members = (file.parent for pattern in ("*", "*/*") for file in folder.glob(f"{pattern}/package.json"))
    if not node_workspaces(folder) or not any(
        node_test_script(each) for each in members if "node_modules" not in each.relative_to(folder).parts
    ):
        return None
    pnpm = first_by_file(folder, NODE_RUNNERS) == "pnpm"
    return "CI=true pnpm -r test" if pnpm else "CI=true npm test --workspaces --if-present"


def first_by_file(folder: Path, by_file: dict[str, str]) -> str | None:
    return next((value for name, value in by_file.items() if (folder / name).is_file()), None)
