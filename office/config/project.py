"""`.harness/harness.toml`: a project's choices. It may be committed, so it holds no secret or address."""

import os
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import inspect

from office.base.errors import OfficeError
from office.base.paths import office_state_dir
from office.base.text import did_you_mean
from office.config import kept_copy, toml_file

FOLDER = ".harness"
FILE = "harness.toml"
CHECK_FILE = "check.sh"
FIX_ROUNDS = 2  # What a new adoption writes. It spends money, so a file without it has none.
_FIXED_KEYS = ("version", "project", "project_id")

Dollars = Annotated[float, msgspec.Meta(ge=0)]


class GateConfig(msgspec.Struct, frozen=True, kw_only=True):
    setup: str = ""
    copy: tuple[str, ...] = ()
    timeout_seconds: Annotated[int, msgspec.Meta(ge=1)] = 1800
    squash: bool = False
    sign: bool = False
    require_review: bool = False
    reviewer: Literal["ocr", "role"] = "ocr"
    ahead: Literal["off", "check", "review"] = "check"
    fix_rounds: Annotated[int, msgspec.Meta(ge=0)] = 0
    parallel: Annotated[int, msgspec.Meta(ge=1)] | None = None

    @property
    def checks_at_once(self) -> int:
        """A check often uses several cores itself."""
        return self.parallel or max(2, min(4, (os.cpu_count() or 2) // 2))


class BudgetConfig(msgspec.Struct, frozen=True, kw_only=True):
    task_usd: Dollars | None = None
    month_usd: Dollars | None = None
    run_minutes: Annotated[float, msgspec.Meta(ge=0)] = 120  # 0: no limit.


class HarnessConfig(msgspec.Struct, frozen=True, kw_only=True):
    version: int
    project: str
    project_id: str
    base: Annotated[str, msgspec.Meta(min_length=1)]
    session: str = ""
    layout: Literal["windows", "desk"] = "windows"
    landing: Literal["merge", "pr"] = "merge"
    default_agent: str = "Builder"
    run: str = ""
    gate: GateConfig = GateConfig()
    budget: BudgetConfig = BudgetConfig()


def harness_dir(folder: Path) -> Path:
    """The folder's own. Else the base's, while a branch without one is checked out. Else office's copy."""
    places = (folder / FOLDER, borrowed_dir(folder), kept_copy.place(folder))
    return next((place for place in places if os.path.lexists(place / FILE)), places[0])


def file_path(folder: Path, name: str) -> Path:
    """The file that applies. Each can be lost alone, as when only some are committed."""
    place, own, kept = harness_dir(folder), folder / FOLDER, kept_copy.place(folder)
    places = (own, kept) if place in (own, kept) else (place, own, kept)
    return next((each / name for each in places if os.path.lexists(each / name)), own / name)


def keep_copy(folder: Path) -> None:
    """A faulty harness.toml does not replace a good one."""
    own, leave = folder / FOLDER, []
    try:
        toml_file.read(own / FILE, HarnessConfig)
    except OfficeError:
        leave = [FILE]
    kept_copy.update(folder, own, not leave and (own / CHECK_FILE).exists(), leave)


def load_kept(folder: Path) -> HarnessConfig:
    """The last options that were good."""
    return toml_file.read(kept_copy.place(folder) / FILE, HarnessConfig)


def borrowed_dir(folder: Path) -> Path:
    return office_state_dir(folder) / "harness-of-base"


def is_borrowed(folder: Path) -> bool:
    return harness_dir(folder) != folder / FOLDER


def require_own_dir(folder: Path) -> None:
    if harness_dir(folder) == kept_copy.place(folder):
        cause = f"{folder / FOLDER / FILE} is missing. The last known options apply meanwhile."
        raise OfficeError("bad-config", cause, "To change them, bring it back first: see `office repair`.")
    if is_borrowed(folder):
        cause = f"{FOLDER}/ is committed on the base, and the branch that is checked out lacks it."
        raise OfficeError("bad-config", cause, "Switch to the base to change it.")


def config_path(folder: Path) -> Path:
    return harness_dir(folder) / FILE


def is_for_base(text: str, branch: str) -> bool:
    """Whether a harness.toml with this text names `branch` as its base."""
    try:
        table = toml_file.parse(text.removeprefix("\ufeff"), Path(FILE))
    except OfficeError:
        return False
    return any(key.casefold() == "base" and str(value).strip() == branch for key, value in table.items())


def load(folder: Path) -> HarnessConfig:
    path = config_path(folder)
    if not path.exists():
        raise OfficeError("bad-config", f"{path} is missing.", "Run `office repair --fix` to write it again.")
    return toml_file.read(path, HarnessConfig)


def values(config: HarnessConfig) -> dict[str, Any]:
    """Every option by its dotted key."""
    return {key: attrgetter(key)(config) for key in _options()}


def known_key(typed: str) -> str:
    """The dotted key that `typed` means; the table's name may be left out."""
    spelled = typed.strip().casefold().replace("-", "_")
    for key in _options():
        if spelled in (key, key.rpartition(".")[2]):
            return key
    fix = did_you_mean(spelled, _options(), "`office config get` lists the options.")
    raise OfficeError("bad-config", f"There is no option {typed!r}.", fix)


def set_value(folder: Path, typed_key: str, text: str) -> None:
    """Change one option as the user asked. Empty text brings back its default; commas part a list."""
    key = known_key(typed_key)
    if key in _FIXED_KEYS:
        raise OfficeError("bad-config", f"{key} is set by adoption.", "Use `office FOLDER --project NAME`.")
    if key == "base" and not text.strip():
        raise OfficeError("bad-config", "base cannot be empty.", "Name a branch.")
    require_own_dir(folder)
    load(folder)
    kind, keys = _options()[key], tuple(key.split("."))
    typed = (
        [item for item in text.split(",") if item.strip()] if isinstance(kind, inspect.VarTupleType) else text
    )
    try:
        value = toml_file.tidy(typed, kind, keys) if text.strip() else None
    except toml_file.BadValue as error:
        raise OfficeError("bad-config", error.cause, error.fix) from None
    toml_file.write_value(config_path(folder), keys, value)
    keep_copy(folder)


def name_project(folder: Path, name: str, project_id: str) -> None:
    require_own_dir(folder)
    load(folder)
    for key, value in (("project", name), ("project_id", project_id)):
        toml_file.write_value(config_path(folder), (key,), value)
    keep_copy(folder)


def _options() -> dict[str, inspect.Type]:
    kind = inspect.type_info(HarnessConfig)
    assert isinstance(kind, inspect.StructType)
    return toml_file.dotted_keys(kind)
