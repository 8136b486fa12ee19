"""`python -m office.launcher FOLDER ARGUMENTS…`, started by the shim with Paperclip's arguments.

Those arguments are never passed on. The agent's record in Paperclip names its harness, model and role.
"""

import gc
import sys
from pathlib import Path

from office.base.errors import OfficeError
from office.launcher.wake import Wake, take_over_environment


def main(folder: str, *arguments: str) -> int:
    wake = take_over_environment()
    try:
        if arguments[:1] == ("--list-models",):
            return _list_models(wake)
        if not wake.run_id or not wake.task_id:
            print("office starts an agent only for a task, so no model was called.")
            return 0
        gc.disable()  # Importing makes no garbage.
        from office.context import open_office
        from office.launcher.run import launch

        gc.freeze()
        gc.enable()
        return launch(open_office(Path(folder), start_server=False), wake)
    except OfficeError as error:
        print(error.message, error.fix, file=sys.stderr)
        return 1


def _list_models(wake: Wake) -> int:
    """Paperclip asks before each run, and takes any word on stderr for the list."""
    from office.harnesses.registry import BROUGHT_ALONG

    # Before a run, the launcher does the checking: it can say what is wrong and keep Paperclip from retrying.
    own = str(wake.agent().adapter_config.get("model")) if wake.run_id else ""
    names = [own] if "/" in own else BROUGHT_ALONG.models()
    print("provider  model")
    for name in names:
        print(name.replace("/", "  ", 1))
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
