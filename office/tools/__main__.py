"""`python -P -m office.tools`: the tool server of one run."""

import argparse
import os
import sys
from pathlib import Path

import msgspec

from office.base.errors import OfficeError
from office.tools.faults import Call
from office.tools.link import Identity
from office.tools.server import serve
from office.tools.toolbox import Toolbox


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -P -m office.tools", description="office's tools, over MCP."
    )
    parser.add_argument("--project", required=True, help="the id of the run's project")
    parser.add_argument("--surface", choices=("declared", "raw", "planning"), default="declared")
    parser.add_argument("--records", type=Path, help="the project's records, for exact copies of texts")
    parser.add_argument("--worktree", type=Path, help="refuse to close the task while this is not committed")
    parser.add_argument("--checkout", type=Path, help="also serve git and file tools for this checkout")
    parser.add_argument("--skills", type=Path, help="let those tools read the files in this folder too")
    parser.add_argument("--log", type=Path, help="add a JSON line to this file for each call")
    given = parser.parse_args()
    try:
        me = Identity.from_environment(os.environ)
    except OfficeError as error:
        parser.error(f"{error.message} {error.fix}")

    def note(call: Call) -> None:
        if given.log:
            with given.log.open("ab") as log:
                log.write(msgspec.json.encode(call) + b"\n")

    toolbox = Toolbox(
        me, given.project, given.surface, given.checkout, given.records, given.worktree, given.skills
    )
    serve(toolbox, sys.stdin.buffer, sys.stdout.buffer, note)


if __name__ == "__main__":
    main()
