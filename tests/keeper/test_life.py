"""The keeper as a process, and the commands around it, on the real server with no pane open."""

import json
import os
import resource
import signal
import subprocess
import threading
import time
from pathlib import Path

import psutil
import pytest

from office.base import formats
from office.base.errors import OfficeError
from office.cli.commands import split_command
from office.cli.keeper import moment
from office.config import settings
from office.keeper import life, loop
from office.keeper.publishing import Publisher
from office.paperclip import issues
from office.records.keeper import Identity, KeeperFiles
from office.records.landing import Receipt
from tests.support.landing import is_running
from tests.support.model import ask, finish, hang
from tests.support.repositories import TEN_LINES, edited
from tests.support.sandbox import OFFICE
from tests.support.scripted_check import ScriptedCheck
from tests.support.waiting import DEADLINE, wait_for


def pid_of(desk):
    return desk.cli("keeper", "status")["pid"]


def keeper_row(desk):
    return next(row for row in desk.cli("repair", status=None) if row["check"] == "keeper")


def test_changes_are_checked_queued_landed_and_undone_by_commands(desk, sandbox):
    checks = ScriptedCheck(desk)
    good, bad, other = (desk.task({f"{name}.x": name}) for name in ("good", "bad", "other"))
    clash = desk.task({"text": edited(TEN_LINES, l2="theirs")})
    desk.commit({"text": edited(TEN_LINES, l2="ours")})
    assert desk.cli("keeper", "status") == {"running": False, "pid": None, "problem": None}

    rested = [desk.cli("task", "wait", task.key) for task in (good, bad, clash, other)]

    assert [(each["state"], each["check"]) for each in rested[:3]] == [
        ("ready to merge", "passed"),
        ("check failed", "failed"),
        ("conflicts", None),
    ]
    listed = {each["key"]: each for each in desk.cli("task", "list")}
    assert [listed[each["key"]] for each in rested] == rested
    assert (desk.cli("check", good.key)["reused"], desk.cli("check")["result"]) == (True, "passed")
    assert [desk.cli("check", task.key, status=1)["error"] for task in (bad, clash)] == [
        "check-failed",
        "conflict",
    ]
    checked = desk.cli("check", good.key)["commit"]
    checks.hold()
    with subprocess.Popen(
        [*OFFICE, "events", "--follow", "--json"], cwd=desk.folder, stdout=subprocess.PIPE
    ) as follow:
        assert [each["queued"] for each in desk.cli("merge", good.key, other.key, "--queue")] == [True, True]
        wait_for(
            lambda: [(each["key"], each["step"]) for each in desk.cli("queue")] == [(other.key, "checking")]
        )
        assert (desk.base, desk.cli("task", "show", other.key)["state"]) == (checked, "landing")
        desk.cli("queue", "remove", other.key.lower())
        assert (desk.cli("queue"), desk.cli("queue", "remove", other.key, status=1)["error"]) == (
            [],
            "not-queued",
        )
        desk.cli("undo", good.key)
        told = []
        while "undone" not in told:
            told.append(json.loads(follow.stdout.readline())["kind"])
        follow.terminate()
    assert told[-4:] == ["landed", "dropped", "batch-ended", "undone"]
    shown = desk.cli("task", "show", good.key)
    assert (shown["state"], "taken back" in shown["thread"][-1]["text"]) == ("undone", True)
    assert desk.cli("events", "--since", "2099-01-01") == []
    assert f"{good.key} land: merged into main at {checked[:12]}" in "\n".join(desk.cli("keeper", "logs"))


def test_a_killed_keeper_leaves_no_check_running_and_the_queue_goes_on(desk, sandbox):
    pid, go = sandbox.root / "pid", sandbox.root / "go"
    desk.check(f'[ "$ASKED" = yes ] || exit 1\n[ -e {go} ] || {{ echo $$ >{pid}; exec sleep 600; }}')
    desk.set("gate.ahead", "off")
    task, first = desk.task({"a": "a"}), desk.cli("keeper", "start")["pid"]
    desk.cli("merge", task.key, "--queue", env={"ASKED": "yes"})
    wait_for(lambda: pid.exists() and pid.read_text())

    os.kill(first, signal.SIGKILL)

    wait_for(lambda: not is_running(pid), "the check to end")
    assert desk.fresh(task).reason == "1 of 1 in the queue: the keeper is not running"
    assert keeper_row(desk)["state"] == "warn"
    go.touch()
    assert desk.cli("task", "wait", task.key)["state"] == "merged"
    assert pid_of(desk) not in (None, first)
    wait_for(lambda: not desk.unfinished())
    desk.assert_tidy()


