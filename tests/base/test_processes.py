import os
import threading

import pytest

from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.processes import ProcessId, run_streaming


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
