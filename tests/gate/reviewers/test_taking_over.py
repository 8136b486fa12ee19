"""Whoever has a working agent has a reviewer."""

import json
import os
from pathlib import Path

import pytest

from office.costs.ledger import task_cost
from office.gate.reviewers.run import read_change, ready_reviewer
from office.runtime import programs
from tests.support import reviews
from tests.support.model import fail, say
from tests.support.model_rules import RESPONSES

BUG = reviews.finding("app.py", "divide(1, 0)", "This divides by zero.")


@pytest.fixture
def read(sandbox, model, office):
    reviews.finds(model, BUG)
    base = office.repo.tip("main")
    tip = sandbox.commit(office.folder, {"app.py": "divide(1, 0)\n"})
    return lambda: read_change(office, "task", base, tip)


def test_ocr_speaks_the_api_of_the_agents_model(model, office, read):
    model.set_up_pi(Path.home(), api="openai-responses")
    model.rules.paths, model.tokens.cached = {RESPONSES}, 200

    reading = read()

    assert (reading.verdict, reading.reviewer, model.refused) == ("findings", "ocr on scripted/coder", [])
    total, replies = task_cost(office, "task", []), len(model.requests)
    assert (total.input_tokens, total.cached_tokens) == (1000 * replies, 200 * replies)


def test_a_provider_that_needs_a_header_is_reviewed_by_the_role(model, read):
    path = Path.home() / ".pi/agent/models.json"
    settings = json.loads(path.read_text())
    model.rules.headers = settings["providers"]["scripted"]["headers"] = {"x-team": "shop"}
    path.write_text(json.dumps(settings))

    reading = read()

    assert reading.verdict == "findings" and reading.reviewer.startswith("the reviewer role")


@pytest.mark.parametrize("answer", [fail(403, message="only for coding agents"), say("I have no tools.")])
def test_the_role_takes_over_when_ocr_gets_nothing_out_of_the_model(model, office, read, answer):
    model.answer(reviews.is_ocr, answer)

    reading = read()

    assert reading.verdict == "findings" and reading.reviewer.startswith("the reviewer role")
    assert "ocr read 0 of 1 files" in reading.ocr_problem
    paid = [each for each in model.requests if reviews.is_role(each) or not hasattr(answer, "status")]
    assert task_cost(office, "task", []).input_tokens == 1000 * len(paid)


def test_the_role_reviews_where_ocr_does_not_run_or_is_not_there(sandbox, runtime, office, read):
    own = sandbox.root / "runtime"
    own.mkdir()
    for each in runtime.glob("office-*"):
        if "ocr" not in each.name:
            (own / each.name).symlink_to(each)
    binary = own / Path(programs.command("ocr")[0]).relative_to(runtime)
    os.environ["OFFICE_RUNTIME"] = str(own)
    assert ready_reviewer(office) == "the reviewer role on scripted/coder (Pi)"

    binary.parent.mkdir(parents=True)
    binary.write_bytes(b"\x7fELF for another processor")
    binary.chmod(0o755)
    (programs.folder("ocr") / programs.INSTALLED_MARK).touch()
    reading = read()
    assert reading.verdict == "findings" and reading.ocr_problem
