"""What is offered when a task is for an agent that has no model."""

import os
import sys
from collections.abc import Callable

from office.base.errors import OfficeError
from panes.shared.app import PaneApp
from panes.shared.dialogs import Choice
from panes.shared.suspend import run_program
from panes.shared.theme import WARN


def offer_a_way(app: PaneApp, error: OfficeError, assign: Callable[[str], None], wanted: str) -> None:
    """Offer to sign in and assign `wanted` again, or to assign `me` or `no`."""

    def sign_in() -> None:
        login = [sys.executable, "-P", "-m", "office", "-C", str(app.folder), "agent", "login"]
        if run_program(app, login, env=os.environ) == 0:
            assign(wanted)
        else:
            app.say("The sign-in did not finish. `office agent login` in Shell shows why.", WARN)

    choices = [
        Choice(sign_in, "sign in", "to a model provider, then start the task"),
        Choice(lambda: assign("me"), "me", "do it by hand, in its own worktree"),
        Choice(lambda: assign("no"), "nobody", "leave it on the board for later"),
    ]
    app.pick("No run was started", choices, lambda way: way(), message=error.message)
