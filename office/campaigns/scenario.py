"""A scenario: the state that a run starts from, and the judge of the state that it leaves."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from office.campaigns.judge import Judge
from office.campaigns.state import MINE
from office.git.throwaway import NewCommit


@dataclass(frozen=True)
class Seed:
    """A task to file. In its texts `{{name}}` stands for the key of an earlier task, or for a commit."""

    name: str
    title: str
    description: str = ""
    status: str = "todo"
    priority: str = "medium"
    blockers: Sequence[str] = ()
    comments: Sequence[str] = ()  # The person's.


class Origin(NamedTuple):
    repository: Path
    commit: str


@dataclass(frozen=True)
class Case:
    tasks: Sequence[Seed]  # The last one is the arm's own.
    judge: Callable[[Judge], None]
    commits: Sequence[NewCommit] = field(default_factory=list)
    origin: Origin | None = None  # In place of a new repository with `commits`.
    setup: str = ""  # A command that makes the checkout ready for an arm with a shell.


class Draw:
    """Strings that no model can know beforehand. Every arm gets the same ones in the same epoch."""

    def __init__(self, seed: str) -> None:
        self._random = random.Random(seed)

    def code(self, prefix: str) -> str:
        return f"{prefix}_{''.join(self._random.choices('ABCDEFGHJKLMNPQRSTUVWXYZ23456789', k=10))}"

    def word(self) -> str:
        pairs = (self._random.choice("bdfgklmnprstvz") + self._random.choice("aeiou") for _ in range(4))
        return "".join(pairs)

    def number(self, low: int, high: int) -> int:
        return self._random.randint(low, high)

    def shuffled(self, items: Sequence[Seed]) -> list[Seed]:
        return self._random.sample(items, len(items))


class Scenario(NamedTuple):
    name: str
    make: Callable[[Draw], Case]
    digest: str = ""  # Differs once the scenario does, so that results of the two are never mixed.
    landed: str = ""  # The commit, for a task of the user's.

    def case(self, epoch: int) -> Case:
        return self.make(Draw(f"{self.name}:{epoch}"))


def mine(title: str, description: str, *comments: str, blockers: Sequence[str] = ()) -> Seed:
    return Seed(MINE, title, description, blockers=blockers, comments=comments)
