"""`python -P -m office.tools.reader [SKILLS]`: tools that only read, for a harness that has only a shell.

They read the checkout in which the server is started, and the folder of the role's skills.
"""

import sys
from pathlib import Path

from office.git.repo import Repo
from office.tools import repository
from office.tools.server import serve
from office.tools.toolbox import ToolSet

_READING = ("list_files", "search_files", "read_file")


def main(skills: str = "") -> None:
    tools = [
        tool for tool in repository.tools_with(Path(skills) if skills else None) if tool.name in _READING
    ]
    checkout = Repo(Path.cwd(), fenced=False)  # Where there is a sandbox, this runs inside.
    toolbox = ToolSet([tool.definition() for tool in tools], {tool.name: (tool, checkout) for tool in tools})
    serve(toolbox, sys.stdin.buffer, sys.stdout.buffer, lambda _call: None)


if __name__ == "__main__":
    main(*sys.argv[1:])
