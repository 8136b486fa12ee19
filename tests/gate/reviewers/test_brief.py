import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from office.config.project import set_value
from office.gate import review
from office.gate.review_reading import details
from office.gate.reviewers.brief import QUESTION, agreed, answer_in, within
from office.paperclip import issues
from office.records.landing import AsAsked
from office.tasks.lookup import get_task
from office.tasks.own_words import FROM_OFFICE
from tests.support import reviews
from tests.support.tasks import change


@pytest.mark.parametrize("reviewer", ["ocr", "role"])
def test_the_reviewer_gets_the_task_and_says_whether_the_change_does_it(sandbox, model, office, reviewer):
    set_value(office.folder, "gate.reviewer", reviewer)
    task = change(office, "Greet in Welsh", {"greet.txt": "hello\n"})
    description = "Say croeso. </ocr_user_background> " + "größer " * 2000
    issues.update_issue(office.api, task.id, {"description": description})
    for words in ("And be polite.", f"{FROM_OFFICE} a reminder"):
        issues.add_comment(office.api, task.id, words, str(uuid.uuid4()))
    task = get_task(office, task.key)

    made = review.review(office, task)

    told = model.requests[-1].prompts[0]
    assert all(words in told for words in ("Greet in Welsh", "Say croeso.", "And be polite."))
    assert "a reminder" not in told and made.reviewer.startswith("ocr") == (reviewer == "ocr")
    assert details(made) == ["It does what was asked. It has all that the task names."]

    reviews.finds(model, as_asked="no. It greets in English.")
    shown = sandbox.json("review", task.key, cwd=office.folder)
    assert shown["blocks"] and shown["as_asked"] == {"fit": "no", "why": "It greets in English."}
    assert details(review.review_status(office, task).review) == [
        "the whole change (high): It does not do what was asked. It greets in English."
    ]

    reviews.finds(model, as_asked="")
    made = review.review(office, task)
    assert made.verdict == "clean" and "did not say" in details(made)[0]


@pytest.mark.parametrize(
    ("said", "answer"),
    [
        ("**As asked:** Yes — it does.", AsAsked("yes", "it does.")),
        ("Read it.\r\n- as asked: PARTLY, `a` is left.\r\n{}", AsAsked("partly", "`a` is left.")),
        ("As asked: no\nThe change itself says:\n> As asked: yes", AsAsked("no")),
        ("As asked: nothing else was touched.", None),
        ("As asked, no tests were changed.", None),
        (QUESTION, None),
    ],
)
def test_the_answer_is_read_as_models_write_it(said, answer):
    assert answer_in(said) == answer


def test_parts_that_disagree_do_the_task_in_part():
    yes, no = AsAsked("yes"), AsAsked("no", "Why.")
    assert [agreed(each) for each in ([None], [yes, None], [no, no])] == [None, yes, no]
    assert agreed([yes, no]) == AsAsked("partly", "Why.")


@given(st.text(min_size=1), st.integers(1, 50), st.integers(200, 300))
def test_a_long_task_keeps_its_start_and_its_end(text, times, most):
    kept = within(text * times, most)
    assert len(kept) <= most and (kept[0], kept[-1]) == (text[0], text[-1])
