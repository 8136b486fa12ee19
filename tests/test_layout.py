"""Rules of the layout that import-linter cannot see."""

import ast

from tests.support.sandbox import ROOT


def method_calls(outside):
    """Each as its file, what it is called on, its name and its first argument."""
    for file in sorted((*ROOT.glob("office/**/*.py"), *ROOT.glob("panes/**/*.py"))):
        if not (name := str(file.relative_to(ROOT))).startswith(outside):
            for node in ast.walk(ast.parse(file.read_text())):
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
