"""The parts of a change by which it could pass without being right. They never land unseen."""

import json
import re
import tomllib
from collections.abc import Iterator
from functools import reduce
from pathlib import PurePosixPath
from typing import Any

from office.base.text import storable
from office.config.check import check_commands, read_check
from office.config.project import FOLDER
from office.context import Office
from office.gate import added_tests
from office.gate.change import Change
from office.git import objects
from office.git.changes import ABSENT, SUBMODULE, FileChange
from office.records.gate import Sensitive
from office.tasks.model import Task

OWN_FILES, DELETES, ALTERS, RUNNER = (
    "touches the gate's own files",
    "deletes tests",
    "alters existing tests",
    "changes how tests are run",
)
_MOST_READ = 200  # Past this many files, an edit counts without being read.

_TEST_FOLDER = re.compile(r"(?i)(^|/)(tests?|specs?|__tests__|__snapshots__|testdata|e2e|cypress)/")
_TEST_NAME = re.compile(
    r"(?i:^tests?([_.-]|$)|[_.-](tests?|spec|cy)\.\w+$|\.(bats|feature|snap|t)$)|Tests?\.\w+$"
)
_RUNNER = re.compile(
    r"(?i)(^|/)("
    r"conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|setup\.cfg|\.coveragerc"
    r"|(site|user)customize\.py|(pytest|unittest)(\.py|/__(init|main)__\.py)"
    r"|(gnu)?makefile|[^/]+\.mk|\.?justfile|taskfile\.ya?ml|rakefile|\.rspec|(spec|test|rails)_helper\.\w+"
    r"|(jest|vitest|vite|playwright|cypress|karma|ava|babel)\.(conf|config|setup|workspace)\.\w+|\.mocharc\.\w+"
    r"|setuptests\.\w+|\.npmrc|bunfig\.toml|deno\.jsonc?|phpunit\.xml(\.dist)?|pom\.xml|build\.gradle(\.kts)?"
    r"|gradlew|mvnw|cmakelists\.txt|\.cargo/config(\.toml)?|\.config/nextest\.toml|go\.work|mix\.exs"
    r"|\.github/workflows/[^/]+|\.gitlab-ci\.yml|\.ci/[^/]+|node_modules/\.bin/[^/]+"
    r")$"
)
# Of these files, which hold much else, only the keys named here bear on the tests.
_RUNNER_KEYS = {
    "package.json": ("scripts", "jest", "mocha", "ava", "vitest", "workspaces"),
    "composer.json": ("scripts",),
    "pyproject.toml": tuple(
        f"tool.{name}" for name in ("pytest", "tox", "coverage", "hatch.envs", "poe", "pdm.scripts")
    ),
    "Cargo.toml": ("test", "lib", "workspace.members", "workspace.default-members", "package.autotests"),
}
# The program of a command, or the script that it hands to an interpreter.
_PROGRAM = re.compile(
    r"(?m)(?:^|[;&|(])\s*(?:\w+=\S*\s+)*(?:(?:exec|source|\.|\S*(?:sh|python[\d.]*|node|ruby|perl|php))\s+"
    r"(?:-\w+\s+)*)*[\"']?(?:\./)?([\w./-]+)"
)


def sensitive_parts(office: Office, task: Task, change: Change) -> list[Sensitive]:
    commands = "\n".join([*check_commands(read_check(office.folder) or ""), office.config.gate.setup])
    programs = set(_PROGRAM.findall(commands))
    # A verify command often runs the very program that the task is about.
    programs |= {path for path in _PROGRAM.findall(task.verify or "") if re.search("test|check|verify", path)}
    return [
        Sensitive(storable(path), why)
        for at, file in enumerate(change.files)
        for path, why in _of_file(office, change, file, programs, may_read=at < _MOST_READ)
    ]


def is_test(path: str) -> bool:
    return bool(_TEST_FOLDER.search(path) or _TEST_NAME.search(PurePosixPath(path).name))


def configures_tests(path: str) -> bool:
    return bool(_RUNNER.search(path))


def _of_file(
    office: Office, change: Change, file: FileChange, programs: set[str], may_read: bool
) -> Iterator[tuple[str, str]]:
    paths, name = dict.fromkeys((file.old_path, file.path)), PurePosixPath(file.path).name
    readable = may_read and not file.binary and SUBMODULE not in (file.old_mode, file.new_mode)

    def texts() -> tuple[str, str]:
        sides = ((change.fork, file.old_path, file.old_mode), (change.tip, file.path, file.new_mode))
        with objects.reading(office.repo) as reader:
            old, new = (b"" if mode == ABSENT else reader.blob(f"{at}:{path}") for at, path, mode in sides)
        return old.decode("utf-8-sig", "replace"), new.decode("utf-8-sig", "replace")

    if own := [path for path in paths if path.partition("/")[0].casefold() == FOLDER]:
        yield from ((path, OWN_FILES) for path in own)
    elif any(map(configures_tests, paths)):
        yield file.path, RUNNER
    elif name in _RUNNER_KEYS:
        if not readable or _settings_differ(name, *texts()):
            yield file.path, RUNNER
    elif file.status == "added":
        if file.path in programs or (
            name.endswith("_test.go") and (not readable or "TestMain(" in texts()[1])
        ):
            yield file.path, RUNNER
    elif is_test(file.old_path):
        if file.status == "deleted":
            yield file.path, DELETES
        elif (
            file.status != "modified"
            or file.old_mode != file.new_mode
            or not readable
            or not added_tests.only_adds(name, *texts())
        ):
            yield file.old_path, ALTERS
    elif file.old_path in programs:
        yield file.old_path, RUNNER
    elif name.endswith(".rs") and (not readable or not added_tests.keeps_inline_tests(*texts())):
        yield file.path, ALTERS


def _settings_differ(name: str, old: str, new: str) -> bool:
    def settings(text: str) -> list[Any]:
        table = (json.loads if name.endswith(".json") else tomllib.loads)(text) if text else {}
        return [reduce(_inside, key.split("."), table) for key in _RUNNER_KEYS[name]]

    try:
        return settings(old) != settings(new)
    except (ValueError, RecursionError):
        return True


def _inside(table: Any, key: str) -> Any:
    return table.get(key) if isinstance(table, dict) else None
