"""Writing the three `.harness/` files. One that exists is never touched."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import msgspec

import office
from office.adoption.detect import detect_check
from office.adoption.lost_files import stash_with
from office.base.files import write_atomic
from office.config.check import check_path
from office.config.notes import notes_path
from office.config.project import HarnessConfig, config_path

Written = dict[Path, Literal["wrote", "kept"]]


def write_missing(folder: Path, config: Callable[[], HarnessConfig]) -> Written:
    """`config` is called only when harness.toml has to be written."""
    makers: dict[Path, tuple[Callable[[str], str], int]] = {
        config_path(folder): (lambda template: _filled(template, config()), 0o644),
        check_path(folder): (
            lambda template: template + "".join(f"{c}\n" for c in detect_check(folder)),
            0o755,
        ),
        notes_path(folder): (lambda template: template, 0o644),
    }
    written: Written = {}
    for path, (make, mode) in makers.items():
        stashed = path == notes_path(folder) and not path.exists() and stash_with(folder, path.name)
        written[path] = "kept" if os.path.lexists(path) or stashed else "wrote"
        if written[path] == "wrote":
            text = make(_template(path.name))
            path.parent.mkdir(exist_ok=True)
            write_atomic(path, text, mode)
    return written


def _template(name: str) -> str:
    package = Path(office.__file__).parent
    in_wheel = package / "harness-template" / name
    return (in_wheel if in_wheel.exists() else package.parent / ".harness-template" / name).read_text()


def _filled(template: str, config: HarnessConfig) -> str:
    import tomlkit

    document = tomlkit.parse(template)
    for key, value in msgspec.to_builtins(config).items():
        if isinstance(value, dict):
            document[key].update({name: inner for name, inner in value.items() if inner is not None})
        else:
            document[key] = value
    return tomlkit.dumps(document)
