"""The environment of a session's panes: the caller's, not that of whoever started the tmux server."""

import os
import re
from collections.abc import Mapping

from office.base.environment import without_paperclip
from office.base.paths import LOCATION_VARIABLES, typed_path
from office.harnesses.names import HARNESS_NAMES
from office.session.tmux import Command

# These describe the caller's own terminal or process. tmux and the shell set them anew.
_NOT_INHERITED = re.compile(
    r"TERM|TERM_PROGRAM.*|TMUX|TMUX_PANE|COLUMNS|LINES|PWD|OLDPWD|SHLVL|SHELL|_|OFFICE_(PROCESS_TREE.*|STARTING)"
)
_OF_HARNESSES = "|".join(f"{name.upper()}_" for name in HARNESS_NAMES)
# Left over in an old server, these would send a pane to other files, code or repositories than the command's.
_MISLEADING = re.compile(rf"(OFFICE_|PYTHON|GIT_|TEXTUAL|{_OF_HARNESSES}).*|NO_COLOR")
# tmux renews these whenever a terminal attaches, so the copy that a pane holds may be the older one.
_RENEWED = re.compile(r"DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|WINDOWID|KRB5CCNAME|SSH_.*")
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)


def environment_commands(
    session_id: str, shown: str, caller: Mapping[str, str] = os.environ
) -> list[Command]:
    """Make the session's environment the caller's. `shown` is the output of tmux's `show-environment`."""
    wanted = {
        name: value
        for name, value in without_paperclip(caller).items()
        if _NAME.fullmatch(name) and not _NOT_INHERITED.fullmatch(name)
    }
    if caller.get("TMUX", "").endswith(f",{session_id.lstrip('$')}"):
        wanted = {name: value for name, value in wanted.items() if not _RENEWED.fullmatch(name)}
    if caller.get("TERM") and not caller.get("TMUX"):  # A pane's own TERM is tmux's, whatever shows it.
        wanted["OFFICE_OUTER_TERM"] = caller["TERM"]
    for name in ("OFFICE_HOME", "OFFICE_RUNTIME"):
        if wanted.get(name, "").strip():  # Panes start in another working directory.
            wanted[name] = str(typed_path(wanted[name].strip()).absolute())
    present = dict.fromkeys(re.findall(rf"^({_NAME.pattern})=", shown, re.MULTILINE | re.ASCII), "")
    secret = present.keys() - without_paperclip(present).keys()
    unwanted = {*LOCATION_VARIABLES, *secret, *filter(_MISLEADING.fullmatch, present)} - wanted.keys()
    return [
        *(["set-environment", "-t", session_id, name, value] for name, value in wanted.items()),
        *(["set-environment", "-t", session_id, "-r", name] for name in sorted(unwanted)),
    ]
