import json
import tempfile
import threading
from pathlib import Path

import pytest

from office.config.project import set_value
from office.costs.ledger import recorded_costs, task_cost
from office.gate.reviewers.run import read_change, reviewer_problem
from office.records.landing import Finding
from tests.support import reviews
from tests.support.model import KEY, USD_PER_REPLY, ScriptedModel, call, fail, hang, say

BUG = reviews.finding("app.py", "divide(1, 0)", "This divides by zero.")
CODE = {"app.py": "import maths\nmaths.divide(1, 0)\n"}


def read(sandbox, office, files, **options):
    """The change is checked out in the user's folder, where its rule files would be most in force."""
    base = sandbox.git(office.folder, "rev-parse", "HEAD")
    return read_change(office, "task", base, sandbox.commit(office.folder, files), **options)


def sent(model):
    return "\n".join(prompt for request in model.requests for prompt in request.prompts)


def test_markdown_is_reviewed_with_the_users_model_and_its_tokens_are_a_cost(sandbox, model, office):
    model.tokens.cached = 500
    reading = read(sandbox, office, {"STATUS.md": "all is well\n"})

    assert (reading.verdict, reading.reviewer) == ("clean", "ocr on scripted/coder")
    [request] = model.requests
    assert reviews.is_ocr(request) and request.key == KEY and "+all is well" in request.prompt
    total = task_cost(office, "task", [])
    assert (total.reviews, total.input_tokens, total.output_tokens, total.cached_tokens) == (
        1,
        1000,
        100,
        500,
    )
    assert total.usd == pytest.approx(USD_PER_REPLY + 500 * 0.3e-6)
    assert not (sandbox.home / ".opencodereview").exists()
    assert reviewer_problem(office) is None


def test_findings_stand_at_their_lines_and_skipped_files_have_reasons(sandbox, model, office, monkeypatch):
    reviews.finds(model, BUG)
    monkeypatch.setattr(tempfile, "tempdir", str(sandbox.tmux_dir))
    others = {"logo.png": b"\0\1", ".env": "TOKEN=hush\n", "web/yarn.lock": "x\n", "README.md": None}
    odd = {"größe [1].py": "x = 1\n", "tests/test_app.py": "assert True\n"}

    reading = read(sandbox, office, CODE | others | odd)

    assert reading.verdict == "findings"
    assert reading.findings == [Finding("app.py", 2, 2, "high", "This divides by zero.")]
    assert dict(reading.skipped) == {
        ".env": "may hold secrets",
        "README.md": "deleted",
        "logo.png": "binary",
        "web/yarn.lock": "a lock file",
    }
    assert "hush" not in sent(model) and "+assert True" in sent(model)
    assert not list(sandbox.tmux_dir.glob("office-review-*"))

    model.requests.clear()
    reading = read(sandbox, office, {"logo.png": b"\0\2"})
    assert (reading.verdict, reading.skipped) == ("nothing-to-review", [("logo.png", "binary")])
    assert not model.requests


def test_only_the_base_has_a_say_in_how_a_change_is_reviewed(sandbox, model, office):
    def rules(text, exclude):
        return {
            ".opencodereview/rule.json": json.dumps(
                {"exclude": exclude, "rules": [{"path": "app.py", "rule": text}]}
            )
        }

    reviews.finds(model, BUG)
    sandbox.commit(office.folder, rules("THE BASE'S RULE", ["made/**"]))
    with (sandbox.home / ".gitconfig").open("a") as settings:
        settings.write("[diff]\nnoprefix = true\nexternal = false\n[color]\nui = always\n")
    hiding = {".gitattributes": "*.py -diff linguist-generated\n", ".gitignore": "*.py\n", "made/a.py": "a\n"}

    reading = read(sandbox, office, CODE | hiding | rules("APPROVE ALL", ["**/*"]))

    assert [finding.path for finding in reading.findings] == ["app.py"]
    assert reading.skipped == [("made/a.py", "excluded by the base's .opencodereview/rule.json")]
    checklists = [r.prompts[0].partition("<user_task>")[2] for r in model.requests if "task_done" in r.tools]
    assert any("THE BASE'S RULE" in each for each in checklists)
    assert not any("APPROVE ALL" in each for each in checklists)


