"""`office race`: comparing the attempts at a task, and picking one."""

import argparse
from typing import TYPE_CHECKING

from office.base.errors import usage_error
from office.base.text import one_line
from office.cli.gate import following, show
from office.cli.report import Args, Report, Subcommands, keep_keys, office_of, progress, table
from office.cli.task_actions import wake_keeper_for
from office.cli.task_views import diff_lines

if TYPE_CHECKING:
    from office.context import Office
    from office.status.comparison import Comparison


def add_race(parser: argparse.ArgumentParser) -> None:
    verbs = Subcommands(parser)
    showing = verbs.add("show", "compare its attempts, best first", _show, "office race show DEV-1")
    showing.add_argument("--output", action="store_true", help="also what each failed cross-check printed")
    diff = verbs.add("diff", "show how two attempts differ", _diff, "office race diff DEV-1 DEV-2 DEV-3")
    review = verbs.add(
        "review",
        "review each attempt that could land, which costs tokens",
        _review,
        "office race review DEV-1",
    )
    pick = verbs.add("pick", "land an attempt, and cancel the others", _pick, "office race pick DEV-1 DEV-3")
    for each in (showing, diff, review, pick):
        each.add_argument("key", metavar="KEY")
    diff.add_argument("pair", metavar="ATTEMPT", nargs=2, help="a key, or an agent's name")
    pick.add_argument(
        "attempt",
        metavar="ATTEMPT",
        nargs="?",
        help="a key, or an agent's name (default: the recommended one)",
    )
    pick.add_argument("--queue", action="store_true", help="approve and return at once; the keeper lands it")


def _compared(office: "Office", key: str) -> "Comparison":
    from office.status.feed import current
    from office.status.race_view import comparison_for

    comparison = comparison_for(office, current(office, progress), key)
    wake_keeper_for(office, comparison.race)
    return comparison


def _show(args: Args) -> Report:
    return _report(_compared(office_of(args), args.key), args.output)


def _diff(args: Args) -> Report:
    from office.status.race_view import diff_between, find_attempt

    office = office_of(args)
    comparison = _compared(office, args.key)
    old, new = (find_attempt(comparison, typed) for typed in args.pair)
    if old is new:
        raise usage_error(f"Both are {old.key}.", f"For its own change, run: office task diff {old.key}")
    diffs = diff_between(office, old, new)
    if not diffs:
        progress(f"{old.key} and {new.key}: no difference")
    value = {
        "old": old.key,
        "new": new.key,
        "files": [each.file for each in diffs],
        "hunks": {each.file.path: each.hunks for each in diffs},
    }
    return Report(value, diff_lines(diffs))


def _review(args: Args) -> Report:
    from office.keeper.asking import ask_reviews

    office = office_of(args)
    comparison = _compared(office, args.key)
    keep_keys()
    with following(office) as follow:
        outcomes = follow.outcomes(ask_reviews(office, comparison, awaited=True))
    for refusal in filter(None, (each.refusal for each in outcomes)):
        raise refusal.error()
    return _report(_compared(office, args.key))


def _pick(args: Args) -> Report:
    from office.keeper.asking import Options, approve, merge_and_wait
    from office.records.requests import Outcome
    from office.status.race_view import attempt_to_pick

    office = office_of(args)
    attempt = attempt_to_pick(_compared(office, args.key), args.attempt)
    keep_keys()
    wishes = [(attempt.key, Options(tip=attempt.task.tip))]
    if args.queue:
        [result] = approve(office, wishes, on_line=show)
    else:
        with following(office) as follow:
            [result] = merge_and_wait(office, wishes, follow)
    if isinstance(result, Outcome) and result.refusal:
        raise result.refusal.error()
    return _report(_compared(office, args.key))


def _report(comparison: "Comparison", with_output: bool = False) -> Report:
    from office.status import race_view as words
    from office.status.actions import as_json

    race, attempts = comparison.race, comparison.attempts
    value = {
        **as_json(race),
        "attempts": comparison.to_json(),
        "recommended": race.recommended,
        "why": comparison.why if race.recommended else None,
        "winner": next((each.key for each in attempts if each.task.merged), None),
    }
    columns = {
        "CHECK": words.check_words,
        "OTHERS' TESTS": words.crosses_words,
        "REVIEW": words.findings_words,
        "SIZE": words.size_words,
        "COST": words.cost_words,
        "TIME": words.time_words,
    }
    rows = [
        (each.key, each.agent, *(cell(each) for cell in columns.values()), each.task.state.value)
        for each in attempts
    ]
    lines = [f"{race.key}  {one_line(race.title)}", one_line(f"{race.state.value}: {race.reason}"), ""]
    lines += table([("ATTEMPT", "AGENT", *columns, "STATE"), *rows])
    remarks = []
    for attempt in attempts:
        for cross in attempt.crosses:
            if cross.result in ("failed", "not run"):
                remarks.append(f"{attempt.key} {words.cross_words(cross)}")
                printed = cross.check.log.splitlines() if with_output and cross.check else []
                remarks += (f"  {each}" for each in printed)
    return Report(value, [*lines, "", *remarks] if remarks else lines)
