"""What Work says about a change and its review. Pure functions of what was loaded."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from textual.content import Content

from office.base.clock import local_time
from office.base.errors import OfficeError
from office.base.text import counted, one_line, start_of
from office.gate.change import Change
from office.gate.review_reading import WHOLE_CHANGE, ReviewStatus, details, notes, summary
from office.git.changes import listed
from office.landing.receipt import merged_words
from office.records.gate import grouped
from office.status.actions import why_not
from office.tasks.model import Task
from office.tasks.state import State
from panes.shared.lines import TextRow, labelled
from panes.shared.states import LOOKS, state_line
from panes.shared.theme import ACCENT, BAD, GOOD, INFO, MUTED, SPECIAL, STRONG, WARN, line, line_counts, lines
from panes.work.diff_rows import Remark

if TYPE_CHECKING:
    from panes.work.data import Data

KeyOf = Callable[[str], str]
BLANK = TextRow("")
# By a refusal's code: the keys that lead on, and to what.
_NEXT_STEPS = {
    "check-failed": {"send_back": "to send it back", "check": "to check again", "shell": "for a shell"},
    "conflict": {"send_back": "to send it back", "resolve": "to resolve it in your editor"},
    "dirty": {"commit": "to commit them", "send_back": "to send the task back"},
    "unconfirmed": {"accept": "to accept it, or to leave it out"},
    "review-blocked": {"send_back": "to send it back", "override": "to override with a reason"},
}


def next_step(code: str, task: Task, key_of: KeyOf) -> str:
    steps = (
        pair for pair in _NEXT_STEPS[code].items() if pair[0] != "send_back" or not why_not(task, "send-back")
    )
    return f"Press {', or '.join(key_of(f'work.{name}') + ' ' + does for name, does in steps)}."


def with_keys(error: OfficeError, task: Task, key_of: KeyOf) -> OfficeError:
    """The same refusal, with this pane's keys as the next step in place of commands."""
    others_first = "office sync" in error.fix or (
        error.code == "dirty" and "--commit-leftovers" not in error.fix
    )
    if error.code not in _NEXT_STEPS or others_first:
        return error
    return OfficeError(error.code, error.message, next_step(error.code, task, key_of))


def to_be_sent(data: "Data", also: Sequence[str] = ()) -> Content:
    """In short, what a send-back tells the agent."""
    change, remarks = data.change, data.facts.remarks
    feedback = [it for it in data.facts.feedback if it.kind == "check" or not it.held or it.id in also]
    named = {
        "the conflict": change.conflicts,
        "the uncommitted files": change.uncommitted,
        "the failed check": data.plan.failed_check,
        counted(len(remarks.findings), "finding"): remarks.findings,
        counted(len(remarks.unsent), "comment"): remarks.unsent,
        "the feedback on its pull request": feedback,
    }
    parts = [words for words, present in named.items() if present]
    told = f"It is told of {', '.join(parts) or 'the state of its worktree'}. This costs a run."
    if feedback:
        told += " What it mends is checked and pushed."
    own = (line((f"{it.path}:{it.line} ", MUTED), start_of(it.text, 200)) for it in remarks.unsent)
    theirs = (
        line((f"{it.heading} ", WARN if it.held else MUTED), start_of(one_line(it.text), 200))
        for it in feedback
    )
    left_out = (line((f"Not sent: {it.heading}", MUTED)) for it in data.facts.feedback if it not in feedback)
    return lines([told, *own, *theirs, *left_out])


def review_style(status: ReviewStatus) -> str:
    review = status.current
    if status.blocks:
        return BAD
    if review is None or review.verdict == "nothing-to-review":
        return WARN if status.stale else MUTED
    return GOOD if review.verdict == "clean" else WARN


def tabs_note(task: Task | None, queue: Sequence[Task]) -> Content:
    waiting = line((f"{len(queue)} in the queue", INFO), "  ") if queue else ""
    return line(waiting, state_line(task.state) if task else "", " ")


def size_of(change: Change) -> Content:
    return line_counts(sum(file.added for file in change.files), sum(file.removed for file in change.files))


def change_summary(data: "Data", key_of: KeyOf) -> Content:
    change, status = data.change, data.plan.review
    first = line(
        (change.branch, ACCENT),
        (" → ", MUTED),
        (change.base, ACCENT),
        f"  {counted(len(change.commits), 'commit')}  {counted(len(change.files), 'file')}  ",
        size_of(change),
        "  ",
        (_short_verdict(status), review_style(status)),
    )
    return lines([first, *_alerts(data, key_of)])


def _short_verdict(status: ReviewStatus) -> str:
    if status.review is None or status.text == "nothing to review":
        return status.text
    if status.stale:
        return "review: stale"
    short = status.text.partition(": ")[0]
    return f"review: {short}"


