"""What a campaign may cost and how large a difference it could show, before anything is spent."""

from collections.abc import Sequence

import msgspec

from office.base.text import counted
from office.campaigns import paired
from office.campaigns.campaign import Campaign
from office.campaigns.results import RunResult
from office.campaigns.schedule import left_to_run, schedule
from office.costs.money import at_rates, dollars, price, short_count
from office.harnesses.harness import Model
from office.records.runs import Usage

# A guess at one reply, until an arm has runs of its own. Most of what it reads is cached.
_CODING = Usage(input=3000, cache_read=27_000, output=500)
_TRACKER = Usage(input=1000, cache_read=7000, output=200)
_FEW_REPLIES = 8


class ArmForecast(msgspec.Struct, frozen=True, kw_only=True):
    """Low and high, for the runs that are left."""

    runs: int
    usd: tuple[float, float] | None  # None: the model is unpriced.
    tokens: tuple[int, int]
    basis: str


class Sensitivity(msgspec.Struct, frozen=True, kw_only=True):
    scenarios: int
    fewest_wins: int
    smallest_difference: float | None  # None: too few scenarios to show any.
    likely_difference: float | None
    text: str


class Forecast(msgspec.Struct, frozen=True, kw_only=True):
    runs: int
    arms: dict[str, ArmForecast]
    usd: tuple[float, float] | None  # None: some model is unpriced.
    sensitivity: Sensitivity
    lines: list[str]


def sensitivity(scenarios: int, arms: int, epochs: int) -> Sensitivity:
    wins, likely = paired.fewest_wins(arms - 1), paired.likely_shown(scenarios, arms - 1)
    smallest = wins / (scenarios * epochs) if likely else None
    text = (
        f"To show a difference, an arm must do better in at least {wins} of the {scenarios:,} scenarios, "
        f"which is {round(100 * smallest, 1):g} points at the least. A gap of {100 * likely:.0f} points "
        f"shows four times in five, if the better arm loses no scenario."
        if smallest and likely
        else f"With {counted(scenarios, 'scenario')} it cannot show any difference, whatever the epochs: "
        f"that takes at least {wins}."
    )
    return Sensitivity(
        scenarios=scenarios,
        fewest_wins=wins,
        smallest_difference=smallest,
        likely_difference=likely,
        text=text,
    )


def forecast(campaign: Campaign, limit: int | None = None, fresh: bool = False) -> Forecast:
    """`limit` and `fresh` are those of the run."""
    design = campaign.design
    earlier, cells = [] if fresh else campaign.results.runs(), schedule(design, limit)
    left = left_to_run(cells, earlier)
    arms = {
        name: _arm(campaign, name, sum(cell.arm == name for cell in left), earlier) for name in design.arms
    }
    priced = [arm.usd for arm in arms.values() if arm.usd]
    usd = (
        (sum(low for low, _ in priced), sum(high for _, high in priced)) if len(priced) == len(arms) else None
    )
    could_show = sensitivity(
        len({cell.scenario for cell in cells}), len(arms), max(cell.epoch for cell in cells)
    )
    tag = " (scripted model)" if design.scripted else ""
    total = f"may cost {_span(usd)}" if usd else "will cost an unknown sum, since a model is unpriced"
    lines = [
        f"{counted(len(left), 'run')} {total}{tag}. {_budget(campaign, arms, earlier)}",
        *(
            f"  {name}: {_span(arm.usd) if arm.usd else 'unpriced'}, "
            f"{' to '.join(dict.fromkeys(map(short_count, arm.tokens)))} tokens, {arm.basis}"
            for name, arm in arms.items()
            if arm.runs
        ),
    ]
    lines = [*(lines if left else ["No run is left to do."]), could_show.text]
    return Forecast(runs=len(left), arms=arms, usd=usd, sensitivity=could_show, lines=lines)


def _arm(campaign: Campaign, name: str, left: int, earlier: Sequence[RunResult]) -> ArmForecast:
    own = [run for run in earlier if run.arm == name and run.counts and run.usage.tokens]
    if own:
        samples = [(run.money.usd, run.usage.tokens) for run in own]
        basis = f"by the least and the most of its {counted(len(own), 'run')} so far"
    else:
        turns, reply = campaign.file.limits.turns, _CODING if campaign.file.shell else _TRACKER
        counts, each = (min(_FEW_REPLIES, turns), turns), _usd(campaign.arms[name].model, reply)
        samples = [(None if each is None else each * count, reply.tokens * count) for count in counts]
        basis = f"at a guess of {counts[0]} to {counts[1]} replies of {reply.tokens:,} tokens a run"
    costs, tokens = (
        [usd * left for usd, _ in samples if usd is not None],
        [count * left for _, count in samples],
    )
    usd = (min(costs), max(costs)) if len(costs) == len(samples) else None
    return ArmForecast(runs=left, usd=usd, tokens=(min(tokens), max(tokens)), basis=basis)


def _usd(model: Model, reply: Usage) -> float | None:
    if model.price:
        return at_rates(reply, model.price)
    return price(msgspec.structs.replace(reply, provider=model.provider, model=model.id)).usd


def _budget(campaign: Campaign, arms: dict[str, ArmForecast], earlier: Sequence[RunResult]) -> str:
    budget, caps, tight = campaign.file.budget, [], False
    if budget.usd is not None:
        spent = sum(run.money.usd or 0 for run in earlier)
        caps.append(dollars(budget.usd))
        tight |= spent + sum(arm.usd[1] for arm in arms.values() if arm.usd) > budget.usd
    if budget.tokens is not None:
        used = sum(run.usage.tokens for run in earlier)
        caps.append(f"{budget.tokens:,} tokens")
        tight |= used + sum(arm.tokens[1] for arm in arms.values()) > budget.tokens
    return f"The budget stops it at {' or '.join(caps)}{', which may come first' if tight else ''}."


def _span(usd: tuple[float, float]) -> str:
    return " to ".join(dict.fromkeys(f"~{dollars(round(end, 2) or end)}" for end in usd))
