from hypothesis import given
from hypothesis import strategies as st

from office.costs.money import dollars
from panes.shared.money import with_places


def test_amounts_in_one_line_get_the_same_decimals():
    line = "$0.00084 of $1,250.50, ~$0.012+ and $0.00"
    assert with_places(line, 2) == "<$0.01 of $1,250.50, ~$0.01+ and $0.00"
    assert with_places(line, 4) == "$0.0008 of $1,250.5000, ~$0.0120+ and $0.0000"


@given(st.floats(1e-9, 1e6), st.sampled_from([2, 4]))
def test_money_that_was_spent_never_reads_as_none(usd, places):
    assert with_places(dollars(usd), places).strip("<$0.")
