"""Plans and results as a campaign stores them, for tests of what is worked out from those."""

import itertools

from office.base import formats
from office.base.clock import now
from office.campaigns.file import Budget, Limits
from office.campaigns.results import Design, Results, RunResult, SetUp

_numbers = itertools.count()


def set_up(tools="declared", model="p/m", **more):
    fields = {"harness": "pi", "role": "", "prompt_sha256": "", "definition_bytes": 100} | more
    return SetUp(tools=tools, model=model, **fields)


def design(**changes):
    fields = {
        "name": "trial",
        "arms": {"declared": set_up(), "raw": set_up("raw")},
        "baseline": "raw",
        "scenarios": {"one": "1", "two": "1"},
        "epochs": 1,
        "shell": False,
        "scripted": False,
        "limits": Limits(),
        "budget": Budget(usd=1),
    }
    return Design(**fields | changes)


def run(arm, outcome, scenario="one", epoch=1, **more):
    fields = {"reason": "Because."} | more
    identity = {"id": f"{next(_numbers):06}", "arm": arm, "scenario": scenario, "epoch": epoch}
    return RunResult(**identity, started_at=now(), outcome=outcome, **fields)


def store(file, planned, runs, office=None):
    results = Results(file)
    formats.save(results.design_path, planned)
    for each in runs:
        results.save(each)
    results.remember(office)
    return results
