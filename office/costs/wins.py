"""How often each agent has won a race."""

from collections import Counter
from typing import NamedTuple

from office.context import Office
from office.records.landing import Receipt
from office.records.races import Race


class Wins(NamedTuple):
    won: int = 0
    races: int = 0

    @property
    def text(self) -> str:
        return f"{self.won:,} of {self.races:,}" if self.races else ""


def wins_by_agent(office: Office) -> dict[str, Wins]:
    """By agent id, over the races that have a winner. Several attempts of one agent are one race."""
    won, entered = Counter[str | None](), Counter[str | None]()
    races = office.store.all(Race)
    receipts = office.store.all(Receipt) if races else {}
    for race in races.values():
        if winner := race.winner(receipts):
            won[winner.agent_id] += 1
            entered.update({each.agent_id for each in race.entrants})
    return {agent_id: Wins(won[agent_id], count) for agent_id, count in entered.items() if agent_id}
