"""Installing missing programs side by side. One counts as installed only after its last step."""

import os
import re
import shutil
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path

from office.base import formats, paths
from office.base.environment import without_paperclip
from office.base.errors import OfficeError
from office.base.files import write_atomic
from office.base.locks import locked
from office.base.processes import end_tree, new_tree, run_streaming
from office.base.progress import Progress
from office.base.text import byte_size, last_lines, safe_text
from office.runtime import npm, programs

_CONDA_SPECS = {
    "node": f"nodejs =={npm.PINNED_NODE}",
    "tmux": "tmux >=3.3",
    "bwrap": "bubblewrap",
}
# At the peak, with the downloads still on disk.
_NEEDED_MIB = {"paperclip": 700, "pi": 150, "ocr": 100, "node": 300, "tmux": 60, "bwrap": 30}
_REPORT_SECONDS = 5
_STEP_SECONDS = 3600
_NOT_OFFERED = re.compile(r"^(E404|E403|ETARGET|ENOVERSIONS):", re.MULTILINE)


class _Installers(formats.Versioned, kw_only=True):
    marks: dict[str, str]


def install(names: Sequence[str], progress: Progress) -> None:
    root = paths.runtime_dir()
    with locked(paths.in_runtime("install.lock"), "installing programs", on_wait=progress):
        needs_node = any(name in programs.PINS for name in names)
        wanted = [*(["node"] if needs_node else []), *names]
        if missing := [name for name in dict.fromkeys(wanted) if not programs.installed(name)]:
            _require_space(root, missing)
            progress(f"installing {', '.join(map(programs.title, missing))} into {root} (once)")
            _Installation(missing, progress).run()


class _Installation:
    def __init__(self, names: list[str], progress: Progress) -> None:
        self.names, self.progress = names, progress
        # Kept when an install is interrupted, so that the next one does not fetch everything again.
        self.downloads = paths.in_runtime("downloads")
        self.trees = {name: new_tree() for name in names}
        self.cancel = threading.Event()
        self.steps = dict.fromkeys(names, "waiting for Node")

    def run(self) -> None:
        self._end_interrupted_install()
        started = time.monotonic()
        with ThreadPoolExecutor(len(self.names)) as pool:
            try:
                node = pool.submit(self._install, "node", lambda: None) if "node" in self.names else None
                after_node = node.result if node else lambda: None
                running = {
                    pool.submit(self._install, name, after_node) for name in self.names if name != "node"
                }
                running |= {node} if node else set()
                while running:
                    ended, running = wait(running, _REPORT_SECONDS, FIRST_EXCEPTION)
                    for future in ended:
                        future.result()
                    if steps := [
                        f"{programs.title(name)}: {step}" for name, step in self.steps.copy().items()
                    ]:
                        self.progress(f"{time.monotonic() - started:3.0f}s  {'; '.join(steps)}")
            finally:
                self.cancel.set()
        shutil.rmtree(self.downloads)
        self.progress(f"installed in {time.monotonic() - started:.0f}s")

    def _end_interrupted_install(self) -> None:
        """The installer of a command that was killed may still be writing into the folders."""
        marks = self.downloads / "installers.json"
        if earlier := formats.load_if_whole(marks, _Installers):
            end_tree(None, earlier.marks)
        formats.save(marks, _Installers(marks={mark: "1" for tree in self.trees.values() for mark in tree}))

    def _install(self, name: str, wait_for_node: Callable[[], None]) -> None:
        if name in programs.PINS:
            wait_for_node()
        if not programs.unpacked(name):
            self.steps[name] = "fetching"
            folder = programs.folder(name)
            if folder.exists():
                (folder / programs.INSTALLED_MARK).unlink(missing_ok=True)
                shutil.rmtree(folder)
            folder.mkdir()
            (folder / self._fetch(name)).touch()
        if name == "pi":
            write_atomic(*programs.pi_starter(), mode=0o755)
        del self.steps[name]

    def _fetch(self, name: str) -> str:
        """Returns the mark for its folder."""
        if not (pin := programs.PINS.get(name)):
            self._from_machine_or_conda(name)
            return programs.INSTALLED_MARK
        try:
            self._from_npm(name)
        except OfficeError as error:
            if not (pin.without_it and _NOT_OFFERED.search(error.message)):
                raise
            self.progress(f"the registry has no {pin.title} for {programs.platform()}, so {pin.without_it}")
            return programs.NOT_OFFERED_MARK
        return programs.INSTALLED_MARK

    def _from_npm(self, name: str) -> None:
        total, fetched = npm.write_list(name), 0

        def count(output: str) -> None:
            nonlocal fetched
            fetched += output.count("unpacked ")
            self.steps[name] = f"{fetched} of {total} packages"

        self._run(name, npm.install_command(self.downloads / "npm"), count)
        npm.restore_links(name)

    def _from_machine_or_conda(self, name: str) -> None:
        folder = programs.folder(name)
        if name == "node" and (own := npm.system_node()):
            (folder / "bin").mkdir()
            for program, path in own.items():
                (folder / "bin" / program).symlink_to(path)
            return
        module = [sys.executable, "-P", "-m", "office.runtime.conda"]
        self._run(name, [*module, _CONDA_SPECS[name], folder, self.downloads / name], lambda _: None)

    def _run(self, name: str, argv: Sequence[str | Path], on_output: Callable[[str], None]) -> None:
        last: deque[str] = deque(maxlen=200)

        def watch(output: str) -> None:
            last.append(output)
            on_output(output)

        ending = run_streaming(
            argv,
            cwd=programs.folder(name),
            env=without_paperclip() | {"PATH": f"{programs.node_path().parent}:{os.environ.get('PATH', '')}"},
            on_output=watch,
            timeout=_STEP_SECONDS,
            cancel=self.cancel,
            tree=self.trees[name],
        )
        if not ending.ok:
            said = [line for line in "".join(last).splitlines() if line and not line.startswith("unpacked ")]
            cause = last_lines(said, 8) if ending.how == "exited" else ending.how
            raise OfficeError(
                "install-failed",
                f"Could not install {programs.title(name)}:\n{safe_text(cause)}",
                "Check the network and the free disk space, then run the command again to finish.",
            )


def _require_space(root: Path, names: list[str]) -> None:
    needed, free = sum(_NEEDED_MIB[name] for name in names) * 2**20, shutil.disk_usage(root).free
    if free < needed:
        raise OfficeError(
            "disk-full",
            f"Installing needs {byte_size(needed)} in {root}, and {byte_size(free)} is free.",
            "Free some space, or set OFFICE_RUNTIME to a folder on another disk.",
        )
