import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from office.harnesses.registry import HARNESSES
from office.harnesses.transcript import Entry, Transcript, model_failure, own_line
from office.records.runs import Usage

WORDS = st.sampled_from(
    [
        *("message_end", "tool_execution_start", "tool_execution_end", "compaction_end", "office", "result"),
        *("assistant", "user", "system", "init", "stream_event", "message_start", "message_delta", "text"),
    ]
)
KEYS = st.sampled_from(
    [
        "type",
        "subtype",
        "message",
        "role",
        "content",
        "text",
        "usage",
        "event",
        "delta",
        "result",
        "model",
        "kind",
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=5),
    max_leaves=12,
)


@given(st.lists(st.tuples(WORDS, st.dictionaries(KEYS, VALUES)), max_size=3), st.integers(1, 400))
def test_no_line_breaks_a_parser_even_when_it_is_cut(events, cut):
    for harness in HARNESSES.values():
        transcript = harness.transcript()
        for kind, rest in events:
            event = {**rest, "type": kind}
            transcript.worth_keeping(event)
            transcript.misleads_paperclip(event)
            entries = transcript.feed(json.dumps(event)) + transcript.feed(json.dumps(event)[:cut])
            assert all(isinstance(entry.text, str) for entry in entries)


@given(st.text())
def test_a_line_of_offices_own_comes_back_as_it_was(text):
    assert "\n" not in own_line("prompt", text)
    assert Transcript().feed(own_line("prompt", text)) == [Entry("prompt", text)]


@pytest.mark.parametrize(
    ("said", "status", "kind"),
    [
        ('401: {"message": "quota project not set"}', None, "login"),
        ("Failed to authenticate.", 403, "login"),
        ("Not logged in · Please run /login", None, "login"),
        ("You've hit your session limit · resets 5pm", None, "limit"),
        ("Credit balance is too low", 400, "credit"),
        ("402 Buy more", None, "credit"),
        ('429 {"code": "insufficient_quota"}', None, "credit"),
        ("OpenAI API error (500): The connection to our database broke", None, "provider"),
        ("Azure OpenAI API error (401): no", None, "login"),
        ('{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}', None, "provider"),
        ('OAuth refresh failed: {"error": "invalid_grant"}', 400, "login"),
        ("Could not load credentials from any providers", None, "login"),
        ("API Error: 502 upstream connection reset", None, "provider"),
        ("404 no such thing", None, "model"),
        ("Connection error.", None, "network"),
        ("Request timed out.", None, "network"),
        ("400 the prompt has 4290 tokens too many", None, "request"),
        ("429 Too many tokens per day", None, "limit"),
        ("Throttling error: Too many tokens, please wait", None, "limit"),
        ("400 prompt is too long: 210000 tokens", None, "context"),
        ("The input token count exceeds the maximum number of tokens allowed", 400, "context"),
        ("the request exceeds the available context size", 400, "context"),
    ],
)
def test_a_failed_call_gets_its_cause(said, status, kind):
    failure = model_failure(said, status)
    assert failure.kind == kind and said in failure.message and str(status or "") in failure.message


@pytest.mark.parametrize(
    ("earlier", "counted", "expected"),
    [
        (Usage(), 100, 0.5),
        (Usage(input=300, reported_usd=0.2), 400, 0.3),
        (Usage(input=300, reported_usd=0.2), 100, 0.5),  # Claude Code did not carry the earlier sum over.
        (Usage(input=300, reported_usd=0.2), 250, None),  # It carried over only a part.
        (Usage(input=300), 400, None),  # The earlier run was killed before it had a price.
    ],
)
def test_claudes_price_for_a_conversation_is_not_booked_to_one_run(earlier, counted, expected):
    transcript = HARNESSES["claude"].transcript(earlier)
    totals = {"total_cost_usd": 0.5, "modelUsage": {"any": {"inputTokens": counted}}}
    transcript.feed(
        json.dumps({"type": "result", "is_error": False, "usage": {"input_tokens": 100}, **totals})
    )
    assert (transcript.usage.input, transcript.usage.reported_usd) == (100, expected)


def test_a_sum_has_a_price_only_when_all_its_tokens_have_one():
    priced = Usage(input=1, reported_usd=0.25)
    assert Usage().plus(priced).plus(priced).reported_usd == 0.5
    assert priced.plus(Usage(output=1)).plus(priced).reported_usd is None
