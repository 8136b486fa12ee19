"""Rules of the layout that import-linter cannot see."""

import ast
import re
import sys
import tomllib
from functools import cache
from importlib.metadata import packages_distributions

from tests.support.sandbox import ROOT


@cache
def sources():
    files = (*ROOT.glob("office/**/*.py"), *ROOT.glob("panes/**/*.py"))
    return [(str(file.relative_to(ROOT)), ast.parse(file.read_text())) for file in files]


def method_calls(outside):
    """Each as its file, what it is called on, its name and its first argument."""
    for name, tree in sources():
        for node in () if name.startswith(outside) else ast.walk(tree):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args:
                yield name, ast.unparse(node.func.value), node.func.attr, node.args[0]


def test_git_commands_are_spelled_only_in_the_git_package():
    """A campaign's git tools hand an arm git's own words, so theirs stay with them."""
    spelled = {
        file
        for file, _, method, first in method_calls(outside="office/git/")
        if method in ("run", "call", "fields") and isinstance(first, ast.Constant | ast.Starred)
        if not file.startswith("office/session/")
    }
    assert spelled == {"office/tools/repository.py"}


def test_requests_are_spelled_only_in_the_paperclip_package():
    """The agents' tools are declared as routes, which is their whole content."""
    raw = ("get", "post", "patch", "put", "delete")
    with_any_body = ("create_issue", "update_issue", "create_agent", "update_agent", "set_policy")
    assert not {
        file
        for file, receiver, method, _ in method_calls(outside=("office/paperclip/", "office/tools/"))
        if (receiver.endswith("api") and method in raw) or method in with_any_body
    }


def test_what_the_source_imports_is_what_it_declares():
    imported = set()
    for _, tree in sources():
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    foreign = imported - sys.stdlib_module_names - {"office", "panes", "sitecustomize"}
    providers = packages_distributions()
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert {providers[name][0].lower().replace("_", "-") for name in foreign} == {
        re.match(r"[\w-]+", each)[0] for each in declared
    }
