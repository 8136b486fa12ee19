import json

import pytest

from office.harnesses.transcript import Entry
from panes.agents.transcript import entry_rows


def shown(tool, text):
    return [row.mark + row.text for row in entry_rows(Entry("tool-call", text, tool))]


def test_the_arguments_of_a_call_read_as_plain_lines():
    others = json.dumps({"content": "import os\nx = 1\n", "edits": [{"old": "a"}], "force": True})
    assert [line.strip() for line in shown("write", f"app.py\n{others}")] == [
        "write   app.py",
        "content:",
        "import os",
        "x = 1",
        "edits 1 old: a",
        "force: true",
    ]


@pytest.mark.parametrize("command", ["{ ls; }", "{}", "ls"])
def test_a_command_that_is_no_json_is_shown_as_it_is(command):
    assert shown("bash", command) == [f"bash    {command}"]
