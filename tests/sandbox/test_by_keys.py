"""A person meets the sandbox in the panes."""

import re

from tests.support.clean import file_task, go_to, row
from tests.support.model import finish

MAKEFILE = "test:\n\tmkdir -p ~/.tool && date >~/.tool/last-run && test -f README.md\n"


def test_what_only_the_sandbox_stops_is_allowed_with_a_key(company, model, sandbox, terminal):
    folder = sandbox.repo(files={"README.md": "# app\n", "Makefile": MAKEFILE})
    terminal.office(folder, "--new", "--attach")
    terminal.wait_for("passes its check outside the sandbox")

    go_to(terminal, "repair")
    terminal.wait_for("base check", "f allows it")
    terminal.press("f")
    terminal.wait_for("Let agents and checks read and write that?", ".tool")
    terminal.press("y")
    terminal.wait_gone("f allows it")
    assert sandbox.json("-C", folder, "config", "get", "sandbox.write") == [f"{sandbox.home}/.tool"]

    model.script(*finish({"STATUS.md": "All is well.\n"}))
    file_task(terminal, "Add a status")
    terminal.wait_for(row("Add a status", "ready to merge"))
    terminal.resize(200, 50)
    go_to(terminal, "agents")
    terminal.wait_for("Builder")
    terminal.press(")")
    terminal.wait_for("succeeded", "bubblewrap; still open: the network")
    go_to(terminal, "project")
    terminal.wait_for(re.compile(r"also writable +/\S+\.tool"))
