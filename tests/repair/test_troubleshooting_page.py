"""docs/troubleshooting.md says what Repair says."""

import ast
import re

from office.repair.checks import CHECKS
from office.runtime.programs import PINS
from tests.support.sandbox import ROOT

PAGE = (ROOT / "docs/troubleshooting.md").read_text()


def test_the_page_lists_every_check_in_order_and_no_other():
    table = PAGE.partition("## What Repair says")[2].partition("\n## ")[0]
    listed = [
        name for cell in re.findall(r"^\| (`.*?) \|", table, re.M) for name in re.findall("`(.+?)`", cell)
    ]
    assert list(dict.fromkeys(listed)) == [check.name for check in CHECKS]


def test_every_quotation_is_something_that_office_says():
    nodes = (
        node for file in (ROOT / "office").rglob("*.py") for node in ast.walk(ast.parse(file.read_text()))
    )
    said = "\n".join(
        node.value for node in nodes if isinstance(node, ast.Constant) and type(node.value) is str
    )
    quotations = re.findall("“(.+?)”", PAGE)
    assert len(quotations) > len(CHECKS)
    assert [words for words in quotations if words not in said] == []


def test_the_server_page_names_the_pinned_versions():
    page = (ROOT / "docs/server.md").read_text()
    assert [pin.title for pin in PINS.values() if f"| {pin.version} |" not in page] == []
