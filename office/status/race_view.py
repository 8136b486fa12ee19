"""One race for a command or a pane: finding it, naming an attempt, and the words for each figure."""

from office.base.clock import duration
from office.base.errors import OfficeError
from office.base.text import counted, start_of
from office.context import Office
from office.git import changes, replay
from office.git.changes import FileDiff
from office.status.actions import why_not
from office.status.comparison import Comparison, compare
from office.status.ranking import Attempt, Cross
from office.tasks.lookup import find_issue
from office.tasks.model import Snapshot


def comparison_for(office: Office, snapshot: Snapshot, key: str) -> Comparison:
    """`key` is that of a race, or of one of its attempts."""
    task = snapshot.find(key) or snapshot.by_id.get(find_issue(office, key).id)
    race = snapshot.by_id.get(task.race_id or task.id) if task else None
    if race is None or race.attempts is None:
        cause = f"{key.strip().upper()} is not a race."
        raise OfficeError("not-a-race", cause, "File one with: office task new TITLE --race 3")
    return compare(office, race, snapshot.by_id)


def find_attempt(comparison: Comparison, typed: str) -> Attempt:
    """By its key, or by its agent's name."""
    word, attempts = typed.strip().casefold(), comparison.attempts
    found = [each for each in attempts if word in (each.key.casefold(), each.task.id)]
    found = found or [each for each in attempts if word == each.agent.casefold()]
    if len(found) == 1:
        return found[0]
    fix = f"Name one of {', '.join(each.key for each in found or attempts)}."
    if found:
        raise OfficeError("ambiguous", f"{found[0].agent} has {len(found)} attempts.", fix)
    raise OfficeError(
        "no-such-task", f"{start_of(typed.strip(), 60)!r} is no attempt of {comparison.race.key}.", fix
    )


def attempt_to_pick(comparison: Comparison, typed: str | None) -> Attempt:
    """With no name, the one that is recommended."""
    race = comparison.race
    named = find_attempt(comparison, typed) if typed is not None else None
    same_again = named is not None and named.task.place > 0
    if (reason := why_not(race, "pick")) and not same_again:
        raise OfficeError("nothing-to-merge", reason, f"See: office race show {race.key}")
    if named is None and race.recommended is None:
        fix = f"Wait with `office task wait {race.key}`, or name an attempt."
        raise OfficeError("ambiguous", f"No attempt is recommended now: {race.reason}.", fix)
    return named or find_attempt(comparison, race.recommended or "")


def diff_between(office: Office, old: Attempt | None, new: Attempt, context: int = 3) -> list[FileDiff]:
    """What `new` has in place of `old`, or of the base. What only the base brought in is left out."""
    from office.gate.change import load_change

    repo, after = office.repo, load_change(office, new.task)
    if old is None:
        return changes.diff(repo, after.fork, after.tip, context)
    before = load_change(office, old.task)
    if before.fork == after.fork:
        return changes.diff(repo, before.tip, after.tip, context)
    later = after.fork if repo.is_ancestor(before.fork, after.fork) else before.fork
    trees = (replay.combined(repo, later, each.fork, each.tip).tree for each in (before, after))
    return changes.diff(repo, next(trees), next(trees), context)


def check_words(attempt: Attempt) -> str:
    return {None: "not run", "none": "no check"}.get(attempt.check, attempt.check or "")


def crosses_words(attempt: Attempt) -> str:
    """How many of the others' tests it passes, of those that were run and count."""
    results = [each.result for each in attempt.crosses if each.counts or each.result == "due"]
    passed, run = results.count("passed"), results.count("passed") + results.count("failed")
    if "due" in results:
        return f"{passed} of {run + results.count('due')}…"
    return f"{passed} of {run}" if run else "not run"


def cross_words(cross: Cross) -> str:
    how = {"passed": "passes", "failed": "fails", "due": "has yet to run", "not run": "was not run with"}
    remark = cross.reason or ("" if cross.counts or cross.result != "failed" else "no attempt passes them")
    return f"{how[cross.result]} the tests of {cross.author}" + (f" ({remark})" if remark else "")


def findings_words(attempt: Attempt) -> str:
    if attempt.findings is None:
        return "unavailable" if attempt.review else "not read"
    serious = len(attempt.review.serious) if attempt.review else 0
    return f"{serious} serious" if serious else counted(attempt.findings, "finding")


def size_words(attempt: Attempt) -> str:
    return "+{:,} -{:,}".format(*attempt.size) if attempt.size else "-"


def cost_words(attempt: Attempt) -> str:
    return attempt.cost.amount if attempt.cost.runs or attempt.cost.reviews else "-"


def time_words(attempt: Attempt) -> str:
    return "-" if attempt.seconds is None else duration(attempt.seconds)
