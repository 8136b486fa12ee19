import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from office.base.errors import OfficeError
from office.base.text import csv_cell, did_you_mean, first_line, last_lines, one_line, safe_text
from office.base.urls import server_url

any_text = st.text(st.characters() | st.sampled_from("\x1b\x07\x9b\r\n\t\u202e\udc80=+-@ "))


@given(any_text)
def test_safe_text_holds_no_control_and_can_be_printed(text):
    shown = safe_text(text)
    assert {sign for sign in shown if unicodedata.category(sign) in ("Cc", "Cs")} <= {"\n", "\t"}
    assert safe_text(shown) == shown


def test_controls_become_visible_and_ordinary_text_stays():
    assert safe_text("\x1b]0;title\x07 [red]日本語[/] a\r\nb") == "␛]0;title␇ [red]日本語[/] a\nb"
    assert one_line("a\nb\tc") == "a b c"


@given(any_text)
def test_no_csv_cell_starts_a_formula(text):
    assert not csv_cell(text).lstrip().startswith(("=", "+", "-", "@"))


def test_the_nearest_name_is_offered():
    assert did_you_mean("BULIDER", ["Builder", "Tester"], "none") == "Did you mean Builder?"
    assert did_you_mean("zzz", ["Builder"], "none") == "none"


@pytest.mark.parametrize(
    "typed",
    ["http://127.0.0.1:3100", " HTTP://127.0.0.1:3100/ ", "127.0.0.1:3100/api", "127.0.0.1:3100/api/"],
)
def test_a_server_has_one_spelling(typed):
    assert server_url(typed) == "http://127.0.0.1:3100"


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "ftp://x",
        "http://",
        "http://x:port",
        "http://a b",
        "127.0.0.300:1",
        "http://a..b",
        "http://me:pw@x",
        "[::",
    ],
)
def test_what_is_no_address_is_refused_without_repeating_it(typed):
    with pytest.raises(OfficeError) as refusal:
        server_url(typed)
    assert refusal.value.code == "usage"
    assert "pw" not in refusal.value.message


def test_lines_that_are_left_out_are_marked():
    assert [first_line(text) for text in ("", " one\n", "one\ntwo")] == ["", "one", "one …"]
    assert [last_lines(list(lines), 2) for lines in ("", "ab", "abc")] == ["", "a\nb", "…\nb\nc"]
