"""`office campaign new`: a campaign file to start from."""

import re
from collections.abc import Sequence
from pathlib import Path

import msgspec
import tomlkit

from office.agents.roles import BUILDER
from office.base.errors import OfficeError, usage_error
from office.campaigns.file import MAX_ARMS, Arm, OwnTask
from office.campaigns.shipped.catalog import SCENARIOS
from office.harnesses.names import HARNESS_NAMES

_TEXT = """\
# Try it with `office campaign check FILE`, then start with `office campaign run FILE`.
version = 1

scenarios = {scenarios}
epochs = {epochs}  # How often each arm gets each scenario.
baseline = "{baseline}"

# For every arm that does not name its own.
{shared}

[limits]
turns = {turns}  # Replies of the model in one run.
seconds = {seconds}  # For one run.
stall_seconds = {stall}  # A run that is silent for so long counts for no one.
batch = 2  # Runs side by side.

[budget]  # For the whole campaign. It stops at whichever comes first.
usd = 10
tokens = 20_000_000

"""
_EXAMPLES = {
    "model": '"provider/model"  # Without it, the one that you usually use.',
    "harness": f'"{HARNESS_NAMES[0]}"  # Or {", ".join(HARNESS_NAMES[1:])}. Without it, one with the model.',
    "thinking": '"high"',
    "role": f'"{BUILDER}"',
}
_SURFACES = {"declared": {"tools": "declared"}, "raw": {"tools": "raw"}}


def require_free(path: Path) -> None:
    if path.exists() or path.is_symlink():
        raise OfficeError("exists", f"{path} exists already.", "Choose another name, or edit that file.")


def set_ups(models: Sequence[str], harnesses: Sequence[str], levels: Sequence[str]) -> list[Arm]:
    """A flag that is given once is for all arms. Those given several times are matched in order."""
    given = {"model": models, "harness": harnesses, "thinking": levels}
    count = max(1, *map(len, given.values()))
    if count > MAX_ARMS:
        raise usage_error(f"A campaign compares at most {MAX_ARMS} arms.", "Name fewer.")
    for flag, values in given.items():
        if 1 < len(values) < count:
            cause = f"--{flag} is given {len(values)} times, and there are {count} arms."
            raise usage_error(cause, "Give it once for all arms, or once for each.")
    return [
        msgspec.convert({key: each[at % len(each)].strip() for key, each in given.items() if each}, Arm)
        for at in range(count)
    ]


def write_starter(path: Path, arms: Sequence[Arm] = (Arm(),), tasks: Sequence[OwnTask] = ()) -> None:
    """Several set-ups are compared as builders, and one on both tool surfaces. No file is replaced."""
    require_free(path)
    at_work = len(arms) > 1
    own = [{key: value for key, value in msgspec.to_builtins(arm).items() if value} for arm in arms]
    shared = {key: value for key, value in own[0].items() if all(each.get(key) == value for each in own)}
    tables = _named([{key: each[key] for key in each if key not in shared} for each in own])
    shared |= {"role": BUILDER} if at_work else {}
    settings = [_setting(key, shared.get(key, "")) for key in _EXAMPLES]
    coding = at_work and bool(tasks)
    text = _TEXT.format(
        scenarios=tomlkit.item([task.name for task in tasks] or list(SCENARIOS)).multiline(True).as_string(),
        epochs=1 if coding else 3,
        baseline=next(iter(tables)) if at_work else "raw",
        shared="\n".join([*settings, *["shell = true"] * at_work]),
        turns=100 if coding else 40,
        seconds=1800 if coding else 600,
        stall=900 if coding else 300,
    )
    text += tomlkit.dumps({"arms": tables if at_work else _SURFACES})
    if tasks:
        text += f"\n{tomlkit.dumps({'tasks': list(map(_table, tasks))})}"
    encoded = text.encode(errors="replace")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(encoded)


def _table(task: OwnTask) -> dict[str, object]:
    """A text of several lines is written as such, since it is there to be read and edited."""
    table = {key: value for key, value in msgspec.to_builtins(task).items() if value}
    for key, value in table.items():
        if isinstance(value, str) and "\n" in value and "\r" not in value and value[0] != "\n":
            table[key] = tomlkit.string(value, multiline=True)
    return table


def _named(arms: Sequence[dict[str, str]]) -> dict[str, dict[str, str]]:
    """Each by what sets it apart. A model's provider is named only where that is needed."""
    short, full = (
        [
            re.sub(r"[^a-z0-9._]+", "-", " ".join(map(part, arm.values())).lower()).strip("-._")[-44:]
            for arm in arms
        ]
        for part in (lambda value: value.rpartition("/")[2], str)
    )
    named: dict[str, dict[str, str]] = {}
    for number, (name, arm) in enumerate(
        zip(short if len(set(short)) == len(arms) else full, arms, strict=True), 1
    ):
        name = name.lstrip("-._") or "arm"
        named[f"{name}-{number}" if name in named else name] = arm
    return named


def _setting(key: str, value: str) -> str:
    return f"{key} = {tomlkit.item(value).as_string()}" if value else f"# {key} = {_EXAMPLES[key]}"
