import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from office.base.bounded import bounded, without_long_runs
from office.records.verbatim import as_paperclip_stores, restore

pieces = st.tuples(
    st.sampled_from(["a", "0f", "-", "]", "[", "[ ", "`", "é", "\\n", '"', "\n"]), st.integers(0, 9000)
)
texts = st.lists(pieces, max_size=6).map(lambda found: "".join(piece * count for piece, count in found))


@given(texts)
def test_a_cut_is_marked_final_and_can_be_taken_back(text):
    sent = bounded(text)
    assert sent == text or ("office left out" in sent and len(sent) < len(text))
    assert bounded(sent) == sent
    assert restore(as_paperclip_stores(text), [text]) == text


@given(texts)
def test_an_event_stays_json(text):
    assert json.loads(without_long_runs(json.dumps({"type": "text", "text": text})))["type"] == "text"


@pytest.mark.parametrize(
    "text",
    ["Some words, and more. " * 11_000, "日本語" * 28_000, f"Use {'k' * 900}.", "See [this](a/b). " * 2000],
)
def test_ordinary_text_is_sent_whole(text):
    assert bounded(text) == text


def test_texts_that_differ_only_in_the_cut_are_told_apart():
    one, other = (f"{'a' * 5000}{sign}{'a' * 5000}" for sign in "xy")
    assert restore(as_paperclip_stores(one), [one, other]) == one


def test_a_long_word_that_an_earlier_version_sent_whole_is_still_restored():
    typed = "a" * 5000 + "\\n."
    assert restore("a" * 5000 + "\n.", [typed]) == typed
