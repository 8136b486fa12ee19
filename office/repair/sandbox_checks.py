"""Whether agents and checks are confined, and by what."""

from collections.abc import Iterator
from functools import partial

from office.repair.context import Context
from office.repair.rows import Row, from_error
from office.runtime.missing import ensure_programs
from office.workspace.sandbox import mechanisms, options
from office.workspace.sandbox.spawn import no_sandbox

_NAME = "sandbox"


def check_sandbox(context: Context) -> Iterator[Row]:
    chosen = context.office.sandbox
    means = mechanisms.best(chosen.using)
    lacks_program = means.reason.startswith(mechanisms.NOT_INSTALLED)
    install = partial(ensure_programs, "bwrap", progress=context.progress) if lacks_program else None
    left_open = f"Still open: {'; '.join(options.leaves_open(context.office, means))}."
    if chosen.mode is None and (means.mechanism != "none" or lacks_program):
        yield Row(
            _NAME,
            "warn",
            "Agents and checks are not confined: they can write your checkout and read your keys.",
            "office config set sandbox.mode on, or off to leave it so",
            offer=partial(options.set_value, context.office, "sandbox.mode", "on", context.progress),
        )
    elif not chosen.on:
        yield Row(_NAME, "ok", "off: agents and checks are not confined")
    elif install:
        detail = f"{means.mechanism} is in force, because {means.reason}. {left_open}"
        yield Row(_NAME, "fail" if means.mechanism == "none" else "warn", detail, "Install it.", install)
    elif means.mechanism == "none":
        yield from_error(_NAME, no_sandbox(means))
    else:
        because = f", because {means.reason}" if means.mechanism == "landlock" else ""
        yield Row(_NAME, "ok", f"{means.mechanism}{because}. {left_open}")
