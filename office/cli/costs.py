"""`office costs` and `office budget`."""

import argparse
from typing import TYPE_CHECKING, Any

from office.base.errors import usage_error
from office.cli.report import Args, Report, command, office_of, progress, table

if TYPE_CHECKING:
    from office.costs.report import By, Row, Spending


def add_costs(parser: argparse.ArgumentParser) -> None:
    groupings = ("task", "agent", "model", "day")
    parser.add_argument("--by", choices=groupings, type=str.casefold, default="task", help="what a row is")
    parser.add_argument("--csv", action="store_true", help="print the rows as CSV")
    command(parser, _costs, "office costs --by model", "office costs --by day --csv")
    verbs = parser.add_subparsers(metavar="[VERB]", title="verbs")
    summary = "list your own prices, or set one for a model that reports none"
    price = verbs.add_parser("price", help=summary, description=summary, allow_abbrev=False)
    price.add_argument("model", metavar="MODEL", nargs="?")
    price.add_argument(
        "rates",
        metavar="USD",
        nargs="*",
        help="per million tokens: input, output, [cache read, [cache write]]; or `none`",
    )
    command(price, _price, "office costs price acme/coder 3 15", "office costs price acme/coder none")


def add_budget(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("key", metavar="KEY", nargs="?", help="a task to show, or to give a budget of its own")
    add("amount", metavar="USD", nargs="?", help="that task's budget; `none` lifts it")
    add("--task", metavar="USD", help="the budget of each task; `none` lifts it")
    add("--month", metavar="USD", help="the project's budget for a calendar month; `none` lifts it")
    command(parser, _budget, "office budget", "office budget --task 2 --month 50", "office budget APP-7 5")


def _costs(args: Args) -> Report:
    from office.costs.report import load_spending
    from office.status.feed import current

    if args.csv and args.json:
        raise usage_error("--csv and --json are two forms of the same rows.", "Give one of them.")
    office = office_of(args)
    spending = load_spending(office, current(office, progress))
    lines = spending.csv_lines(args.by) if args.csv else _cost_lines(spending, args.by)
    return Report(spending.to_json(args.by), lines)


def _cost_lines(spending: "Spending", by: "By") -> list[str]:
    if not spending.costs:
        return ["no runs or reviews yet"]

    def cells(row: "Row") -> tuple[object, ...]:
        total = row.total
        counts = (total.input_tokens, total.output_tokens, total.cached_tokens)
        tokens = (f"{count:,}" if total.tokens_known else "?" for count in counts)
        return (row.name, total.runs, total.reviews, *tokens, total.text, row.title or row.wins.text)

    if by == "task":
        last = "TITLE"
    elif by == "agent" and spending.wins:
        last = "RACES WON"
    else:
        last = ""
    head = (by.upper(), "RUNS", "REVIEWS", "INPUT", "OUTPUT", "CACHED", "COST", last)
    total, outcomes = spending.total, spending.outcomes()
    summary = [
        ("total", f"{total.text}; {total.tokens_text}"),
        ("merged", outcomes.merged_text),
        ("cancelled", outcomes.cancelled_text),
    ]
    notes = ["~ marks an estimate."] if total.estimated else []
    if total.unpriced > total.uncounted - total.pending_runs:
        notes.append("Give an unpriced model a price with: office costs price MODEL INPUT OUTPUT")
    return [*table([head, *map(cells, spending.rows(by))]), "", *table(summary), *notes]


def _price(args: Args) -> Report:
    from office.config import settings
    from office.costs.limits import set_price
    from office.costs.parse import parse_price, plain

    if args.model is not None:
        if not args.rates:
            raise usage_error("The price is missing.", "Give input and output, such as `3 15`, or `none`.")
        set_price(args.model, parse_price(" ".join(args.rates)))
    prices = settings.load().prices
    rows = [
        (name, *map(plain, (rates.input, rates.output, rates.cache_read, rates.cache_write)))
        for name, rates in prices.items()
    ]
    head = ("MODEL", "INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE")
    return Report(prices, table([head, *rows]) if rows else ["you have set no prices"])


def _budget(args: Args) -> Report:
    from office.costs import limits
    from office.costs.money import dollars
    from office.costs.parse import parse_limit
    from office.costs.report import load_spending
    from office.tasks.feed import TaskFeed
    from office.tasks.lookup import find_issue

    typed = {"task": args.task, "month": args.month, "own": args.amount}
    wanted = {scope: parse_limit(text) for scope, text in typed.items() if text is not None}
    office = office_of(args)
    named = find_issue(office, args.key).id if args.key is not None else None
    for scope in ("task", "month"):
        if scope in wanted:
            limits.set_project_limit(office, scope, wanted[scope])
    if named and "own" in wanted:
        limits.set_task_limit(office, named, wanted["own"])

    snapshot = TaskFeed(office).refresh()
    costs = load_spending(office, snapshot).costs
    month, each = limits.month_standing(office, costs), office.config.budget.task_usd
    listed = {named} if named else limits.own_limits(office).keys()
    tasks = {
        task.key: limits.task_standing(office, task.id, costs) for task in snapshot.tasks if task.id in listed
    }
    value: dict[str, Any] = {
        "task_usd": each,
        "month_usd": month.limit,
        "month": month.to_json(),
        "tasks": [{"key": key, **standing.to_json()} for key, standing in tasks.items()],
    }
    rows = [("this month", month.text), ("each task", "no budget" if each is None else dollars(each))]
    return Report(value, table([*rows, *((key, standing.text) for key, standing in tasks.items())]))
