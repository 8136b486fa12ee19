"""What a record that cannot be read stops. It must stop what needs it, and nothing else."""

from pathlib import Path
from typing import Literal, NamedTuple

from office.base.errors import OfficeError

# nothing: it reads as absent, which is never the looser answer, and most are made again.
# budgets: it reads as absent, and no budget can be kept.
# task: its task is `unknown` and does not land. key: only what asks for this very record fails.
# kind: so does whatever lists the kind. That is the rule for a kind which is not named below.
Stops = Literal["nothing", "budgets", "task", "key", "kind"]


class Rule(NamedTuple):
    stops: Stops
    without_it: str = ""  # What follows once the person gives the record up.


_SPARE = (
    *("alerts", "auto-land", "comments", "copied-files", "exact-text", "failed-checks"),
    *("fetched", "from-elsewhere", "gate-runs", "inspections", "looked", "needs", "outcomes"),
    *("outside-runs", "overlaps", "pushed", "reconciled", "seen", "timeline"),
    *("lineage", "run-watches", "shared-changes", "base-trials", "previews", "viewed"),
    "cross-checks",
)
_RULES = {
    **dict.fromkeys(_SPARE, Rule("nothing")),
    "runs": Rule("budgets", "the run's tokens are taken from Paperclip"),
    "review-usage": Rule("budgets", "that review's tokens are not counted"),
    "accepted": Rule("task", "the task has to be closed again"),
    "bypasses": Rule("task", "the commits that its run put on the base count as merged"),
    "hold": Rule("task", "the task has to be assigned again"),
    "journal": Rule("task", "an interrupted landing is not finished, so check `git status`"),
    "parents": Rule("task", "the task no longer counts towards its parent's budget"),
    "plans": Rule("task", "the task has no plan, and the steps that were filed go on by themselves"),
    "pull-requests": Rule("task", "the task's pull request is not followed"),
    "races": Rule("task", "the race's attempts are tasks of their own"),
    "receipts": Rule("task", "the task's landing is not on record"),
    "reviews": Rule("task", "the change is reviewed again"),
    "send-backs": Rule("task", "the task's automatic send-backs are counted anew"),
    "setbacks": Rule("task", "a task that lands by itself may enter the queue again"),
    "undone": Rule("task", "the change that was undone may land again"),
    "verify": Rule("task", "the task has no verify command"),
    "task-budgets": Rule("key", "the task has the project's budget"),
    "branch-prefix": Rule("key", "task branches are looked for under `office/`"),
    "sandbox": Rule("key", "agents and checks are no longer confined"),
    "github-issues": Rule("key", "the task's issue is the one that its description names"),
    "imports": Rule("kind", "an import may file that task again"),
    "requests": Rule("key", "the queue is empty, and what it held has to be approved again"),
}


def rule_for(kind: str) -> Rule:
    return _RULES.get(kind, Rule("kind", "what it held is forgotten"))


class Damage(NamedTuple):
    kind: str
    key: str
    path: Path
    message: str

    @property
    def rule(self) -> Rule:
        return rule_for(self.kind)

    def error(self) -> OfficeError:
        if self.rule.stops == "nothing":
            return OfficeError("bad-record", self.message, "`office repair --fix` sets it aside.")
        return OfficeError("bad-record", self.message, f"Mend it, or delete it: then {self.rule.without_it}.")
