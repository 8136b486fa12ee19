"""The campaign file."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NoReturn

import msgspec
from msgspec import Meta

from office.base.errors import OfficeError
from office.base.text import start_of
from office.config import toml_file
from office.harnesses.names import HARNESS_NAMES
from office.tools.toolbox import Surface

MAX_ARMS = 8
MAX_RUNS = 10_000
MAX_BATCH = 16
MAX_SECONDS = 86_400
SHIPPED = "shipped"

if TYPE_CHECKING:
    HarnessName = str
else:
    HarnessName = Literal[HARNESS_NAMES]
Count = Annotated[int, Meta(ge=1)]
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,47}")


class Arm(msgspec.Struct, frozen=True, kw_only=True):
    """What is left out is the campaign's."""

    tools: Surface | None = None
    model: str = ""
    harness: HarnessName | None = None
    thinking: str = ""
    role: str = ""


class Limits(msgspec.Struct, frozen=True, kw_only=True):
    turns: Count = 40
    seconds: Count = 600
    stall_seconds: Count = 300
    batch: Count = 2


class Budget(msgspec.Struct, frozen=True, kw_only=True):
    usd: Annotated[float, Meta(gt=0)] | None = None
    tokens: Count | None = None


class OwnTask(msgspec.Struct, frozen=True, kw_only=True):
    """A task of the user's that has landed, to be done again."""

    name: str
    title: str
    description: str = ""
    repository: str
    before: str
    landed: str
    tests: tuple[str, ...] = ()
    code: tuple[str, ...] = ()  # The arm's to change, although they look like tests or their settings.
    setup: str = ""
    check: str = ""
    verify: str = ""

    @property
    def folder(self) -> Path:
        return Path(self.repository)


class CampaignFile(msgspec.Struct, frozen=True, kw_only=True):
    version: int = 1
    scenarios: tuple[str, ...] | None = None  # None: the file's own tasks, else the shipped scenarios.
    epochs: Count = 1
    baseline: str = ""
    tools: Surface = "declared"
    model: str = ""
    harness: HarnessName | None = None
    thinking: str = ""
    role: str = ""
    shell: bool = False
    scripted: bool = False
    server: Literal["office", "embedded"] = "office"
    limits: Limits = Limits()
    budget: Budget = Budget()
    arms: dict[str, Arm]
    tasks: tuple[OwnTask, ...] = ()

    def arm(self, name: str) -> Arm:
        own = self.arms[name]
        return Arm(
            tools=own.tools or self.tools,
            model=own.model or self.model,
            harness=own.harness or self.harness,
            thinking=(own.thinking or self.thinking).casefold(),
            role=own.role or self.role,
        )

    @property
    def compares_tools(self) -> bool:
        return len({self.arm(name).tools for name in self.arms}) > 1


def read_campaign(path: Path) -> CampaignFile:
    if not path.exists():
        raise OfficeError("bad-config", f"There is no file {path}.", f"Write one: office campaign new {path}")
    file = toml_file.read(path, CampaignFile)
    if not 2 <= len(file.arms) <= MAX_ARMS:
        cause = f"a campaign compares 2 to {MAX_ARMS} arms, and this has {len(file.arms)}."
        refuse(path, cause, "Give each arm a table, such as [arms.raw].")
    _check_names(path, "arm", list(file.arms))
    _check_names(path, "task", [task.name for task in file.tasks])
    baselines = [name for name in file.arms if file.baseline.casefold() in ("", name.casefold())]
    if not baselines:
        refuse(path, f"the baseline {file.baseline!r} is not an arm.", f"Use {' or '.join(file.arms)}.")
    if file.shell and file.compares_tools:
        cause = "arms that compare tool surfaces have no shell, or they could go around the tools."
        refuse(path, cause, "Remove `shell`, or give every arm the same `tools`.")
    if file.budget == Budget():
        refuse(path, "there is no budget.", "Add a [budget] table with `usd`, `tokens` or both.")
    for key, most in (("batch", MAX_BATCH), ("seconds", MAX_SECONDS)):
        if getattr(file.limits, key) > most:
            refuse(path, f"limits.{key} is over {most:,}.", "Lower it.")
    for task in file.tasks:
        if not task.title or not (task.check.strip() or task.verify.strip()):
            refuse(path, f"the task {task.name} needs a title, and a check or a verify command.", "Add them.")
    return msgspec.structs.replace(file, baseline=baselines[0])


def refuse(path: Path, cause: str, fix: str) -> NoReturn:
    raise OfficeError("bad-config", f"{path}: {cause}", fix)


def _check_names(path: Path, kind: str, names: list[str]) -> None:
    for at, name in enumerate(names):
        if not _NAME.fullmatch(name):
            fix = "Use up to 48 letters, digits, dots, dashes and underscores."
            refuse(path, f"the {kind} name {start_of(name, 60)!r} is not allowed.", fix)
        if name.casefold() in map(str.casefold, names[:at]):
            refuse(path, f"two {kind}s are named {name}.", "Rename one.")
