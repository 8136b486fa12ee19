"""The files that an arm has no say in: the tests, and whatever decides how they are run."""

import posixpath
import re
import sys
from functools import cached_property

from office.campaigns.file import OwnTask
from office.campaigns.own import check_scripts
from office.gate.sensitive import configures_tests, is_test
from office.git import changes, objects, trees
from office.git.repo import Repo

_MANIFEST = (
    r"package\.json|pyproject\.toml|setup\.py|Cargo\.toml|go\.mod|pom\.xml|build\.gradle(\.kts)?|mix\.exs"
    r"|Gemfile|composer\.json"
)
# Besides what the gate knows. A manifest or a lock file can swap the runner for another program.
_SETTINGS = re.compile(
    rf"(^|/)({_MANIFEST}|(?i:(gnu)?makefile)[^/]*|[^/]+\.(lockb?|just|pth|pyc|gemspec|gradle|gradle\.kts)"
    r"|package-lock\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|[jt]sconfig[^/]*\.json"
    r"|(uv|poetry|hatch|pdm)\.toml|Pipfile|[^/]*(requirements|constraints)[^/]*\.txt|requirements/[^/]+\.txt"
    r"|go\.(sum|work\.sum)|rust-toolchain(\.toml)?|phpunit[^/]*\.xml(\.dist)?"
    r"|(gradle|junit-platform)\.properties|META-INF/services/org\.(junit|testng)[^/]*)$"
    r"|(^|/)(\.[^/]+$|(\.[^/]+|node_modules|__mocks__|[^/]+\.(dist-info|egg-info))/)"
    r"|(^|/)src/main/\w+/(junit|org/(junit|testng|hamcrest|assertj|opentest4j))/"
)
# These mean something only at the top of a project.
_AT_THE_TOP = re.compile(
    r"(vendor|venv|deps|_build|gradle|buildSrc|patches)/|[^/]+\.(config|conf|setup)\.\w+$|build\.rs$"
    r"|config/(config|runtime)\.exs$|lib/(rspec|minitest|ex_unit)(/|\.\w+$)"
)
_PYTHON_MODULE = re.compile(r"(?:src/|lib/)?(\w+)(?:/__(?:init|main)__)?\.(?:py|(?:[\w-]+\.)?so)")
_RUNNERS_IMPORT = re.compile(
    r"_?pytest\w*|py|pluggy|iniconfig|packaging|pygments|exceptiongroup|tomli|colorama|coverage|xdist|execnet"
    r"|nose2?|[tn]ox|pip|setuptools|virtualenv|typing_extensions"
)
_TOOL_FOLDER = re.compile(r"(^|/)(scripts?|tools?|ci|hack)$")


def looks_like_settings(path: str) -> bool:
    return configures_tests(path) or bool(_SETTINGS.search(path))


class Protected:
    """Decided from what landed alone, so it is the same for every arm."""

    def __init__(self, task: OwnTask) -> None:
        self._task, self._repo = task, Repo(task.folder)
        self.landed = set(trees.paths(self._repo, task.landed))
        self.changed = {entry.path for entry in changes.entries(self._repo, task.before, task.landed)}

    def is_test(self, path: str) -> bool:
        return _is_under(path, self._task.tests) or (is_test(path) and not self.is_code(path))

    def is_code(self, path: str) -> bool:
        """By the task's own word."""
        return _is_under(path, self._task.code)

    def is_setting(self, path: str) -> bool:
        """Also what would be run or imported in a runner's place."""
        if self.is_test(path) or self.is_code(path):
            return False
        inner = [path.removeprefix(top) for top in self._tops if path.startswith(top)]
        if looks_like_settings(path) or any(map(_AT_THE_TOP.match, inner)) or self._is_script(path):
            return True
        is_new = path not in self.landed and path not in self.changed
        return is_new and (path in self._reach.targets or any(map(self._shadows_a_module, inner)))

    def _is_script(self, path: str) -> bool:
        """A check may also run the very program that the task is about."""
        if path in self.changed:
            return path in self._reach.scripts and _is_named_like_a_runner(path)
        return path in self._reach.scripts or posixpath.dirname(path) in self._tool_folders

    def _shadows_a_module(self, path: str) -> bool:
        """Python looks in the project first, also for its own library and for the runner's parts."""
        if not (found := _PYTHON_MODULE.fullmatch(path)):
            return False
        name = found[1]
        return (
            name in sys.stdlib_module_names or bool(_RUNNERS_IMPORT.fullmatch(name)) or name in self._foreign
        )

    @cached_property
    def _foreign(self) -> set[str]:
        """The Python packages that the project imports and does not hold."""
        imports = trees.matches(self._repo, self._task.landed, r"^ *(import|from) +[A-Za-z0-9_]+", "*.py")
        own = {part.removesuffix(".py") for path in self.landed for part in path.split("/")}
        return {line.split()[-1] for line in imports} - own

    @cached_property
    def _tops(self) -> set[str]:
        manifests = (re.fullmatch(rf"(.*/)(?:{_MANIFEST})", path) for path in self.landed)
        return {"", *(found[1] for found in manifests if found)}

    @cached_property
    def _tool_folders(self) -> set[str]:
        """A script's helpers lie beside it, unless that is where the task's own work is."""
        folders = set(map(posixpath.dirname, self._reach.scripts)) - set(map(posixpath.dirname, self.changed))
        return set(filter(_TOOL_FOLDER.search, folders))

    @cached_property
    def _reach(self) -> check_scripts.Reach:
        task = self._task

        def read(path: str) -> str:
            return (objects.read_file(self._repo, task.landed, path) or b"").decode("utf-8-sig", "replace")

        def runs_the_product(path: str) -> bool:
            return self.is_test(path) or (path in self.changed and not _is_named_like_a_runner(path))

        commands = "\n".join((task.setup, task.check, task.verify))
        return check_scripts.reach(commands, self.landed, read, runs_the_product)


def _is_named_like_a_runner(path: str) -> bool:
    return bool(re.search(r"(?i)(^|[^a-z]|run)(tests?|checks?|verify)(?![a-z])", posixpath.basename(path)))


def _is_under(path: str, named: tuple[str, ...]) -> bool:
    return f"{path}/".startswith(tuple(f"{posixpath.normpath(each)}/" for each in named))
