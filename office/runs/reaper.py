"""A harness must not go on spending once the process that meters it is gone, even by SIGKILL."""

import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress

from office.base.processes import end_tree


def dying_with_us(tree: Mapping[str, str]) -> AbstractContextManager[None]:
    """While this lasts, our death ends every process that carries the `tree` mark."""
    return after_our_death(__name__, *tree)


@contextmanager
def after_our_death(module: str, *args: str) -> Iterator[None]:
    """While this lasts, our death starts `module` as a program."""
    # A shell waits on a pipe, at next to no cost. If the pipe closes without a word, we have died.
    with subprocess.Popen(
        ["/bin/sh", "-c", 'read -r _ || exec "$@"', "office-reaper", sys.executable, "-Pm", module, *args],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        cwd="/",
        start_new_session=True,
    ) as watcher:
        try:
            yield
        finally:
            assert watcher.stdin
            with suppress(BrokenPipeError):
                watcher.stdin.write(b"\n")


if __name__ == "__main__":
    end_tree(None, dict.fromkeys(sys.argv[1:], "1"), grace=0.5)
