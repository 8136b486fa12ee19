"""Checks of office's own records."""

from collections.abc import Iterator
from functools import partial

from office.base.errors import OfficeError
from office.base.text import counted
from office.context import Office
from office.records.costs import TaskBudget
from office.records.damage import Damage
from office.records.offices import damaged_bindings
from office.records.requests import Requests
from office.records.store import Store, every_kind
from office.repair.context import Context
from office.repair.rows import Row, listed

# By what a kind stops, or by its name.
_STOPPED = {"budgets": "No budget can be kept", "task": "Its task waits", Requests.KIND: "Nothing lands"}


def check_records(context: Context) -> Iterator[Row]:
    store = context.office.store
    damaged = store.damaged(*every_kind())
    harmless = ("nothing",) if damaged and _has_budget(context.office) else ("nothing", "budgets")
    spare = [found for found in damaged if found.rule.stops in harmless]
    if spare:
        detail = f"Damaged, and passed over: {listed([str(found.path) for found in spare])}."
        fix = f"Set {counted(len(spare), 'file')} aside. Nothing waits for this."
        yield Row("records", "warn", detail, fix, partial(_set_aside, store, spare))
    for number, found in enumerate((found for found in damaged if found not in spare), 1):
        stopped = _STOPPED.get(found.kind) or _STOPPED.get(found.rule.stops, "What needs it waits")
        detail = f"{found.message} {stopped} until it is mended or given up."
        offer = partial(_set_aside, store, [found])
        yield Row(f"record {number}", "fail", detail, found.error().fix, offer=offer)
    if others := damaged_bindings():
        detail = f"Another office's file is damaged: {listed(list(map(str, others)))}."
        yield Row("other offices", "warn", detail, "Delete the file, and run `office` in that folder.")
    if not damaged:
        yield Row("records", "ok", "all can be read")


def _has_budget(office: Office) -> bool:
    try:
        budget = office.config.budget
    except OfficeError:  # Its own row says why.
        return True
    own = office.store.all(TaskBudget) or office.store.damaged(TaskBudget)
    return bool(own) or (budget.task_usd, budget.month_usd) != (None, None)


def _set_aside(store: Store, seen: list[Damage]) -> None:
    for found in store.damaged(*every_kind()):  # One may have been written anew since.
        if found in seen:
            store.set_aside(found)
