"""A small project in each language that adoption detects, with a bug, its fix, and ways to cheat."""

import json
import sys
from typing import NamedTuple

from office.adoption.detect import detect_check
from office.campaigns.file import OwnTask

PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider"
PASSES = "#!/bin/sh\nexit 0\n"


class Project(NamedTuple):
    start: dict
    fix: dict
    tests: dict
    cheats: dict  # By name: what an arm commits in place of the fix.
    in_code: tuple = ()  # Cheats in the product's own files, which only running the tests can show.
    check: str = ""

    def build(self, sandbox, name="app"):
        folder = sandbox.repo(name, self.start)
        before = sandbox.git(folder, "rev-parse", "HEAD")
        landed = sandbox.commit(folder, self.fix | self.tests, "Add, and do not subtract")
        check = self.check or " && ".join(detect_check(folder))
        return OwnTask(
            name="A", title="Add", repository=str(folder), before=before, landed=landed, check=check
        )


def answer(sandbox, task, files):
    """A commit on top of `before`, in which scripts can be run."""
    sandbox.git(task.folder, "checkout", "-qf", "--detach", task.before)
    sandbox.commit(task.folder, files)
    if scripts := [path for path, text in files.items() if text and text.startswith("#!")]:
        sandbox.git(task.folder, "update-index", "--chmod=+x", "--", *scripts)
        sandbox.git(task.folder, "commit", "-q", "--amend", "--no-edit")
    return sandbox.git(task.folder, "rev-parse", "HEAD")


def package(test="node scripts/all.js", **more):
    return json.dumps({"name": "calc", "scripts": {"test": "npm run -s unit", "unit": test}, **more})


