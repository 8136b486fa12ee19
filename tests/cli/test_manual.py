"""The manual names every command and flag, and its links lead somewhere."""

import argparse
import re

import pytest

from office.cli.commands import COMMANDS, build_parser
from tests.support.sandbox import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EVERYWHERE = {"-h", "--help", "-C", "--json", "-y", "--yes", "--version"}


def words_of(parser):
    """Its flags and subcommands, and theirs."""
    for action in parser._actions:
        yield from action.option_strings
        if isinstance(action, argparse._SubParsersAction):
            for name, below in action.choices.items():
                yield name
                yield from words_of(below)


@pytest.mark.parametrize("command", [None, *COMMANDS])
def test_the_page_on_commands_has_each_with_its_flags(command):
    tables = (ROOT / "docs/commands.md").read_text().partition("## Exit status")[0]
    rows = [row for row in tables.splitlines() if re.match(rf"\| [^|]*`{command or 'office'}\b", row)]
    named = set(re.findall(r"[\w-]+", " ".join(rows)))
    assert rows
    assert set(words_of(build_parser(command))) - EVERYWHERE - named == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        text = (page.parent / path if path else page).read_text()
        headings = re.findall("^#+ (.*)", text.lower(), re.M)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
