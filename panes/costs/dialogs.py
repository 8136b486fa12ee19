"""Asking for a budget or a price."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from office.costs import limits
from office.costs.money import dollars
from office.costs.parse import parse_limit, parse_price, plain
from office.costs.report import Row
from office.costs.total import UNKNOWN_MODEL
from office.tasks.model import Task
from panes.shared.app import PaneApp
from panes.shared.dialogs import Choice

_BUDGET_HELP = "In dollars; empty lifts it. A run that reaches it is stopped after its current reply."
_PRICE_HELP = (
    "Dollars per million tokens: input and output, then cache read and cache write if they differ, "
    "as in `3 15 0.3 3.75`. Empty removes it. It applies where the harness reports no money."
)


class _Budget(NamedTuple):
    subject: str
    usd: float | None
    save: Callable[[float | None], None]


def ask_budget(pane: PaneApp, task: Task | None, own_limit: float | None) -> None:
    office = pane.office
    given = office.config.budget
    budgets = [
        _Budget("each month", given.month_usd, partial(limits.set_project_limit, office, "month")),
        _Budget("each task", given.task_usd, partial(limits.set_project_limit, office, "task")),
    ]
    if task:
        budgets.append(
            _Budget(f"{task.key} alone", own_limit, partial(limits.set_task_limit, office, task.id))
        )

    def ask(budget: _Budget) -> None:
        def save(typed: str) -> None:
            usd = parse_limit(typed)
            done = f"The budget for {budget.subject} is {'lifted' if usd is None else dollars(usd)}."
            pane.perform("Saving", partial(budget.save, usd), done)

        title, value = f"Budget for {budget.subject}", plain(budget.usd)
        pane.ask(title, save, message=_BUDGET_HELP, value=value, allow_empty=True, check=parse_limit)

    choices = [
        Choice(each, each.subject, "none" if each.usd is None else dollars(each.usd)) for each in budgets
    ]
    pane.pick("Set a budget for", choices, ask)


def ask_price(pane: PaneApp, models: list[Row], current: str | None) -> None:
    def ask(model: str) -> None:
        def save(typed: str) -> None:
            rates = parse_price(typed)
            done = f"Your price for {model} is {'saved' if rates else 'removed'}."
            pane.perform("Saving", partial(limits.set_price, model, rates), done)

        own = pane.settings.prices.get(model)
        rates = (own.input, own.output, own.cache_read, own.cache_write) if own else ()
        value = " ".join(map(plain, rates)).strip()
        pane.ask(
            f"Price of {model}", save, message=_PRICE_HELP, value=value, allow_empty=True, check=parse_price
        )

    named = sorted(
        (row for row in models if row.name != UNKNOWN_MODEL), key=lambda row: not row.total.unpriced
    )
    if current and current != UNKNOWN_MODEL:
        ask(current)
    else:
        pane.pick("Set a price for", [Choice(row.name, row.name, row.total.text) for row in named], ask)
