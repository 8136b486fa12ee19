"""What Work says about a merge: its plan, its outcome and its receipt, in the words of `office.landing`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from office.base.text import counted
from office.gate.review_reading import summary
from office.landing.outcomes import batch_words, outcome_lines
from office.landing.plan import MergePreview, result_words
from office.landing.receipt import receipt_lines
from office.records.landing import Receipt, Review
from office.records.requests import Outcome
from office.status.actions import why_not
from office.tasks.state import State
from panes.shared.lines import TextRow, labelled
from panes.shared.states import LOOKS
from panes.shared.theme import BAD, GOOD, INFO, MUTED, WARN
from panes.work.render import KeyOf, next_step, review_style, with_keys

if TYPE_CHECKING:
    from panes.work.data import Data

_LABEL = re.compile(r"([a-z-]{1,8}): +(.*)", re.DOTALL)


def _aligned(said: Iterable[str], styles: Mapping[str, str], warnings: Sequence[str]) -> list[TextRow]:
    """Lines as a command prints them, with their labels moved into a column."""
    rows = []
    for words in said:
        if words in warnings:
            rows += labelled("warning", words, WARN)
        elif found := _LABEL.fullmatch(words):
            rows += labelled(found[1], found[2], styles.get(found[1], ""))
        else:
            rows += labelled("", words)
    return rows


def plan_rows(plan: MergePreview) -> list[TextRow]:
    """What a person should read before saying yes."""
    change, passed = plan.target, WARN if plan.run and plan.run.check.flaky else GOOD
    styles = {
        "base": WARN if plan.pull_request else "",
        "check": "" if plan.check else WARN,
        "review": review_style(plan.review),
        "result": BAD if plan.failed_check else passed,
    }
    size = f"{counted(len(change.commits), 'commit')}, {counted(len(change.files), 'file')}"
    first = ["the check"] if plan.run is None and (plan.check or plan.verify) else []
    first += ["a review, which costs tokens"] * plan.review.wants_reading
    said = plan.lines()
    if plan.run:  # The result leads.
        result = result_words(plan.run, plan.change)
        said.sort(key=lambda words: not words.endswith(result))
    return [
        *_aligned(said, styles, plan.warnings),
        *labelled("commit", f"{change.tip[:12]} ({size}){', to be signed' * plan.sign}"),
        *(labelled("to come", " and ".join(first)) if first else []),
    ]


def merge_rows(data: "Data", key_of: KeyOf) -> list[TextRow]:
    plan, task = data.plan, data.task
    if plan.change.receipt:
        return _receipt_rows(plan.change.receipt)
    rows = labelled("state", task.reason or task.state.value, LOOKS[task.state][1])
    if task.place:
        rows += labelled("next", f"Nothing to do. {key_of('work.cancel')} takes it out of the queue.")
    elif task.pull_request and task.state in (State.PULL_REQUEST, State.PULL_REQUEST_DUE):
        rows += labelled("next", _in_pull_request(data, key_of))
    elif plan.refusal:
        refusal = with_keys(plan.refusal, task, key_of)
        style = MUTED if refusal.code in ("nothing-to-merge", "run-live") else ""
        rows += labelled("next", f"{refusal.message} {refusal.fix}", style)
    elif task.state is State.CHECK_FAILED:
        rows += labelled("next", next_step("check-failed", task, key_of))
    elif not why_not(task, "merge"):
        rows += labelled("next", f"Press {key_of('work.merge')} to approve it.")
    if proposal := data.facts.pull_request:
        rows += labelled("pushed", f"{proposal.text}\n{proposal.url}", INFO)
    elif task.pull_request:
        rows += labelled("pushed", f"by a teammate\n{task.pull_request.url}", INFO)
    if undone := data.facts.undone:
        how = "moving the base back" if undone.how == "moved" else f"the revert {undone.commit[:12]}"
        rows += labelled("undone", f"an earlier landing was taken back by {how}", WARN)
    more = plan_rows(plan) if plan.change.commits else []
    return rows + [row for row in more if row.text != task.reason]


def _in_pull_request(data: "Data", key_of: KeyOf) -> str:
    task, pull = data.task, data.facts.pull_request
    if task.pull_request and task.pull_request.state == "merged":
        return "Bring it here with `office sync`."
    if data.facts.feedback:
        send = "" if why_not(task, "send-back") else f", or press {key_of('work.send_back')} to send it back"
        return f"Read the feedback in the Review tab. Answer it on GitHub{send}."
    if pull and pull.conflicts:
        return "Run `office sync` to see the conflict here."
    return "It waits to be merged on GitHub." + (f" {key_of('work.merge')} pushes it anew." if pull else "")


def _receipt_rows(receipt: Receipt) -> list[TextRow]:
    merged, *rest = receipt_lines(receipt)
    sound = receipt.check and receipt.check.result == "passed" and not receipt.check.flaky
    return [
        *labelled("receipt", merged, f"bold {GOOD}"),
        *_aligned(rest, {"check": GOOD if sound else WARN}, receipt.notes),
    ]


def outcome_said(outcome: Outcome, review: Review | None) -> tuple[str, str]:
    """A passing message, and its style."""
    key, kind = outcome.request.key, outcome.request.kind
    if kind == "land":
        return outcome_lines(outcome)[0], BAD if outcome.refusal else GOOD
    if outcome.refusal:
        return f"{key}: {outcome.refusal.message}", BAD
    if review is None:
        return f"{key} has no review.", WARN
    style = GOOD if review.verdict == "clean" else WARN
    return f"Review of {key}: {summary(review)}", BAD if review.serious else style


def batch_said(outcomes: Sequence[Outcome]) -> tuple[str, str]:
    return batch_words(outcomes), BAD if any(each.refusal for each in outcomes) else GOOD