def test_racing_starts_make_one_keeper_which_can_be_stopped_or_replaced_when_it_hangs(desk, sandbox):
    starts = [subprocess.Popen([*OFFICE, "keeper", "start"], cwd=desk.folder) for _ in range(4)]
    assert [each.wait() for each in starts] == [0] * 4
    ours = [
        p.pid
        for p in psutil.process_iter(["cmdline"])
        if {"office.keeper", str(desk.folder)} <= {*(p.info["cmdline"] or ())}
    ]
    frozen = pid_of(desk)
    assert ours == [frozen]
    os.kill(frozen, signal.SIGSTOP)
    os.utime(KeeperFiles(desk.office.state_dir).pulse, (0, 0))
    assert (keeper_row(desk)["state"], desk.cli("keeper", "status")["problem"]) == (
        "fail",
        "the keeper does not answer",
    )

    assert desk.cli("keeper", "start")["pid"] not in (None, frozen)

    assert keeper_row(desk)["state"] == "ok"
    desk.cli("keeper", "stop")
    assert not life.keep_running(desk.office)
    assert (pid_of(desk), keeper_row(desk)["state"]) == (None, "warn")


def test_it_gives_way_to_a_newer_install(desk, sandbox):
    older, path = desk.cli("keeper", "start")["pid"], KeeperFiles(desk.office.state_dir).identity
    formats.save(path, Identity(pid=older, install=str(sandbox.root), installed_at=time.time() + 60))
    assert desk.cli("keeper", "start")["pid"] == older

    formats.save(path, Identity(pid=older, install=str(sandbox.root), installed_at=0))

    assert desk.cli("keeper", "start")["pid"] not in (None, older)


def test_it_ends_when_there_is_nothing_to_wait_for(desk, monkeypatch):
    monkeypatch.setattr(loop, "IDLE_SECONDS", 0)
    before = set(threading.enumerate())
    with desk.keeper():  # For its lock.
        keeper = loop.Keeper(desk.office, Publisher(KeeperFiles(desk.office.state_dir)))

        assert (keeper.run(), keeper.was_idle) == (False, True)
    wait_for(lambda: set(threading.enumerate()) <= before, "its threads to end")


def test_a_blocker_merged_with_plain_git_starts_its_dependent_and_a_list_only_reads(desk, sandbox):
    blocker, second = desk.task({"a": "a"}), desk.task({"b": "b"})
    taken, held = desk.task(blockers=(blocker.key,)), desk.task(blockers=(second.key,))
    desk.git("merge", "-q", blocker.branch)
    assert Path(desk.cli("task", "take", taken.key)["worktree"], "a").exists()
    desk.cli("keeper", "stop")
    # Each command has a parent of its own, whose parent is the process that wanted it run.
    desk.set("gate.setup", f"cut -d' ' -f4 /proc/$PPID/stat >{sandbox.root}/set-up-by")
    desk.git("merge", "-q", "--no-edit", second.branch)

    assert {each["key"]: each["merged"] for each in desk.cli("task", "list")}[second.key]

    by = wait_for(lambda: (file := sandbox.root / "set-up-by").exists() and file.read_text())
    assert (int(by), (desk.read(held).worktree / "b").exists()) == (pid_of(desk), True)