def _alerts(data: "Data", key_of: KeyOf) -> Iterator[Content]:
    change, task = data.change, data.task

    def alert(sign: str, style: str, words: str, **keys: str) -> Content:
        offers = (
            line("  ", (key_of(f"work.{name}"), ACCENT), (f" {does}", MUTED)) for name, does in keys.items()
        )
        return line((f"{sign} {words}", style), *offers)

    if change.receipt:
        yield alert("✓", GOOD, merged_words(change.receipt))
    elif task.reason:
        offer = {"undo": "puts the base back, or keeps it"} if task.state is State.BYPASSED else {}
        yield alert(*LOOKS[task.state], task.reason, **offer)
    if data.facts.pull_request and task.state not in (State.PULL_REQUEST, State.PULL_REQUEST_DUE):
        yield alert("↑", INFO, data.facts.pull_request.text)
    if task.live_run:
        yield alert("●", INFO, "a run is live or queued, so this may still change")
    if change.conflicts and task.state is not State.CONFLICTS:
        yield alert("✗", BAD, f"conflicts with {change.base}: {listed(change.conflicts, 2)}")
    if change.uncommitted and data.scope.kind != "uncommitted":
        said = task.state in (State.UNCOMMITTED, State.NOTHING_COMMITTED)
        which = "" if said else f": {listed([file.path for file in change.uncommitted], 2)}"
        yield alert(
            "!", WARN, f"{counted(len(change.uncommitted), 'file')} in no commit{which}", uncommitted="shows"
        )
    if data.facts.resolving:
        yield alert("!", WARN, "you have begun to resolve it", resolve="carries on")
    if task.racing:
        yield alert("⚑", INFO, f"an attempt in the race {task.parent}, which Esc shows")
    if task.overlaps:
        yield alert(
            "≠", WARN, f"conflicts with {listed(task.overlaps, 4)}: the later to land must be resolved"
        )
    for why, paths in grouped(data.plan.sensitive).items():
        yield alert("!", WARN, f"{why}: {listed(paths, 2)}")
    if task.land == "auto" and not change.receipt and not task.needs_you:
        yield alert("»", INFO, "it is set to land by itself", land="stops that")
    if preview := data.previews.get(task.id):
        yield alert("▶", INFO if preview[2] else WARN, f"it {preview[1]}")
    if others := [key for name, (key, _, running) in data.previews.items() if running and name != task.id]:
        yield alert("▶", MUTED, f"also running: {listed(others, 4)}", stop_trying="lists")
    if data.task.unconfirmed_verify or data.task.unconfirmed_review:
        what = "verify command" if data.task.unconfirmed_verify else "review"
        yield alert("!", WARN, f"has a {what} from another machine", accept="shows it")
    if data.facts.unseen:
        yield alert("+", SPECIAL, "changed since you last looked", since="shows how")


def scope_title(data: "Data") -> str:
    scope = data.scope
    if scope.kind == "commit":
        subjects = (commit.subject for commit in data.change.commits if commit.sha == scope.commit)
        return f"Commit {scope.commit[:7]}: {next(subjects)}"
    if scope.kind == "whole":
        viewed = len(data.facts.viewed)
        return f"Diff, {viewed:,} of {len(data.change.files):,} viewed" if viewed else "Diff"
    titles = {"new": "Since you last looked", "uncommitted": "Uncommitted"}
    return f"{titles.get(scope.kind, f'Conflicts with {data.change.base}')} (Esc: the whole change)"


def review_rows(data: "Data", key_of: KeyOf) -> tuple[list[TextRow], dict[int, Remark]]:
    """The lines of the review tab, and the remark that each belongs to."""
    status, again = data.plan.review, f"Press {key_of('work.review')} to review the change as it is now."
    rows = labelled("review", status.text, review_style(status))
    places: dict[int, Remark] = {}

    def section(title: str, remarks: list[Remark]) -> None:
        rows.extend([BLANK, TextRow(title, f"bold {INFO}")] if remarks else [])
        for remark in remarks:
            start, where = len(rows), f"{remark.path}:{remark.line}" if remark.line else remark.path
            where = where or WHOLE_CHANGE
            rows.append(TextRow(where, STRONG, f"{remark.label.partition(',')[0]:<8} ", remark.style))
            rows.extend(labelled("", remark.text))
            places.update(dict.fromkeys(range(start, len(rows)), remark))

    if review := status.review:
        by = f" by {review.reviewer}" if review.reviewer else ""
        rows += labelled("read", f"{review.commit[:12]}{by}, {local_time(review.reviewed_at)}")
        rows += (row for label, text in notes(review) for row in labelled(label, text))
    if not data.change.receipt:
        rows += labelled("merge", _consequence(status, data.task, key_of))
        rows += labelled("", again, MUTED) if status.wants_reading else []
    rows += feedback_rows(data)
    if review and status.stale:
        found = [Remark(it.path, it.start_line, it.severity, it.text, MUTED) for it in review.findings]
        section("Findings in the earlier change", found)
    section("Findings", data.facts.remarks.findings)
    section("Your comments, not sent yet", data.facts.remarks.unsent)
    section("Your comments, sent back", data.facts.remarks.sent)
    if review and review.skipped:
        rows += [BLANK, TextRow("Skipped files", f"bold {INFO}")]
        rows += (row for path, why in review.skipped for row in labelled("skipped", f"{path}: {why}"))
    foreign = foreign_review_rows(data.task, key_of)
    return rows + ([BLANK, *foreign] if foreign else []), places


def feedback_rows(data: "Data") -> list[TextRow]:
    rows = [BLANK, TextRow("On its pull request", f"bold {INFO}")] if data.facts.feedback else []
    for each in data.facts.feedback:
        heading = (
            each.name + (f" on {each.place}" if each.place else "") + (f" ({each.held})" if each.held else "")
        )
        style = BAD if each.kind == "check" else STRONG
        rows += labelled(each.kind, heading, WARN if each.held else style)
        rows += labelled("", each.gist) if each.gist else []
        rows += labelled("", each.url, MUTED) if each.url else []
    return rows


def foreign_review_rows(task: Task, key_of: KeyOf) -> list[TextRow]:
    if not (review := task.unconfirmed_review):
        return []
    return [
        TextRow(
            f"From another machine; it counts only once {key_of('work.accept')} accepts it", f"bold {WARN}"
        ),
        *labelled("review", summary(review)),
        *(row for detail in details(review) for row in labelled("", detail)),
    ]


def _consequence(status: ReviewStatus, task: Task, key_of: KeyOf) -> str:
    if status.blocks:
        return f"blocked. {next_step('review-blocked', task, key_of)}"
    return "reviews it first" if status.wants_reading else "not blocked by this review"
