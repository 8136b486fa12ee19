"""Mutation runs: break one guard in a copy of the source, and see that the named test notices.

    MUTANTS = [Mutant("office/x.py", "if unsafe:", "if False:", "tests/test_x.py::test_refuses")]

    def test_mutants_are_current():
        assert_current(MUTANTS)

    @pytest.mark.full
    @pytest.mark.parametrize("mutant", MUTANTS, ids=str)
    def test_mutant_is_caught(lab, mutant):  # Import `lab` from here.
        lab.assert_caught(mutant)

Tests run in forks of one process that has the libraries loaded, so a mutant costs about what its test does.
"""

import ast
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
COPIED = ("office", "panes", "tests", "bin", ".harness-template", "pyproject.toml")
PRELOADED = (
    "hypothesis.strategies",
    "httpx",
    "git",
    "psutil",
    "msgspec",
    "tomlkit",
    "filelock",
    "textual.app",
)


@dataclass(frozen=True)
class Mutant:
    file: str
    text: str  # Must occur exactly once in the file.
    replacement: str
    test: str  # A quick test's node id.
    survives: str = ""  # Why no test can tell, as when a second guard stands behind this one.

    def __str__(self):
        return f"{Path(self.file).stem}: {' '.join(self.text.split())[:60]}"

    def apply(self, source):
        assert source.count(self.text) == 1, f"{self}: found {source.count(self.text)} times in {self.file}"
        mutated = source.replace(self.text, self.replacement)
        if self.file.endswith(".py"):
            ast.parse(mutated)
        return mutated


def assert_current(mutants):
    """Quick, for the default suite: each mutant still fits the source and names a test that exists."""
    for mutant in mutants:
        mutant.apply((ROOT / mutant.file).read_text())
        path, _, name = mutant.test.partition("::")
        assert f"def {name.partition('[')[0]}(" in (ROOT / path).read_text(), mutant.test


class Lab:
    def __init__(self, folder, server):
        self.source = folder
        for name in COPIED:
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy2)(ROOT / name, folder / name)
        for name in (".cache", ".venv"):
            (folder / name).symlink_to(ROOT / name)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        self._runner = subprocess.Popen(
            [sys.executable, "-P", "-m", "tests.support.mutation"],
            cwd=folder,
            env=inherited | {"PYTHONPATH": str(folder), "OFFICE_TEST_SERVER": str(server)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self._proven = False

    def assert_caught(self, mutant):
        if not self._proven:  # Otherwise a copy in which every test fails would catch every mutant.
            assert self._run(mutant.test) == ["passed"], self._output()
            self._proven = True
        file = self.source / mutant.file
        original = file.read_text()
        try:
            _write(file, mutant.apply(original))
            outcomes = self._run(mutant.test)
        finally:
            _write(file, original)
        if mutant.survives:
            assert outcomes == ["passed"], f"{mutant} is explained as a survivor, but:\n{self._output()}"
        else:
            assert "failed" in outcomes, f"{mutant} was not caught by {mutant.test}:\n{self._output()}"

    def close(self):
        self._runner.communicate()

    def _run(self, test):
        """How the bodies of the tests ended. A failure to collect or set up is not among them."""
        print(test, file=self._runner.stdin, flush=True)
        return json.loads(self._runner.stdout.readline())

    def _output(self):
        return (self.source / "output.txt").read_text()[-4000:]


@pytest.fixture(scope="module")
def lab(shared_server):
    with tempfile.TemporaryDirectory(prefix="mutants-") as folder:
        made = Lab(Path(folder).resolve(), shared_server.folder)
        yield made
        made.close()


def _write(file, text):
    file.write_text(text)
    # Python trusts a compiled file whose source has the same size and second.
    for compiled in file.parent.glob(f"__pycache__/{file.stem}.*"):
        compiled.unlink()


class _Outcomes:
    def __init__(self):
        self.seen = set()

    def pytest_runtest_logreport(self, report):
        if report.when == "call":
            self.seen.add(report.outcome)


def _serve():
    """Run each test named on standard input in a fork, which imports the project's code anew."""
    for name in PRELOADED:
        import_module(name)
    for line in sys.stdin:
        result = Path("outcomes.json")
        result.write_text("[]")
        if (child := os.fork()) == 0:
            output = os.open("output.txt", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
            for source, target in ((os.open(os.devnull, os.O_RDONLY), 0), (output, 1), (output, 2)):
                os.dup2(source, target)
            outcomes = _Outcomes()
            flags = ["-xq", "--tb=short", "--assert=plain", "-p", "no:cacheprovider", "--basetemp=tmp"]
            pytest.main([*flags, line.strip()], plugins=[outcomes])
            result.write_text(json.dumps(sorted(outcomes.seen)))
            sys.stdout.flush()
            os._exit(0)
        os.waitpid(child, 0)
        print(result.read_text(), flush=True)


if __name__ == "__main__":
    _serve()
