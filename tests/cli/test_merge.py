import signal
import subprocess

import pytest

from office.cli.main import run
from office.gate.check import leftover_checkouts
from tests.support.landing import is_running
from tests.support.sandbox import OFFICE
from tests.support.waiting import wait_for


def test_from_the_plan_to_the_receipt_and_back(desk, sandbox):
    task, before = desk.task({"a.py": "a = 1\n"}, reviewed=False), desk.base
    (task.worktree / "b.py").write_text("b = 1\n")
    desk.check("printf '\\033[1;32mchecking\\033[m\\033[2J\\n'")

    assert desk.cli("merge", task.key, "--plan")["refusal"]["error"] == "dirty"
    assert desk.cli("merge", task.key, status=1)["files"] == ["b.py"]
    reviewed = desk.cli("review", task.key.lower())
    assert (reviewed["verdict"], reviewed["findings"]) == ("unavailable", [])
    assert desk.cli("review", task.key, "--comment", "a.py:1", "Why?")["comments"][0]["quote"] == "a = 1"
    done = sandbox.run("merge", task.key, "--commit-leftovers", "-m", "-", stdin="Both\n", cwd=task.worktree)

    assert done.stdout.startswith(f"{task.key} merged into main at {desk.base[:12]}\n  check: passed\n")
    assert "review: unavailable" in done.stdout
    assert "checking␛[2J\n" in done.stderr
    assert desk.git("log", "--format=%s", f"{before}..") == "Both"
    assert [each["path"] for each in desk.cli("merge", task.key, "--receipt")["manifest"]] == ["a.py", "b.py"]
    undone = desk.cli("undo", task.key)
    assert (undone["how"], undone["commit"], desk.base) == ("moved", before, before)
    assert "A task, part 1" in desk.cli("merge", task.key, "--clean-up", status=1)["message"]
    assert len(desk.cli("merge", task.key, "--clean-up", "--yes")["deleted"]["commits"]) == 2


def test_leftovers_can_be_committed_without_a_merge(desk, sandbox):
    task, before = desk.task({"a": "a"}), desk.base
    (task.worktree / "b").write_text("b")

    made = desk.cli("merge", task.key, "--commit-only", "-m", "Add b")

    assert sandbox.git(task.worktree, "log", "-1", "--format=%H %s") == f"{made['commit']} Add b"
    assert (sandbox.git(task.worktree, "status", "--porcelain"), desk.base) == ("", before)
    assert desk.cli("merge", task.key, "--commit-only", status=1)["error"] == "nothing-to-commit"


def test_several_tasks_give_an_array_and_one_failure_is_status_1(desk):
    empty, good, before = desk.task(), desk.task({"a": "a"}), desk.base

    failed, landed = desk.cli("merge", empty.key, good.key, status=1)

    assert (failed["key"], failed["error"]) == (empty.key, "nothing-to-merge")
    wanted = {"key": good.key, "base": "main", "before": before, "commit": desk.base}
    assert landed.items() >= (wanted | {"check": "none", "review": "clean"}).items()


def test_a_polite_kill_cancels_the_check(desk, sandbox):
    task, before = desk.task({"a": "a"}), desk.base
    desk.check(f"echo $$ >{sandbox.root}/pid; echo started; exec sleep 600")
    desk.set("gate.ahead", "off")  # Otherwise the keeper goes on to check it unasked.

    with subprocess.Popen(
        [*OFFICE, "merge", task.key], cwd=desk.folder, stderr=subprocess.PIPE, text=True
    ) as child:
        assert "started\n" in iter(child.stderr.readline, "")
        child.send_signal(signal.SIGTERM)
        assert "was cancelled" in child.stderr.read()

    wait_for(lambda: not leftover_checkouts(desk.office), "the keeper to stop the check")
    wait_for(lambda: "office-gate" not in desk.git("worktree", "list"), "git to forget its checkout")
    assert (child.returncode, desk.base, is_running(sandbox.root / "pid")) == (1, before, False)
    desk.assert_tidy()


@pytest.mark.parametrize(
    "words",
    [
        ["merge"],
        ["merge", "A-1", "A-2", "-m", "one message"],
        ["merge", "A-1", "-m", " "],
        ["merge", "A-1", "--override-review", ""],
        ["merge", "A-1", "--plan", "--squash"],
        ["merge", "A-1", "--plan", "--receipt"],
        ["review", "A-1", "--comment", "no-line", "text"],
    ],
    ids=" ".join,
)
def test_wrong_usage_is_status_2(sandbox, words):
    assert run(["-C", str(sandbox.root), *words]) == 2
