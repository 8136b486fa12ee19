import pytest
from hypothesis import given
from hypothesis import strategies as st

from office.base.clock import now
from office.base.errors import OfficeError
from office.costs.total import Total
from office.status.ranking import Attempt, Cross, ranked, why_first
from office.tasks.model import Task
from office.tasks.races import MOST_ATTEMPTS, entrant_names
from office.tasks.state import State


@st.composite
def attempts(draw):
    found = []
    for number in range(draw(st.integers(2, 5))):
        key, check = f"APP-{number}", draw(st.sampled_from(["passed", "failed", None]))
        names = {"id": key, "key": key, "number": number, "title": "", "description": "", "status": "done"}
        results = draw(st.lists(st.sampled_from(["passed", "failed", "not run"]), max_size=3))
        found.append(
            Attempt(
                task=Task(**names, state=State.READY, created_at=now(), updated_at=now()),
                agent="Builder",
                check=check,
                finished=True,
                unfit=None if check == "passed" else "check failed",
                crosses=tuple(Cross(author="APP-9", result=result) for result in results),
                wrote_tests=draw(st.booleans()),
                size=draw(st.none() | st.tuples(st.integers(0, 3), st.integers(0, 3))),
                cost=Total(runs=draw(st.integers(0, 1)), priced=1, priced_usd=draw(st.integers(0, 2))),
                seconds=draw(st.none() | st.integers(0, 2)),
            )
        )
    return found


@given(attempts())
def test_the_first_has_passed_and_fails_no_more_cross_checks_than_any_in_whatever_order(found):
    best, fit = ranked(found)[0], [each for each in found if each.check == "passed"]
    if fit:
        assert best in fit and best is ranked(found[::-1])[0]
        assert len(best.failed_tests_of) == min(len(each.failed_tests_of) for each in fit)
        assert "None" not in why_first(ranked(found))


@pytest.mark.parametrize(
    ("typed", "assign", "names"),
    [
        (" 3 ", "yes", ["yes"] * 3),
        ("2", "Fast one", ["Fast one"] * 2),
        ("a, Fast one,", "", ["a", "Fast one"]),
    ],
)
def test_a_race_is_a_number_or_a_list_of_agents(typed, assign, names):
    assert entrant_names(typed, assign) == names


@given(st.text("0123456789-, aé²", max_size=20), st.sampled_from(["yes", "me"]))
def test_anything_else_is_refused_at_its_field(typed, assign):
    try:
        assert 2 <= len(entrant_names(typed, assign)) <= MOST_ATTEMPTS
    except OfficeError as error:
        assert error.details["field"] == "race" and error.fix
