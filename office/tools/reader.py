"""`python -P -m office.tools.reader BUNDLE`: tools that only read, for a harness that has none but its shell.

They read the checkout in which the server is started, and the files of the run's bundle.
"""

import sys
from dataclasses import replace
from pathlib import Path

from office.git.repo import Repo
from office.tools import repository
from office.tools.server import serve
from office.tools.toolbox import ToolSet

_READING = ("list_files", "search_files", "read_file")


def main(bundle: str) -> None:
    tools = {tool.name: tool for tool in repository.TOOLS if tool.name in _READING}
    read_in, folder = tools["read_file"].send, Path(bundle).resolve()

    def read(given: repository.Read, checkout: Repo) -> object:
        in_bundle = Path(given.path).resolve().is_relative_to(folder)
        return read_in(given, Repo(folder) if in_bundle else checkout)

    tools["read_file"] = replace(tools["read_file"], send=read)
    checkout = Repo(Path.cwd(), fenced=False)  # Where there is a sandbox, this runs inside.
    shown = [tool.definition() for tool in tools.values()]
    toolbox = ToolSet(shown, {name: (tool, checkout) for name, tool in tools.items()})
    serve(toolbox, sys.stdin.buffer, sys.stdout.buffer, lambda _call: None)


if __name__ == "__main__":
    main(*sys.argv[1:])
