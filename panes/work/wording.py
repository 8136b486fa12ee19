"""What Work says about a change, its review and its merge. Pure functions of what was loaded."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from textual.content import Content

from office.base.clock import duration, local_time
from office.base.errors import OfficeError
from office.base.text import counted
from office.config.check import NO_CHECK
from office.git.changes import listed
from office.gate.check import explain
from office.landing.plan import Plan, harness_warning
from office.landing.receipt import merged_words
from office.gate.review import ReviewStatus, details, summary
from office.records.landing import CheckResult, Receipt
from office.tasks.model import Task
from panes.shared.lines import TextRow, labelled
from panes.shared.look import ACCENT, BAD, GOOD, INFO, MUTED, SPECIAL, STRONG, WARN, line, lines
from panes.work.diff_rows import Remark
from panes.work.diff_view import counts

if TYPE_CHECKING:
    from panes.work.subject import Subject

KeyOf = Callable[[str], str]
BLANK = TextRow("")
_NEXT_STEPS = {
    "check-failed": "Press {send_back} to send it back, or {shell} for a shell in its worktree.",
    "conflict": "Press {send_back} to send it back, or {shell} for a shell in its worktree.",
    "dirty": "Press {commit} to commit them, or {send_back} to send the task back.",
    "unconfirmed": "Press {accept} to accept it, or to leave it out.",
    "review-blocked": "Press {send_back} to send it back, or {override} to override with a reason.",
}


def with_keys(error: OfficeError, key_of: KeyOf) -> OfficeError:
    """The same refusal, with this pane's keys as the next step in place of commands."""
    step = _NEXT_STEPS.get(error.code)
    others_first = "office sync" in error.fix or (
        error.code == "dirty" and "--commit-leftovers" not in error.fix
    )
    if not step or others_first:
        return error
    keys = {name: key_of(f"work.{name}") for name in ("send_back", "shell", "commit", "override", "accept")}
    return OfficeError(error.code, error.message, step.format(**keys))


def review_style(status: ReviewStatus) -> str:
    review = status.current
    if status.blocks:
        return BAD
    if review is None or review.verdict == "nothing-to-review":
        return WARN if status.stale else MUTED
    return GOOD if review.verdict == "clean" else WARN


def change_summary(subject: "Subject", key_of: KeyOf) -> Content:
    change, status = subject.change, subject.plan.review
    first = line(
        (change.branch, ACCENT),
        (" → ", MUTED),
        (change.base, ACCENT),
        f"  {counted(len(change.commits), 'commit')}  {counted(len(change.files), 'file')}  ",
        counts(sum(file.added for file in change.files), sum(file.removed for file in change.files)),
        "  ",
        (_short_verdict(status), review_style(status)),
    )
    return lines([first, *_alerts(subject, key_of)])


def _short_verdict(status: ReviewStatus) -> str:
    if status.review is None or status.text == "nothing to review":
        return status.text
    if status.stale:
        return "review: stale"
    short = status.text.partition(": ")[0]
    return f"review: {short}"


def _alerts(subject: "Subject", key_of: KeyOf) -> Iterator[Content]:
    change = subject.change

    def alert(sign: str, style: str, words: str, **keys: str) -> Content:
        offers = (
            line("  ", (key_of(f"work.{name}"), ACCENT), (f" {does}", MUTED)) for name, does in keys.items()
        )
        return line((f"{sign} {words}", style), *offers)

    if change.receipt:
        yield alert("✓", GOOD, merged_words(change.receipt))
    if subject.pull_request:
        yield alert("↑", INFO, subject.pull_request.text)
    if subject.task.live_run:
        yield alert("●", INFO, "a run is live or queued, so this may still change")
    if change.conflicts:
        yield alert(
            "✗", BAD, f"conflicts with {change.base}: {listed(change.conflicts, 2)}", send_back="sends back"
        )
    if subject.plan.failed_check:
        yield alert("✗", BAD, "its last check failed", send_back="sends back")
    if paths := [file.path for file in change.uncommitted]:
        words = f"uncommitted: {listed(paths, 2)}"
        yield alert("!", WARN, words, uncommitted="shows", commit="commits", send_back="sends back")
    if change.touches_harness:
        yield alert("!", WARN, f"touches the gate's own files: {listed(change.harness_paths, 2)}")
    if subject.task.unconfirmed_verify or subject.task.unconfirmed_review:
        what = "verify command" if subject.task.unconfirmed_verify else "review"
        yield alert("!", WARN, f"has a {what} from another machine", accept="shows it")
    if subject.unseen:
        yield alert("+", SPECIAL, "changed since you last looked", since="shows how")


def scope_title(subject: "Subject") -> str:
    scope = subject.scope
    if scope.kind == "commit":
        subjects = (commit.subject for commit in subject.change.commits if commit.sha == scope.commit)
        return f"Commit {scope.commit[:7]}: {next(subjects)}"
    return {"whole": "Diff", "new": "Since you last looked", "uncommitted": "Uncommitted"}[scope.kind]


