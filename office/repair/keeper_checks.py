"""Checks of the keeper and of what it works with."""

from collections.abc import Iterator
from functools import partial

from office.base.files import read_typed_text
from office.config import project as project_config
from office.config import toml_file
from office.gate.check import leftover_checkouts
from office.keeper import life
from office.landing.catch_up import catch_up, interrupted
from office.repair.context import Context
from office.repair.rows import Row, listed


def check_keeper(context: Context) -> Iterator[Row]:
    health, start = life.health(context.office), partial(life.start_and_wait, context.office)
    words = f"{health.text[:1].upper()}{health.text[1:]}"
    if health.state == "working":
        yield Row("keeper", "ok", f"running as process {health.pid}")
    elif health.report and health.report.problem:
        yield Row("keeper", "fail", words, health.report.problem.fix)
    elif health.state == "silent":
        yield Row("keeper", "fail", f"{words}, so nothing is checked or landed.", "Start it anew.", start)
    elif health.state == "stopped" or life.has_work(context.snapshot):
        yield Row(
            "keeper", "warn", f"{words}, so nothing is checked, sent back or landed.", "Start it.", start
        )
    else:
        yield Row("keeper", "ok", "resting: there is nothing to wait for")


def check_merges(context: Context) -> Iterator[Row]:
    office = context.office
    found = [
        f"the {entry.what} is not finished" + (f": {entry.problem}" if entry.problem else "")
        for entry in interrupted(office).values()
    ]
    left = [] if life.health(office).running else leftover_checkouts(office)
    found += (f"a check's checkout is left in {path}" for path in left)

    def finish() -> None:
        catch_up(office, context.snapshot.tasks)
        if left:
            life.start_and_wait(office)

    if found:
        fix = "Finish it if the base has moved, else clear it up."
        yield Row("merges", "fail", f"A merge was interrupted: {listed(found)}.", fix, finish)
    else:
        yield Row("merges", "ok", "none was interrupted")


def check_gate(context: Context) -> Iterator[Row]:
    path, rounds = project_config.config_path(context.folder), context.office.config.gate.fix_rounds
    if rounds or toml_file.has_key(toml_file.parse(read_typed_text(path), path), ("gate", "fix_rounds")):
        yield Row("send-backs", "ok", f"up to {rounds} for a task, by themselves" if rounds else "off")
        return
    yield Row(
        "send-backs",
        "warn",
        "Failed checks and conflicts wait for you. They can go back to the agent by themselves, "
        f"which costs up to {project_config.FIX_ROUNDS} more runs for a task.",
        f"office config set gate.fix_rounds {project_config.FIX_ROUNDS}, or 0 to leave it so",
        offer=partial(
            project_config.set_value, context.folder, "gate.fix_rounds", str(project_config.FIX_ROUNDS)
        ),
    )
