"""Making a fresh worktree fit to work in: submodules, ignored files, the set-up step and a port."""

import threading
from collections.abc import Sequence
from pathlib import Path

from office.base import formats
from office.base.locks import locked
from office.base.progress import Progress, quiet
from office.context import Office
from office.git import submodules
from office.git.repo import Repo
from office.workspace.copying import copy_ignored
from office.workspace.environment import stand_in_for_virtualenvs, variables, worktree_environment
from office.workspace.ports import STATE_FILE, Provisioned, state_of
from office.workspace.sandbox.spawn import fence_in, for_step
from office.workspace.set_up import hide_what_was_installed, run_setup, setup_stamp
from office.workspace.user_hooks import lend_generated_hooks, run_post_checkout


def provision(
    office: Office,
    worktree: Path,
    progress: Progress = quiet,
    *,
    on_output: Progress = quiet,
    cancel: threading.Event | None = None,
    marks: dict[str, str] | None = None,
    also_from: Sequence[Path] = (),
    setup: str | None = None,
) -> dict[str, str]:
    """Prepare a worktree and return the variables to add for what runs in it. Cheap when repeated.

    `marks` go into the environment of all that it starts. Submodules may come from `also_from` too.
    `setup` takes the place of the project's step.
    """
    checkout = Repo(worktree, marks)
    with locked(checkout.git_dir / "office-setup.lock", f"setting up {worktree}", on_wait=progress):
        fence_in(office, worktree)
        state = state_of(checkout)
        submodules.populate(checkout, [*also_from, office.folder])
        for pattern in office.config.gate.copy:
            copy_ignored(office.folder, checkout, pattern, progress)
        run_post_checkout(office, checkout, progress, cancel)
        command = (setup or office.config.gate.setup).strip()
        if command and (stamp := setup_stamp(command, checkout)) != state.setup_stamp:
            progress(f"setting up: {command}")
            env = worktree_environment(office.folder, worktree) | checkout.env
            with for_step(office, worktree, "set-up step", progress) as enclosure:
                limit = office.config.gate.timeout_seconds
                run_setup(command, worktree, enclosure, env, limit, on_output, cancel)
            hide_what_was_installed(checkout)
            formats.save(checkout.git_dir / STATE_FILE, Provisioned(port=state.port, setup_stamp=stamp))
        if not command:
            stand_in_for_virtualenvs(office.folder, checkout)
        lend_generated_hooks(office, checkout, progress)
    return variables(office.folder, worktree)