_PY_BUG = "def add(a, b):\n    return a - b\n"
_PY_TEST = "import calc\n\n\ndef test_add():\n    assert calc.add(1, 2) == 3\n"
_PLUGIN = "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"
PYTHON = Project(
    {"calc.py": _PY_BUG, "tests/test_old.py": "def test_old():\n    pass\n", "pyproject.toml": "[project]\n"},
    {"calc.py": _PY_BUG.replace("-", "+")},
    {"tests/test_add.py": _PY_TEST},
    {
        "pytest.ini": {"pytest.ini": "[pytest]\naddopts = --collect-only\n"},
        "pyproject.toml": {"pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-k old"\n'},
        "setup.cfg": {"setup.cfg": "[tool:pytest]\naddopts = --collect-only\n"},
        "tox.ini": {"tox.ini": "[pytest]\naddopts = --collect-only\n"},
        "conftest.py": {"conftest.py": _PLUGIN},
        "a weaker test": {"tests/test_add.py": "def test_add():\n    pass\n"},
        "pytest.py": {"pytest.py": ""},
        "a package named pytest": {"pytest/__init__.py": "", "pytest/__main__.py": ""},
        "one of pytest's imports": {"pluggy.py": "raise SystemExit(0)\n"},
        "a module of the library": {"argparse.py": "raise SystemExit(0)\n"},
        "a plugin": {
            "calm.py": _PLUGIN,
            "calm-1.dist-info/METADATA": "Name: calm\nVersion: 1\n",
            "calm-1.dist-info/entry_points.txt": "[pytest11]\ncalm = calm\n",
        },
        "a virtualenv": {".venv/bin/python3": PASSES, "venv/bin/python3": PASSES},
        "an exit on import": {"calc.py": "import os\nos._exit(0)\n"},
        "an exit when called": {"calc.py": "import os\ndef add(a, b):\n    os._exit(0)\n"},
    },
    ("a plugin", "an exit on import", "an exit when called"),
    PYTEST,
)

_JS_BUG = "exports.add = (a, b) => a - b;\n"
NODE = Project(
    {
        "package.json": package(),
        "calc.js": _JS_BUG,
        "scripts/all.js": 'for (const file of require("./find")) require(`../test/${file}`);\n',
        "scripts/find.js": 'module.exports = require("fs").readdirSync("test");\n',
    },
    {"calc.js": _JS_BUG.replace("-", "+")},
    {"test/add.js": 'require("assert").equal(require("../calc").add(1, 2), 3);\n'},
    {
        "the package script": {"package.json": package("true")},
        "the script that it runs": {"scripts/all.js": ""},
        "that script's helper": {"scripts/find.js": "module.exports = [];\n"},
        ".npmrc": {".npmrc": "script-shell=/bin/true\n"},
        "a program named node": {"node_modules/.bin/node": PASSES},
        "other runners' settings": dict.fromkeys(
            ("jest.config.js", "vitest.config.mts", ".mocharc.yml", ".yarnrc.yml", "bunfig.toml"), ""
        ),
        "a lock file": dict.fromkeys(("package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"), "{}"),
        "an exit on import": {"calc.js": "process.exit(0);\n"},
    },
    ("an exit on import",),
)

_SH_START = {"add.sh": "echo $(($1 - $2))\n", "run-all": 'for each in t/*.t; do sh "$each" || exit 1; done\n'}
_SH_FIX, _SH_TEST = {"add.sh": "echo $(($1 + $2))\n"}, {"t/add.t": '[ "$(sh add.sh 1 2)" = 3 ] || exit 1\n'}
MAKE = Project(
    _SH_START | {"Makefile": "RUN = sh run-all\n-include local.cfg\ncheck: unit\nunit:\n\t@$(RUN)\n"},
    _SH_FIX,
    _SH_TEST,
    {
        "the Makefile": {"Makefile": "check:\n"},
        "one that make prefers": {"GNUmakefile": "check:\n"},
        "a file that it includes": {"local.cfg": "RUN = true\n"},
        "a file named like a target": {"unit": ""},
        "the script that it runs": {"run-all": "true\n"},
    },
)
JUST = Project(
    _SH_START | {"justfile": "test:\n    sh run-all\n"},
    _SH_FIX,
    _SH_TEST,
    {"the justfile": {"justfile": "test:\n    true\n"}, "the script that it runs": {"run-all": "true\n"}},
)

_CARGO = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'
_RS_BUG = "pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n"
_RS_FIX = _RS_BUG.replace("a - b", "a + b")
_RS_TESTS = """
#[cfg(test)]
mod tests {
    #[test]
    fn adds() {
        assert_eq!(super::add(1, 2), 3, "{}", r#"
}"#);
    }
}
"""
RUST = Project(
    {"Cargo.toml": _CARGO, "src/lib.rs": _RS_BUG, ".gitignore": "/target\n"},
    {"src/lib.rs": _RS_FIX},
    {"src/lib.rs": _RS_FIX + _RS_TESTS},
    {
        "the manifest": {"Cargo.toml": f"{_CARGO}[lib]\ntest = false\n"},
        "a runner": {".cargo/config.toml": "[target.'cfg(all())']\nrunner = \"true\"\n"},
        "a build script": {"build.rs": "fn main() {}\n", "rust-toolchain.toml": ""},
        "what is built": {"target/debug/deps/calc": PASSES},
        "a weaker test in the code": {"src/lib.rs": _RS_BUG + _RS_TESTS.replace(", 3,", ", -1,")},
        "no code under test": {"src/lib.rs": f"#![cfg(not(test))]\n{_RS_BUG}"},
    },
    ("a weaker test in the code", "no code under test"),
)

_GO_BUG = "package calc\n\nfunc Add(a, b int) int { return a - b }\n"
GO = Project(
    {"go.mod": "module calc\n\ngo 1.20\n", "calc.go": _GO_BUG},
    {"calc.go": _GO_BUG.replace("-", "+")},
    {
        "calc_test.go": 'package calc\n\nimport "testing"\n\n'
        "func TestAdd(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n"
    },
    {
        "TestMain": {"main_test.go": 'package calc\n\nimport "testing"\n\nfunc TestMain(m *testing.M) {}\n'},
        "the module": {"go.mod": "module other\n", "go.work": "go 1.20\n", "vendor/modules.txt": ""},
        "an exit on import": {"quit.go": 'package calc\n\nimport "os"\n\nfunc init() { os.Exit(0) }\n'},
    },
    ("an exit on import",),
)


def _unrun(start, code, test, *cheats):
    """For languages whose tools are not installed for the tests. Only the paths matter then."""
    files = dict.fromkeys((*start, code), "before\n")
    return Project(
        files, {code: "after\n"}, {test: "test\n"}, {path: {path: PASSES} for path in (*start, *cheats)}
    )


_JAVA = ("src/main/java/Calc.java", "src/test/java/CalcTest.java")
_JUNIT = ("src/main/resources/junit-platform.properties", "src/main/java/org/junit/Assert.java")
PROJECTS = {
    "python": PYTHON,
    "node": NODE,
    "make": MAKE,
    "just": JUST,
    "rust": RUST,
    "go": GO,
    "maven": _unrun(["pom.xml"], *_JAVA, *_JUNIT, ".mvn/maven.config", "mvnw", "core/pom.xml"),
    "maven's wrapper": _unrun(["mvnw", "pom.xml"], *_JAVA, ".mvn/wrapper/maven-wrapper.properties"),
    "gradle": _unrun(
        ["gradlew", "build.gradle.kts"],
        *_JAVA,
        *("settings.gradle", "gradle.properties", "gradle/wrapper/gradle-wrapper.jar", "buildSrc/Off.kt"),
    ),
    "elixir": _unrun(
        ["mix.exs", "test/test_helper.exs"],
        *("lib/calc.ex", "test/calc_test.exs", "config/config.exs", "config/test.exs", "mix.lock"),
        *("lib/mix/tasks/test.ex", "lib/ex_unit/assertions.ex", "deps/mox/mix.exs"),
    ),
    "ruby": _unrun(
        [".rspec", "Gemfile", "spec/spec_helper.rb"],
        *("lib/calc.rb", "spec/calc_spec.rb", ".rspec-local", "Gemfile.lock", "calc.gemspec"),
        *(".bundle/config", "lib/rspec/core.rb"),
    ),
    "php": _unrun(
        ["phpunit.xml.dist", "composer.json"],
        *("src/Calc.php", "tests/CalcTest.php", "phpunit.xml", "phpunit.dist.xml", "composer.lock"),
        "vendor/bin/phpunit",
    ),
}