def review_rows(subject: "Subject", key_of: KeyOf) -> tuple[list[TextRow], dict[int, Remark]]:
    """The lines of the review tab, and the remark that each belongs to."""
    status, again = subject.plan.review, f"Press {key_of('work.review')} to review the change as it is now."
    rows = labelled("review", status.text, review_style(status))
    places: dict[int, Remark] = {}

    def section(title: str, remarks: list[Remark]) -> None:
        rows.extend([BLANK, TextRow(title, f"bold {INFO}")] if remarks else [])
        for remark in remarks:
            start, where = len(rows), f"{remark.path}:{remark.line}" if remark.line else remark.path
            rows.append(TextRow(where, STRONG, f"{remark.label:<8} ", remark.style))
            rows.extend(labelled("", remark.text))
            places.update(dict.fromkeys(range(start, len(rows)), remark))

    if review := status.review:
        by = f" by {review.reviewer}" if review.reviewer else ""
        rows += labelled("read", f"{review.commit[:12]}{by}, {local_time(review.reviewed_at)}")
    if not subject.change.receipt:
        rows += labelled("merge", _consequence(status, key_of))
        rows += labelled("", again, MUTED) if status.wants_reading else []
    if review and status.stale:
        found = [Remark(it.path, it.start_line, it.severity, it.text, MUTED) for it in review.findings]
        section("Findings in the earlier change", found)
    section("Findings", [remark for remark in subject.remarks if remark.quote is None])
    section("Your comments, not sent yet", [remark for remark in subject.remarks if remark.quote is not None])
    if review and review.skipped:
        rows += [BLANK, TextRow("Skipped files", f"bold {INFO}")]
        rows += (row for path, why in review.skipped for row in labelled("skipped", f"{path}: {why}"))
    foreign = foreign_review_rows(subject.task, key_of)
    return rows + ([BLANK, *foreign] if foreign else []), places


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


def _consequence(status: ReviewStatus, key_of: KeyOf) -> str:
    if status.blocks:
        back, override = key_of("work.send_back"), key_of("work.override")
        return f"blocked; {back} sends it back, {override} overrides with a reason"
    return "reviews it first" if status.wants_reading else "not blocked by this review"


def plan_rows(plan: Plan) -> list[TextRow]:
    """What a person should read before saying yes."""
    change = plan.target
    size = f"{counted(len(change.commits), 'commit')}, {counted(len(change.files), 'file')}"
    afterwards = "; the merge reviews it" if plan.review.wants_reading else ""
    return [
        *labelled("branch", f"{change.branch} at {change.tip[:12]} ({size})"),
        *labelled("base", f"{change.base} at {change.base_tip[:12]}"),
        *labelled("check", "\n".join(plan.check) or NO_CHECK, "" if plan.check else WARN),
        *(labelled("verify", plan.verify) if plan.verify else []),
        *labelled("review", plan.review.text + afterwards, review_style(plan.review)),
        *(
            labelled("pushes", "the gated commit, for a pull request; the base here stays", WARN)
            if plan.pull_request
            else []
        ),
        *(labelled("sign", "the commits are signed") if plan.sign else []),
        *(labelled("warning", harness_warning(change), WARN) if change.touches_harness else []),
    ]


def merge_rows(subject: "Subject", key_of: KeyOf) -> list[TextRow]:
    plan = subject.plan
    if plan.change.receipt:
        return _receipt_rows(plan.change.receipt, key_of)
    if plan.refusal:
        refusal = with_keys(plan.refusal, key_of)
        style = MUTED if refusal.code in ("nothing-to-merge", "run-live") else BAD
        rows = [*labelled("not now", refusal.message, style), *labelled("", refusal.fix)]
    elif plan.failed_check:
        rows = labelled("failed", explain(plan.failed_check, plan.change.base), BAD)
        rows += labelled(
            "", f"Press {key_of('work.send_back')} to send it back, or {key_of('work.merge')} to try again."
        )
    else:
        rows = labelled("next", f"Press {key_of('work.merge')} to rebase, check, review and land it.", GOOD)
    if proposal := subject.pull_request:
        rows += labelled("pushed", f"{proposal.text}\n{proposal.url}", INFO)
    if undone := subject.undone:
        how = "moving the base back" if undone.how == "moved" else f"the revert {undone.commit[:12]}"
        rows += labelled("undone", f"an earlier landing was taken back by {how}", WARN)
    return rows + plan_rows(plan)


def _receipt_rows(receipt: Receipt, key_of: KeyOf) -> list[TextRow]:
    how = {"gate": "through the gate", "by-hand": "outside office", "pull-request": "by a pull request"}
    landed = f"{local_time(receipt.landed_at)}, {how[receipt.how]}{', squashed' if receipt.squashed else ''}"
    rows = [
        *labelled("receipt", merged_words(receipt), f"bold {GOOD}"),
        *labelled("landed", landed),
        *labelled("before", f"{receipt.before[:12]}; {key_of('work.undo')} takes the landing back"),
        *labelled("check", *_check_words(receipt.check)),
        *labelled("review", summary(receipt.review) if receipt.review else "none"),
        *(labelled("patch-id", receipt.patch_id) if receipt.patch_id else []),
        *(row for note in receipt.notes for row in labelled("note", note, WARN)),
    ]
    for run_id, read in receipt.skills.items():
        given = f"{counted(len(read.files), 'skill file')}, prompt {read.prompt_sha256[:12]}"
        rows += labelled("run", f"{run_id[:8]} as {read.role}: {given}")
    files = (f"{(entry.sha256 or 'deleted')[:12]:<12}  {entry.path}" for entry in receipt.manifest)
    return rows + (labelled("sha256", "\n".join(files)) if receipt.manifest else [])


def _check_words(check: CheckResult | None) -> tuple[str, str]:
    if check is None:
        return "not run by office", WARN
    if check.result == "none":
        return NO_CHECK, WARN
    if not check.script_sha256:
        return f"{NO_CHECK}; the verify command {check.result}: {check.verify}", WARN
    verify = f", with the verify command: {check.verify}" if check.verify else ""
    return f"{check.result} in {duration(check.seconds)}{verify}", GOOD if check.result == "passed" else BAD
