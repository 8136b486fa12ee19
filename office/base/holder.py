"""The parent of one command, by which all that the command starts can be found again.

A daemon can shed its environment, its session and its parent. On Linux it then falls to this process, a
subreaper. Elsewhere this process's session keeps what did not leave it. Each command has a holder of its
own, so the strays of one are never taken for another's.

`run_streaming` starts this file with `python -I -S` and a socket as its standard input. It is sent the
command, answers `failed ERRNO` or `exited STATUS`, and ends what is left when the socket closes.
"""

import marshal
import os
import signal
import sys
import threading

_PR_SET_CHILD_SUBREAPER = 36
_FOR_THE_COMMAND = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)


def main(adopts: bool) -> None:
    with open(0, "rb", closefd=False) as channel:
        try:
            argv, env, import_path = marshal.load(channel)
        except EOFError:
            return
    if adopts:
        _adopt_orphans()
    for number in _FOR_THE_COMMAND:
        signal.signal(number, signal.SIG_IGN)
    os.environb[b"PATH"] = env.get(b"PATH", os.fsencode(os.defpath))
    try:
        command = os.posix_spawnp(
            argv[0],
            argv,
            env,
            file_actions=[(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)],
            setpgroup=0,  # So that its `kill 0` does not reach us.
            setsigdef=(*_FOR_THE_COMMAND, signal.SIGPIPE, signal.SIGXFSZ),
        )
    except OSError as error:
        _tell(f"failed {error.errno}")
        return
    threading.Thread(target=_reap, args=(command,), daemon=True).start()
    try:
        os.read(0, 1)
    finally:  # Whoever started us was killed, or it would have ended us.
        sys.path[:] = import_path
        from office.base import processes

        processes.end_tree(processes.ProcessId.of(os.getpid()), grace=0.5)


def _adopt_orphans() -> None:
    try:
        import ctypes
    except ImportError:  # A Python built without it. The session and the marks still find most.
        return
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def _reap(command: int) -> None:
    while True:
        try:
            pid, status = os.wait()
        except ChildProcessError:
            return
        if pid == command:
            _tell(f"exited {os.waitstatus_to_exitcode(status)}")


def _tell(words: str) -> None:
    try:
        os.write(0, words.encode())
    except OSError:  # Nobody listens any more.
        return


if __name__ == "__main__":
    main(adopts=os.environ["OFFICE_HOLDER"] == "adopts")
