"""The comparison of a race's attempts, and the diff under it. Runs off the screen's thread."""

from dataclasses import dataclass
from typing import NamedTuple

from office.base.errors import OfficeError
from office.context import Office
from office.git.changes import FileDiff
from office.status.comparison import Comparison, compare
from office.status.race_view import diff_between
from office.status.ranking import Attempt
from office.tasks.model import Snapshot, Task
from panes.work.colouring import lexer_for
from panes.work.diff_rows import Diff, flatten
from panes.work.race.render import lead_rows


class Wish(NamedTuple):
    """Each attempt is named by its key."""

    attempt: str | None  # None: the best.
    against: str | None  # None: the base.
    side_by_side: bool


@dataclass(frozen=True, kw_only=True)
class RaceData:
    comparison: Comparison
    attempt: Attempt | None
    against: Attempt | None
    files: list[FileDiff]
    diff: Diff
    problem: OfficeError | None
    sources: tuple[object, object]  # What `files` and `diff` were made from.


def load(office: Office, race: Task, snapshot: Snapshot, wish: Wish, before: RaceData | None) -> RaceData:
    """It has the very `diff` of `before` while that has not changed."""
    comparison = compare(office, race, snapshot.by_id)
    by_key = {each.key: each for each in comparison.attempts}
    attempt = by_key.get(wish.attempt or "") or next(iter(comparison.attempts), None)
    against = None if attempt and attempt.key == wish.against else by_key.get(wish.against or "")
    of_files, problem = (
        [each and (each.key, each.task.tip, each.task.merged) for each in (against, attempt)],
        None,
    )
    if before and not before.problem and before.sources[0] == of_files:
        files = before.files
    else:
        try:
            files = diff_between(office, against, attempt) if attempt else []
        except OfficeError as error:
            files, problem = [], error.bare()
        for each in files:
            lexer_for(each.file.path)
    lead = lead_rows(office, attempt, against, bool(files), problem) if attempt else []
    of_diff = (lead, wish.side_by_side)
    if before and files is before.files and before.sources[1] == of_diff:
        diff = before.diff
    else:
        diff = flatten(files, lead=lead, side_by_side=wish.side_by_side)
    return RaceData(
        comparison=comparison,
        attempt=attempt,
        against=against,
        files=files,
        diff=diff,
        problem=problem,
        sources=(of_files, of_diff),
    )