def test_a_run_starts_the_keeper_which_tells_of_questions_and_of_what_has_passed(desk, model, sandbox):
    alerts, thinking = sandbox.root / "alerts", hang()
    settings.save_value(("notify_command",), f"cat >>{alerts}")
    desk.check("test -f a.py")
    desk.set("gate.ahead", "review")
    model.script(thinking, ask("Which colour? $(touch x)", "red", "blue"))
    model.script(*finish({"a.py": "a = 1\n"}), when="The person answered")
    key = desk.cli("task", "new", "Paint it", "--assign", "no")["key"]
    assert pid_of(desk) is None
    builder = desk.cli("agent", "list")[0]["id"]
    issues.update_issue(desk.office.api, key, {"assigneeAgentId": builder})
    assert thinking.reached.wait(DEADLINE)
    assert pid_of(desk)
    thinking.release()
    wait_for(alerts.exists)

    desk.cli("task", "answer", key, "red")

    told = wait_for(lambda: len(lines := alerts.read_text().splitlines()) > 1 and [*map(json.loads, lines)])
    assert [(each["kind"], each["key"], each["text"]) for each in told] == [
        ("question", key, "Which colour? $(touch x)"),
        ("needs-you", key, "ready to merge: passed its check; review: clean"),
    ]


def test_a_budget_that_is_used_up_keeps_a_failure_from_going_back(desk, model):
    desk.check("test ! -f bad")
    desk.set("budget.task_usd", "0.009")
    model.script(*finish({"bad": "x"}))

    rested = desk.cli("task", "wait", desk.cli("task", "new", "Break it")["key"])

    assert (rested["state"], len(model.requests)) == ("check failed", 2)
    assert "not sent back: This task's budget" in rested["reason"]


def test_the_output_of_a_check_stays_on_this_machine(desk):
    desk.check("echo from-the-log")
    task = desk.task({"a": "a"})

    assert desk.merge(task).check.log == "from-the-log\n"

    assert [each.check.log for each in desk.on_task(task, Receipt)] == [""]
    desk.cli("undo", task.key)
    assert "from-the-log" not in str(issues.list_work_products(desk.office.api, task.id))


def test_a_landing_whose_records_cannot_be_written_is_merged_and_says_what_is_left(offline):
    task, blocked = offline.task({"a": "a"}), offline.office.store.root / "receipts"

    def fill_the_disk(line):
        if line.text.startswith("moving"):
            blocked.symlink_to("nowhere")

    receipt = offline.merge(task, on=fill_the_disk)

    assert (receipt.commit, "finished later" in receipt.notes[-1]) == (offline.base, True)
    assert offline.fresh(task).merged
    blocked.unlink()
    offline.reconcile()
    assert offline.receipt(task).commit == offline.base


def test_a_checkout_that_cannot_be_written_stays_locked_as_after_a_kill(offline, sandbox):
    task, limits = offline.task({"big": os.urandom(3 << 20)}), resource.getrlimit(resource.RLIMIT_FSIZE)

    def limit(line):
        if line.text.startswith("moving"):
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))

    try:
        receipt = offline.merge(task, on=limit)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    assert (receipt.commit, "Do not commit there" in receipt.notes[-1]) == (offline.base, True)
    commit = subprocess.run(
        ["git", "commit", "--allow-empty", "-m", "x"], cwd=offline.folder, capture_output=True
    )
    assert (commit.returncode, offline.fresh(task).merged) == (128, True)
    offline.reconcile()
    assert ((offline.folder / "big").stat().st_size, offline.status) == (3 << 20, [])
    offline.assert_tidy()


@pytest.mark.parametrize(
    "typed", ["2h", " 90 Minutes ago", "9:30", "yesterday", "2020-01-31", "2020-01-31t10:00z"]
)
def test_a_time_is_read_as_people_type_it(typed):
    assert moment(typed).timestamp() <= time.time()


@pytest.mark.parametrize("typed", ["", "soon", "25:00", "9" * 30 + "d", "0001-01-01"])
def test_what_is_no_time_is_named(typed):
    with pytest.raises(OfficeError, match="is not a time"):
        moment(typed)


def test_a_folder_named_like_a_new_command_can_still_be_adopted():
    assert split_command(["queue", "--new"]) == (None, ["queue", "--new"])
    assert split_command(["check", "--project=x"])[0] is None
    assert split_command(["queue", "--json"]) == ("queue", ["--json"])
