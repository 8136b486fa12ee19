import json

import pytest

from office.git.line_counts import lines_changed
from office.git.repo import Repo
from office.harnesses.claude_transcript import ClaudeTranscript
from office.harnesses.pi_transcript import PiTranscript
from office.harnesses.transcript import Entry
from office.status.at_work import activity


def test_lines_of_a_log_that_are_not_the_agents_are_not_what_it_is_doing():
    call, notice = (
        Entry("tool-call", "make test\n{}", "bash"),
        Entry("notice", "[paperclip] No saved session"),
    )
    assert activity([notice]) is None
    assert activity([call, notice, Entry("tokens", "1 in")]) == "bash: make test"
    assert activity([call, Entry("tool-result", "ok")]) == "thinking"


@pytest.mark.parametrize(
    ("transcript", "event", "doing"),
    [
        (PiTranscript, {"type": "auto_retry_start", "maxAttempts": 3}, "Trying again (1 of 3)."),
        (
            lambda: ClaudeTranscript(None),
            {"type": "system", "subtype": "api_retry", "error_status": 529, "max_retries": 3},
            "529: trying again (1 of 3).",
        ),
    ],
)
def test_an_error_is_past_once_the_harness_tries_again(transcript, event, doing):
    retry = transcript().feed(json.dumps({**event, "attempt": 1}))
    assert activity([Entry("error", "Overloaded"), *retry]) == doing


def test_what_it_is_doing_is_marked_where_it_is_cut():
    assert activity([Entry("tool-call", "cd app\nmake\n{}", "bash")]) == "bash: cd app …"
    assert activity([Entry("text", "a" * 300)]) == "a" * 199 + "…"


def test_lines_are_counted_committed_or_not_and_the_index_is_left_alone(sandbox):
    folder = sandbox.repo(files={"kept": "1\n2\n", "moved": "a\nb\nc\n", ".gitignore": "built\n"})
    start = sandbox.git(folder, "rev-parse", "HEAD")
    sandbox.git(folder, "mv", "moved", "9\tto\there")
    sandbox.commit(folder, {"committed": "x\n"})
    for name, content in {"kept": b"1\n3\n4\n", "new": b"a\nb", "built": b"1\n", "binary": b"\0\n\n"}.items():
        (folder / name).write_bytes(content)
    index = (folder / ".git" / "index").stat().st_mtime_ns

    assert lines_changed(Repo(folder), start) == (5, 1)
    assert (folder / ".git" / "index").stat().st_mtime_ns == index
