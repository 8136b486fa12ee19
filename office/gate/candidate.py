"""The commit that a change would land as."""

from dataclasses import dataclass, field, replace

from office.base.text import plain_line, plain_text
from office.context import Office
from office.gate.change import Change, base_tip
from office.gate.recipe import Recipe
from office.gate.refusals import conflict, nothing_to_merge
from office.git import changes, replay
from office.records.gate import BASE, GateRun, GateRuns
from office.tasks.model import Task


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """`commit` is the change on top of `onto`. For the base alone, the two are the same."""

    task_id: str
    key: str
    change: Change
    onto: str
    commit: str
    trees: tuple[str, ...]
    recipe: Recipe
    stacked: bool = False  # `onto` is a change further up in the queue.
    squashed: bool = False
    notes: list[str] = field(default_factory=list)

    def run_among(self, runs: list[GateRun]) -> GateRun | None:
        """The stored check of this commit, or of one that differs only in messages and signatures."""
        wanted = (self.change.tip, self.onto, self.trees, self.recipe.digest)
        return next(
            (run for run in reversed(runs) if (run.tip, run.onto, run.trees, run.recipe) == wanted), None
        )


def runs_of(office: Office, task_id: str) -> list[GateRun]:
    stored = office.store.get(GateRuns, task_id)
    return stored.runs if stored else []


def build(
    office: Office,
    task: Task,
    change: Change,
    onto: str,
    recipe: Recipe,
    *,
    squash: bool,
    message: str | None = None,
    sign: bool = False,
) -> Candidate:
    repo, notes = office.repo, [change.left_out_words] if change.left_out else []
    tree, conflicts = replay.combined(repo, onto, change.fork, change.tip)
    if conflicts:
        raise conflict(office, task, replace(change, conflicts=conflicts))
    if tree == repo.tree(onto):
        raise nothing_to_merge(task, change)
    commit = None if squash else replay.rebase(repo, onto, change.commits, tree, sign)
    squashed = commit is None
    if commit is None:
        notes += [] if squash else ["Its commits do not apply one by one, so they landed as a single commit."]
        words = plain_text(message) if message else squash_message(task, change)
        commit = replay.squash(repo, onto, tree, words, sign, author_of=change.commits[0].sha)
    made = Candidate(
        task_id=task.id,
        key=task.key,
        change=change,
        onto=onto,
        commit=commit,
        trees=changes.trees_between(repo, onto, commit),
        recipe=recipe,
        stacked=onto != change.base_tip,
        squashed=squashed,
        notes=notes,
    )
    # Made again, a commit gets another date. The one that was checked is the better one to land.
    run = made.run_among(runs_of(office, task.id))
    return replace(made, commit=run.commit) if run and replay.alike(repo, onto, run.commit, commit) else made


def of_base(office: Office, recipe: Recipe) -> Candidate:
    tip = base_tip(office)
    change = Change(branch=office.base, base=office.base, base_tip=tip, fork=tip, tip=tip)
    return Candidate(
        task_id=BASE, key=office.base, change=change, onto=tip, commit=tip, trees=(), recipe=recipe
    )


def wants_signature(office: Office) -> bool:
    return office.config.gate.sign or replay.signs_commits(office.repo)


def squash_message(task: Task, change: Change) -> str:
    own = [commit for commit in change.commits if len(commit.parents) == 1]
    if len(own) == 1:
        return f"{plain_text(own[0].message)}\n\nTask: {task.key}"
    subjects = "".join(f"- {plain_line(commit.subject)}\n" for commit in own)
    return f"{plain_line(task.title) or task.key}\n\n{subjects}\nTask: {task.key}"
