"""`office campaign new`: a campaign file to start from."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import tomlkit

from office.base.errors import OfficeError
from office.campaigns.file import OwnTask
from office.campaigns.shipped.catalog import SCENARIOS
from office.harnesses import NAMES

_TEXT = """\
# Try the wiring with `office campaign check FILE`, then start with `office campaign run FILE`.
version = 1

{scenarios}
epochs = 3  # How often each arm gets each scenario.
baseline = "raw"

# For every arm that does not name its own.
{model}
{harness}
# role = "builder"

[limits]
turns = 40  # Replies of the model in one run.
seconds = 600  # For one run.
stall_seconds = 300  # A run that is silent for so long counts for no one.
batch = 2  # Runs side by side.

[budget]  # For the whole campaign. It stops at whichever comes first.
usd = 10
tokens = 20_000_000

[arms.declared]
tools = "declared"

[arms.raw]
tools = "raw"
"""


def require_free(path: Path) -> None:
    if path.exists() or path.is_symlink():
        raise OfficeError("exists", f"{path} exists already.", "Choose another name, or edit that file.")


def write_starter(path: Path, model: str = "", harness: str = "", tasks: Sequence[OwnTask] = ()) -> None:
    """With `tasks`, those are its scenarios. It never replaces a file."""
    require_free(path)
    names = [task.name for task in tasks] or list(SCENARIOS)
    text = _TEXT.format(
        scenarios=f"scenarios = {tomlkit.item(names).multiline(True).as_string()}",
        model=_setting("model", model, '"provider/model"  # Without it, the one that you usually use.'),
        harness=_setting(
            "harness",
            harness,
            f'"{NAMES[0]}"  # Or {", ".join(NAMES[1:])}. Without it, the one that you are signed in to.',
        ),
    )
    tables = [{key: value for key, value in msgspec.to_builtins(task).items() if value} for task in tasks]
    content = f"{text}\n{tomlkit.dumps({'tasks': tables})}" if tasks else text
    encoded = content.encode(errors="replace")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(encoded)


def _setting(key: str, value: str, example: str) -> str:
    return f"{key} = {tomlkit.item(value).as_string()}" if value else f"# {key} = {example}"
