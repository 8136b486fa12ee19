"""What came of a request, in words and in the timeline."""

from collections.abc import Sequence

from office.context import Office
from office.landing.receipt import summary_lines, verdict_lines
from office.records import timeline
from office.records.requests import Outcome, Request


def outcome_lines(outcome: Outcome) -> list[str]:
    """What became of a change that was to land, then what else a person should know."""
    key = outcome.request.key
    if pull := outcome.pull_request:
        gated = pull.gated
        return [
            f"{key} pushed as {gated.commit[:12]}: {pull.text}",
            pull.url,
            *verdict_lines(gated),
            *gated.notes,
        ]
    if outcome.receipt:
        first, *rest = summary_lines(outcome.receipt)
        return [f"{key} {first}", *rest]
    assert outcome.refusal
    return [f"{key} not merged: {outcome.refusal.message}", outcome.refusal.fix]


def batch_words(outcomes: Sequence[Outcome]) -> str:
    refused = [f"{each.request.key} ({each.refusal.code})" for each in outcomes if each.refusal]
    how = "pushed" if any(each.pull_request for each in outcomes) else "merged"
    rest = f"; not merged: {', '.join(refused)}" if refused else ""
    return f"{len(outcomes) - len(refused)} of {len(outcomes)} {how}{rest}."


def record_refusal(office: Office, outcome: Outcome) -> None:
    request, refusal = outcome.request, outcome.refusal
    if request.kind == "land" and refusal:
        words = "taken out of the queue" if refusal.code == "cancelled" else f"not merged: {refusal.message}"
        timeline.record(office.store, request.id, "dropped", words, (request.task_id, request.key))


def record_batch(office: Office, last: Request) -> None:
    outcomes = [each for each in office.store.all(Outcome).values() if each.request.batch == last.batch]
    if last.kind == "land" and len(outcomes) > 1:
        words = batch_words(sorted(outcomes, key=lambda each: each.at))
        timeline.record(
            office.store, last.batch, "batch-ended", words, alert=None if last.awaited else "ring"
        )
