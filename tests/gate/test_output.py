"""Nothing outlives a check, and nothing of what it printed is cut without a mark."""

import pytest

from office.base.errors import OfficeError
from office.gate import log
from office.gate.candidate import runs_of
from office.gate.log import log_path
from office.landing.send_back import output_words
from office.session import tmux
from office.tasks.texts import checked_command
from tests.support.landing import is_running
from tests.support.repair import look


def test_a_daemon_under_an_empty_environment_ends_with_its_check(offline, sandbox):
    pid = sandbox.root / "daemon"
    offline.check(
        f"(env -i setsid sh -c 'cd /; echo $$ > {pid}; exec sleep 300' >&- 2>&- &)\n"
        f"until test -s {pid}; do sleep 0.02; done"
    )
    assert offline.merge(offline.task({"a": "a"})).check.result == "passed"
    assert not is_running(pid)


def test_a_huge_output_keeps_its_start_and_its_end(offline):
    offline.check("echo first; yes 0123456789abcdef | head -c 60000000; echo; echo last")
    check = offline.merge(offline.task({"a": "a"})).check

    kept = log_path(offline.office, check.log_file).read_bytes()
    assert kept.startswith(b"first\n") and kept.endswith(b"\nlast\n")
    assert kept.count(b"MiB of output here]") == 1 and 50_000_000 < len(kept) < 50_200_000
    assert check.log.startswith("…") and check.log.endswith("\nlast\n")


def test_a_long_command_and_the_output_that_an_agent_is_sent_are_marked(offline):
    task = offline.task({"a": "a"}, verify=f"seq 61; false {'x' * 300}")

    assert "xx…) failed with exit status 1" in offline.refused(task, "check-failed").message
    assert output_words(runs_of(offline.office, task.id)[-1]).startswith(" Its output ends:\n```\n…\n2\n3\n")


def test_uncommitted_files_are_all_counted_where_few_are_named(offline):
    task = offline.task({"a": "a"})
    for number in range(510):
        (task.worktree / f"{number:03}").touch()
    assert offline.fresh(task).reason == "uncommitted: 000, 001, 002 and 507 more"


def test_what_is_quoted_in_an_error_is_marked_where_it_is_cut(offline):
    assert f": …{'x' * 1996}end" in offline.office.repo.failure(("log",), "x" * 3000 + "end").message
    assert tmux.failure("one\ntwo\n").message == "tmux answered: one …"


@pytest.mark.parametrize("piece", ["a" * 30, "é" * 30, "\x1b" * 30, "a"])
def test_the_followed_output_says_once_where_it_is_cut(piece, tmp_path, monkeypatch):
    monkeypatch.setattr(log, "_MOST_OUTPUT_BYTES", 500)
    log.start_anew(path := tmp_path / "log")
    for _ in range(100):
        log.append(path, log.Line("APP-1", "output", piece))
    log.append(path, log.Line("APP-1", "done", "merged"))

    *output, mark, done = (line.text for line in log.Follower(path).read())
    assert set(output) == {piece} and "is cut here" in mark and done == "merged"


@pytest.mark.parametrize("commits", [1, 2])
def test_a_squashed_commit_has_a_plain_message(offline, commits):
    task = offline.task(
        *({str(n): "x"} for n in range(commits)), title="\x1b[31mFix\x1b[0m \u202eit\x07 👩‍💻"
    )
    message = offline.git("log", "-1", "--format=%B", offline.merge(task, squash=True).commit)

    assert message.startswith("Fix it 👩‍💻")
    assert not {"\x1b", "\u202e", "\x07"} & set(message)


def test_a_no_break_space_in_a_command_is_named(offline, sandbox):
    named = "no-break space (U+00A0) after `npm`"
    for key in ("gate.setup", "check"):
        assert not sandbox.run("config", "set", key, "echo 'a\xa0b' # c\xa0d", cwd=offline.folder).stderr
        assert named in sandbox.run("config", "set", key, "npm\xa0ci", cwd=offline.folder).stderr

    rows = look(offline.folder)
    assert named in rows["harness.toml"].detail and "(U+00A0)" in rows["check.sh"].detail
    assert named in offline.refused(offline.task({"a": "a"}), "check-failed").message
    with pytest.raises(OfficeError, match="no-break space"):
        checked_command("npm\xa0test")
