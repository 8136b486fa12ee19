import os
import signal
import subprocess
import sys
import threading

import psutil
import pytest

from office.base import processes
from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.processes import ProcessId, run_streaming
from tests.support.waiting import DEADLINE, wait_for


def run(script, tmp_path, on_output, **options):
    return run_streaming(["sh", "-c", script], cwd=tmp_path, env=os.environ, on_output=on_output, **options)


def test_a_recycled_pid_is_not_ours():
    ours = ProcessId.of(os.getpid())
    assert ours.alive()
    assert not ProcessId(ours.pid, ours.started - 1).alive()


def test_output_and_status_are_passed_on(tmp_path):
    seen = []
    ending = run("echo out; echo 'é' >&2; exit 3", tmp_path, seen.append)
    assert ("".join(seen), ending) == ("out\né\n", ("exited", 3))


def test_a_cancel_ends_a_child_that_left_the_process_group(tmp_path):
    cancel, daemons = threading.Event(), []

    def note_daemon(text):
        if not daemons:  # Later, the shell may say "Terminated".
            daemons.append(ProcessId.of(int(text)))
        cancel.set()

    ending = run(
        "(setsid sh -c 'echo $$; exec sleep 300' &); sleep 300", tmp_path, note_daemon, cancel=cancel
    )
    assert ending.how == "cancelled"
    assert not daemons[0].alive()


def test_a_time_limit_is_not_a_pass(tmp_path):
    ending = run("trap 'exit 0' TERM; sleep 300 & wait", tmp_path, print, timeout=0.2)
    assert ending.how == "timed-out"
    assert not ending.ok


def test_a_held_lock_refuses_and_a_freed_one_does_not(tmp_path):
    path, codes = tmp_path / "a.lock", []

    def try_it():
        try:
            with locked(path, "testing", timeout=0):
                codes.append("got it")
        except OfficeError as error:
            codes.append(error.code)

    with locked(path, "testing"):
        other = threading.Thread(target=try_it)
        other.start()
        other.join()
    try_it()
    assert codes == ["busy", "got it"]


@pytest.mark.parametrize("script", ["exec >&- 2>&-; sleep 0.2; exit 4", "sleep 300 & exit 4"])
def test_the_command_ends_when_its_own_process_does(script, tmp_path):
    assert run(script, tmp_path, print) == ("exited", 4)


# Each writes its pid to the file `stray`, then sleeps with nothing that ties it to the command.
STRAYS = {
    "empty environment": "(env -i setsid sh -c 'echo $$ > stray; cd /; exec sleep 300' >&- 2>&- &)",
    "own title": "perl -MPOSIX -e 'exit if fork; setsid; $0 = q(x) x 9999; `echo $$ > stray`; sleep 300'",
    "deaf to signals": "(env -i setsid sh -c 'trap \"\" TERM; echo $$ > stray; while :; do sleep 1; done' &)",
}
STARTED = "; until test -s stray; do sleep 0.02; done; echo started"


def stray_in(folder):
    return ProcessId.of(int((folder / "stray").read_text()))


@pytest.mark.parametrize("script", STRAYS.values(), ids=STRAYS)
def test_a_daemon_that_shed_every_mark_ends_with_its_command(script, tmp_path):
    seen = []
    ending = run(f"{script}{STARTED}; sleep 0.2", tmp_path, lambda _: seen.append(stray_in(tmp_path)))
    assert ending.ok
    assert seen[0] and not seen[0].alive()


def test_ending_one_command_leaves_the_strays_of_another(tmp_path):
    (other := tmp_path / "other").mkdir()
    script, up, cancel = STRAYS["empty environment"] + STARTED, threading.Event(), threading.Event()
    beside = threading.Thread(
        target=run, args=(f"{script}; sleep 300", other, lambda _: up.set()), kwargs={"cancel": cancel}
    )
    beside.start()
    try:
        assert up.wait(DEADLINE)
        assert run(script, tmp_path, print).ok
        assert (theirs := stray_in(other)).alive()
    finally:
        cancel.set()
        beside.join()
    assert not theirs.alive()


@pytest.mark.parametrize("adopts", [True, False], ids=["with a subreaper", "as on macOS"])
def test_a_kill_of_whoever_runs_the_command_ends_its_loops(adopts, tmp_path):
    """Under `env -i`, a shell shows as little of its environment as on macOS."""
    loop = "env -i setsid sh -c '(while :; do sleep 1; done) & echo $! > stray'"
    code = (
        "import os, sys; from office.base import processes\n"
        f"processes._HOLDERS_ADOPT = {adopts}\n"
        "processes.run_streaming(sys.argv[1:], cwd='.', env=os.environ, on_output=sys.stdout.write)"
    )
    argv = [sys.executable, "-uc", code, "sh", "-c", f"{loop}{STARTED}; sleep 300"]
    with subprocess.Popen(argv, cwd=tmp_path, stdout=subprocess.PIPE) as runner:
        assert runner.stdout.readline() == b"started\n"
        stray = stray_in(tmp_path)
        [holder] = (ProcessId.of(child.pid) for child in psutil.Process(runner.pid).children())
        runner.kill()
    wait_for(lambda: not stray.alive() and not holder.alive(), "the loop and its holder to end")


def test_without_a_subreaper_only_the_commands_own_shells_end(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "_HOLDERS_ADOPT", False)
    (folder := tmp_path / "checkout").mkdir()
    seen, others = [], []

    def look(_text):
        seen.append(stray_in(folder))
        others.append(subprocess.Popen(["sleep", "300"], cwd=tmp_path, env={}, start_new_session=True))
        others.append(subprocess.Popen(["sleep", "300"], cwd=folder, env={}))
        (folder / "seen").touch()

    script = "(env -i sh -c 'cd /; while :; do sleep 1; done' & echo $! > stray)"
    try:
        assert run(f"{script}{STARTED}; until test -e seen; do sleep 0.02; done", folder, look).ok
        assert not seen[0].alive()
        assert [other.poll() for other in others] == [None, None]
    finally:
        for other in others:
            other.kill()
            other.wait()


def test_without_a_subreaper_an_older_session_that_lost_its_leader_is_left(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "_HOLDERS_ADOPT", False)
    waiter = "(until test -e go; do sleep 0.02; done; env -i sleep 300 & echo $! > stray; wait) &"
    # The pause puts the session's start on an earlier tick of the clock than the command's.
    subprocess.run(["sh", "-c", f"{waiter} sleep 0.05"], cwd=tmp_path, start_new_session=True, check=True)
    assert run(f"touch go{STARTED}; sleep 0.2", tmp_path, print).ok
    bystander = stray_in(tmp_path)
    assert bystander and bystander.alive()
    bystander.process().kill()


def test_the_command_gets_its_environment_and_signals_as_given(tmp_path):
    seen, env = [], {"PATH": os.environ["PATH"], "odd.name": "\udcff", "PYTHONHOME": "/nowhere"}
    run_streaming(["env"], cwd=tmp_path, env=env, on_output=seen.append, tree={"OFFICE_MARK": "1"})
    assert [line.partition("=")[0] for line in "".join(seen).splitlines()] == [*env, "OFFICE_MARK"]
    assert run("kill 0; sleep 300", tmp_path, print) == ("exited", -signal.SIGTERM)
    with pytest.raises(FileNotFoundError, match="no-such-program"):
        run_streaming(["no-such-program"], cwd=tmp_path, env=env, on_output=print)
