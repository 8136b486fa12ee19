"""`office campaign check`: one cheap call to each service that a run needs, leaving nothing behind."""

import os
from collections.abc import Iterator
from contextlib import closing
from typing import Literal

import msgspec

from office.base.errors import OfficeError
from office.base.progress import Progress, quiet
from office.base.text import counted
from office.campaigns import cleanup
from office.campaigns.arms import require_tools, run_arm
from office.campaigns.campaign import Campaign
from office.campaigns.fixture import Fixture, prepared
from office.campaigns.forecast import Forecast, forecast
from office.campaigns.own.examiner import Examiner
from office.campaigns.own.tasks import resolved
from office.campaigns.scenario import Case, mine
from office.context import connect
from office.costs.money import price, show
from office.tools.toolbox import Toolbox

_SECONDS = 180
_PROMPT = "This only tests the connection, and there is no task to do. Use no tool, and reply with one word."
_EMPTY = Case([mine("Test the connection", "There is nothing to do.")], lambda _judge: None)


class Row(msgspec.Struct, frozen=True):
    check: str
    state: Literal["ok", "fail"]
    detail: str
    fix: str = ""
    forecast: Forecast | None = None  # On the file's row.


def preflight(campaign: Campaign, progress: Progress = quiet) -> list[Row]:
    design = campaign.design
    counts = {"arm": len(design.arms), "scenario": len(design.scenarios), "epoch": design.epochs}
    size = " × ".join(counted(count, noun) for noun, count in counts.items())
    rows = [Row("file", "ok", f"{size}: {design.runs:,} runs", forecast=forecast(campaign))]
    connect(campaign.url, progress=progress).close()
    with cleanup.tidy_whatever_happens():
        progress("preparing a project and a repository")
        with prepared(_EMPTY, campaign.url, _SECONDS * len(design.arms)) as fixture:
            rows += _try_tools(fixture)
            for name in campaign.arms:
                progress(f"asking the model of {name} for one word")
                rows.append(_try_arm(campaign, name, fixture))
        rows += _try_own_tasks(campaign, progress)
        left = cleanup.sweep(os.getpid())
    fix = "Run this again once the server answers."
    return [
        *rows,
        Row("clean-up", "fail", " ".join(left), fix) if left else Row("clean-up", "ok", "nothing is left"),
    ]


def _try_tools(fixture: Fixture) -> Iterator[Row]:
    with closing(Toolbox(fixture.me, fixture.project_id, checkout=fixture.repo.path)) as toolbox:
        for service, tool, done in (
            ("paperclip", "read_task", f"{fixture.api.url} made a project, and its agent read a task"),
            ("git", "git_status", "a repository was made and read"),
        ):
            result = toolbox.call(tool, {})
            yield (
                Row(service, "fail", result.text, "Run `office repair`.")
                if result.failed
                else Row(service, "ok", done)
            )


def _try_arm(campaign: Campaign, name: str, fixture: Fixture) -> Row:
    check, set_up = f"arm {name}", campaign.arms[name].set_up
    outcome = run_arm(
        campaign, name, fixture, _PROMPT, fixture.resources.folder / "calls.jsonl", timeout=_SECONDS
    )
    if outcome.failure:
        return Row(check, "fail", outcome.failure.message, "Check the arm's model and its login.")
    try:
        require_tools(campaign, name, outcome)
    except OfficeError as error:
        return Row(check, "fail", error.message, "See that `python -P -m office.tools --help` works.")
    money = price(outcome.usage)
    if money.usd is None and campaign.file.budget.tokens is None:
        cause = f"{set_up.model} is unpriced, so a budget in dollars cannot stop it."
        return Row(check, "fail", cause, "Add `tokens` to [budget], or a price to your settings.")
    tag = ", scripted model" if campaign.design.scripted else ""
    spent = f"{outcome.usage.tokens:,} tokens, {show(money)}{tag}"
    return Row(
        check, "ok", f"{set_up.model} answered on {set_up.harness} with the {set_up.tools} tools ({spent})"
    )


def _try_own_tasks(campaign: Campaign, progress: Progress) -> Iterator[Row]:
    for task in campaign.file.tasks:
        if task.name in campaign.scenarios:
            progress(f"trying the check before and after {task.name}")
            problem = Examiner(resolved(task, campaign.results.file.parent), campaign.sandbox).why_unfit()
            if problem:
                yield Row(f"task {task.name}", "fail", problem, "Correct the task in the file, or remove it.")
            else:
                yield Row(f"task {task.name}", "ok", "fails before the change and passes after it")