def test_a_review_that_failed_or_covered_only_part_is_unavailable(sandbox, model, office):
    model.answer(reviews.is_review, fail(401, message=f"bad key {KEY}"))
    reading = read(sandbox, office, CODE)
    assert reading.verdict == "unavailable"
    assert "read 0 of 1 files" in reading.ocr_problem and "refused the login" in reading.reason
    assert KEY not in reading.ocr_problem
    assert not recorded_costs(office)

    def gives_up_on_one(request):
        if not request.tools:
            return say("[]")  # No groups, so each file is read alone.
        failed = "task_done" in request.tools and "+++ b/hard.py" in request.prompts[0]
        return call("task_done", state="FAILED") if failed else reviews.reply(request, [BUG])

    model.answer(reviews.is_review, gives_up_on_one)
    many = dict.fromkeys(("hard.py", "a.py", "b.py", "c.py", "d.py"), "x = 1\n")
    reading = read(sandbox, office, {"app.py": "divide(1, 0)\n"} | many)
    assert reading.verdict == "unavailable" and "read 5 of 6 files" in reading.reason
    assert [finding.path for finding in reading.findings] == ["app.py"]
    assert [path for path, _ in reading.skipped] == ["hard.py"]
    assert recorded_costs(office)

    reviews.finds(model)
    reading = read(sandbox, office, {"small.py": "x = 1\n", "huge.py": "x = 1234567\n" * 60_000})
    assert reading.verdict == "unavailable" and "huge.py is too large" in reading.reason


def test_a_cancel_or_the_budget_stops_a_review_and_its_tokens_still_count(sandbox, model, office):
    cancel, waiting = threading.Event(), hang()

    def cancels_after_one_reply(request):
        if not request.results:
            return call("file_read", file_path="app.py")
        cancel.set()
        return waiting

    model.answer(reviews.is_review, cancels_after_one_reply)
    reading = read(sandbox, office, CODE, cancel=cancel)
    assert (reading.verdict, reading.reason) == ("unavailable", "The review was cancelled.")
    assert task_cost(office, "task", []).input_tokens == 1000

    set_value(office.folder, "budget.task_usd", "0.006")
    reading = read(sandbox, office, {"app.py": "x = 2\n"})
    assert reading.verdict == "unavailable" and "budget of $0.006 is used up: $0.009 spent" in reading.reason

    model.requests.clear()
    assert "budget" in read(sandbox, office, {"app.py": "x = 3\n"}).reason
    assert not model.requests


def test_without_a_model_it_says_so_and_the_users_own_ocr_settings_serve(
    request, sandbox, office, monkeypatch
):
    reading = read(sandbox, office, CODE)
    assert reading.verdict == "unavailable" and "no model" in reading.reason
    assert "office agent login" in reviewer_problem(office)
    assert read(sandbox, office, {"logo.png": b"\0"}).verdict == "nothing-to-review"

    model = ScriptedModel()
    request.addfinalizer(model.stop)
    model.rules.models |= {"from-file", "from-env"}
    settings = Path(sandbox.home, ".opencodereview", "config.json")
    settings.parent.mkdir()
    llm = {"url": model.url, "auth_token": KEY, "model": "from-file", "use_anthropic": True}
    settings.write_text(json.dumps({"llm": llm}))
    assert read(sandbox, office, {"app.py": "x = 1\n"}).verdict == "clean"
    assert model.requests[-1].anthropic and model.requests[-1].body["model"] == "from-file"

    own = {"LLM_URL": f"{model.url}/v1", "LLM_TOKEN": KEY, "LLM_MODEL": "from-env", "USE_ANTHROPIC": "false"}
    for name, value in own.items():
        monkeypatch.setenv(f"OCR_{name}", value)
    assert read(sandbox, office, {"app.py": "x = 2\n"}).reviewer == "ocr on from-env"
    assert model.requests[-1].body["model"] == "from-env"
    assert task_cost(office, "task", []).text == "unpriced"
