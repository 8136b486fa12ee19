import pytest
from hypothesis import given
from hypothesis import strategies as st

from office.gate.added_tests import keeps_inline_tests, only_adds
from office.gate.change import load_change
from office.gate.sensitive import ALTERS, DELETES, RUNNER, sensitive_parts

PYTHON = """\
import unittest
from shop import add


def test_add():
    assert add(1, 1) == 2


class Sums(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(add(0, 0), 0)


if __name__ == "__main__":
    unittest.main()
"""
SCRIPT = """\
import { add } from './shop';

describe('shop', () => {
  it('adds', () => {
    expect(add(1, 1)).toBe(2);
  });
});
"""
NEW_IT = "\n  it('subtracts', () => {\n    expect(sub(1, 1)).toBe(0);\n  });\n"
RUST = "fn add() -> u8 { 1 }\n\n#[cfg(test)]\nmod tests {\n"
RUST += "    #[test]\n    fn adds() {\n        assert!(add() > 0);\n    }\n}\n"


@pytest.mark.parametrize(
    ("old", "new", "harmless"),
    [
        ("class Sums", "def test_more():\n    assert add(2, 2) == 4\n\n\nclass Sums", True),
        ("import add", "import add, sub\nimport pytest", True),
        ("0), 0)\n", "0), 0)\n\n    def test_one(self):\n        self.assertEqual(add(0, 1), 1)\n", True),
        ("def test_add", "# Small numbers.\nCASES = [1]\ndef test_add", True),
        ("== 2", "> 0", False),
        ("def test_add", "@unittest.skip('later')\ndef test_add", False),
        ("    assert add", "    return\n    assert add", False),
        ("class Sums", "def test_add():\n    pass\n\n\nclass Sums", False),
        ("def test_add", "pytestmark = skip\ndef test_add", False),
        ("def test_add", "add = lambda a, b: a + b\ndef test_add", False),
        ("import add", "import add\nfrom operator import add", False),
        ("def test_add", "raise SystemExit\ndef test_add", False),
        ("class Sums", "@fixture(autouse=True)\ndef off():\n    skip()\n\n\nclass Sums", False),
        ("    def test_zero", "    def setUp(self):\n        self.skipTest('')\n    def test_zero", False),
        ("def test_add():", "def test_add(:", False),
    ],
)
def test_in_python_only_what_leaves_the_old_tests_alone_counts_as_added(old, new, harmless):
    assert only_adds("test_shop.py", PYTHON, PYTHON.replace(old, new)) is harmless


@pytest.mark.parametrize(
    ("old", "new", "harmless"),
    [
        ("  });\n", f"  }});\n{NEW_IT}", True),
        ("() => {\n  it", f"() => {{{NEW_IT}  it", True),
        ("{ add }", "{ add, sub }", True),
        ("  });\n});\n", "  });\n});\n\ntest('more', () => {});\n", True),
        ("it('adds'", "it.skip('adds'", False),
        ("  });\n", "  });\n" + NEW_IT.replace("it(", "it.only("), False),
        ("    expect", "    return;\n    expect", False),
        ("    expect(add(1, 1)).toBe(2);\n", "    /*\n    expect(add(1, 1)).toBe(2);\n    */\n", False),
        ("./shop", "./fake", False),
    ],
)
def test_in_other_languages_only_whole_new_tests_count_as_added(old, new, harmless):
    assert only_adds("shop.test.js", SCRIPT, SCRIPT.replace(old, new)) is harmless


def test_rusts_inline_tests_count_and_the_code_above_them_does_not():
    more = RUST.replace("    }\n}", "    }\n\n    #[test]\n    fn more() {\n        add();\n    }\n}")

    assert keeps_inline_tests(RUST, more.replace("{ 1 }", "{ 2 }"))
    assert not keeps_inline_tests(RUST, RUST.replace("> 0", ">= 0"))
    assert not keeps_inline_tests(RUST, RUST.replace("    fn adds", "    #[ignore]\n    fn adds"))


@given(st.sampled_from([("test_a.py", PYTHON), ("a.test.js", SCRIPT)]), st.data())
def test_removing_any_line_of_code_is_noticed(file, data):
    name, text = file
    lines = text.splitlines(keepends=True)
    del lines[data.draw(st.sampled_from([at for at, line in enumerate(lines) if line.strip()]))]

    assert not only_adds(name, text, "".join(lines))


@given(st.sampled_from(["test_a.py", "a_test.go"]), st.text(), st.text())
def test_any_text_gets_an_answer(name, old, new):
    assert only_adds(name, old, new) in (True, False)


def test_each_kind_of_file_is_told_for_what_it_is(offline, sandbox):
    package = '{"scripts": {"test": "%s"}, "version": "%s"}'
    before = {"a/package.json": package % ("jest", 1), "b/package.json": package % ("jest", 1)}
    before |= {"a/pyproject.toml": "[project]\nname = 'a'\n", "b/pyproject.toml": "[project]\nname = 'b'\n"}
    before |= dict.fromkeys(
        ("bin/ci", "src/contest.py", "src/latest.txt", "pkg/a_test.go", "Makefile"), "x\n"
    )
    offline.commit(before | {"tests/test_shop.py": PYTHON, "src/ShopTest.java": "a\n", "value": "1\n"})
    offline.check("grep -q 2 value && sh ./bin/ci")
    task = offline.task(
        {
            "a/package.json": package % ("jest", 2),
            "b/package.json": package % ("true", 1),
            "a/pyproject.toml": "[project]\nname = 'other'\n",
            "b/pyproject.toml": "[project]\nname = 'b'\n[tool.pytest.ini_options]\naddopts = '--co'\n",
            **dict.fromkeys(
                ("bin/ci", "src/contest.py", "src/latest.txt", "Makefile", "src/ShopTest.java"), "y\n"
            ),
            "pkg/a_test.go": None,
            "tests/test_new.py": "new = 1\n",
            "tests/conftest.py": "",
            "value": "2\n",
            "tests/test_shop.py": None,
            "tests/off_shop.py": PYTHON,
        }
    )

    parts = sensitive_parts(offline.office, task, load_change(offline.office, task))

    assert {part.path: part.why for part in parts} == {
        **dict.fromkeys(
            ("b/package.json", "b/pyproject.toml", "bin/ci", "Makefile", "tests/conftest.py"), RUNNER
        ),
        **dict.fromkeys(("src/ShopTest.java", "tests/test_shop.py"), ALTERS),
        "pkg/a_test.go": DELETES,
    }
