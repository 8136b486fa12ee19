"""Bringing an office's tmux session up, replacing what is wrong in it, and ending it."""

import os
import re
import shutil
from pathlib import Path
from typing import Literal, NamedTuple

from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.paths import office_state_dir, private_dir, state_dir
from office.base.text import one_line
from office.records.offices import all_bindings, find_binding
from office.session import desk, keys, listing, pasting, startup, tmux
from office.session.environment import environment_commands
from office.session.layout import NUMBERS, PANES, TITLES, pane_command
from office.session.listing import FOLDER_OPTION, PANE_OPTION, Session, find_session
from office.session.liveness import pane_state, running_in
from office.session.restored import is_restored_office, with_bare_shells_claimed
from office.session.status_line import label_commands, status_commands
from office.session.tmux import Command

Outcome = Literal["created", "adopted", "replaced"]

MAX_NAME_LENGTH = 100
_SESSION_OPTIONS = {
    "key-table": keys.TABLE,
    "mouse": "on",
    "base-index": "1",  # With the next one: tmux's own window keys have the numbers of the Alt keys.
    "renumber-windows": "off",
    "destroy-unattached": "off",
}
_HOW_IT_ENDED = "#{?pane_dead_signal, by signal #{pane_dead_signal},#{?pane_dead_status, with an error,}}"

OUTDATED = "The panes were started before office was upgraded, and still show what the older one would."


class Opened(NamedTuple):
    session: str
    created: bool
    panes: dict[str, Outcome]


def open_session(folder: Path, name: str, layout: str = "windows") -> Opened:
    """Start what is missing and replace what is wrong. A session that is up keeps the name that it has."""
    return _bring_up(folder, name, layout, afresh=False)


def reopen(folder: Path) -> Opened:
    """`open_session` for an adopted folder, with the name and layout that it was given."""
    return _bring_up(folder, None, None, afresh=False)


def rebuild(folder: Path) -> Opened:
    """Start all eight anew, the caller's own pane too. A shell that is running something is spared."""
    return _bring_up(folder, None, None, afresh=True)


def rename(folder: Path, wanted: str) -> None:
    if session := find_session(folder):
        tmux.live(["rename-session", "-t", session.id, "--", tmux.unformatted(free_name(folder, wanted))])


def follow_folder(old: Path, new: Path) -> None:
    """Give a moved folder's session to its new place. The caller may be running in it, so it is not ended."""
    if session := find_session(old):
        if not find_session(new):
            tmux.live(["set-option", "-t", session.id, FOLDER_OPTION, listing.folder_value(new)])
        elif not users_work(old):
            close(old)


def close(folder: Path) -> bool:
    """End the session, and say whether there was one."""
    if not (session := find_session(folder)):
        return False
    try:
        tmux.live(["kill-session", "-t", session.id])
    except OfficeError:
        if find_session(folder):
            raise
    return True


def users_work(folder: Path) -> list[str]:
    """What of the user's own `close` would end with the session."""
    if not (session := find_session(folder)):
        return []
    found = []
    for pane in session.panes:
        if pane.name in ("", "shell") and pane.id != os.environ.get("TMUX_PANE"):
            running = running_in(session, pane)
            if running or not pane.name:
                found.append(f"{running or 'a shell'} in window {one_line(pane.window_name)}")
    return found


def free_name(folder: Path, wanted: str) -> str:
    """`wanted` as tmux can keep it, numbered if another session or another office has it."""
    return _free_name(folder.resolve(), wanted, listing.sessions())


def head_start_marker(folder: Path) -> Path:
    """The file that `startup.VARIABLE` names."""
    return office_state_dir(folder) / "starting"


def clean_name(wanted: str) -> str:
    """tmux rewrites `.`, `:`, `\\` and `$` in a name, each version in its own way."""
    printable = "".join(sign if sign.isprintable() else "_" for sign in wanted.strip())
    return re.sub(r"[.:\\$]", "_", printable)[:MAX_NAME_LENGTH].strip() or "office"


def _free_name(folder: Path, wanted: str, sessions: list[Session]) -> str:
    taken = {s.name for s in sessions if s.folder != folder and not is_restored_office(s, folder)}
    taken |= {other.session for other in all_bindings() if Path(other.folder) != folder}
    name = clean_name(wanted)
    numbered = (f"{name[: MAX_NAME_LENGTH - 5]}-{number}" for number in range(2, len(taken) + 3))
    return next(candidate for candidate in (name, *numbered) if candidate not in taken)


def _bring_up(folder: Path, name: str | None, layout: str | None, afresh: bool) -> Opened:
    folder = folder.resolve()
    if not folder.is_dir():
        raise OfficeError(
            "no-folder", f"{folder} is gone.", "If it has moved, run `office` in its new place."
        )
    with locked(state_dir() / "tmux.lock", "opening a tmux session"):
        sessions = listing.sessions()
        session = find_session(folder, sessions)
        layout = layout or _configured_layout(folder) or (session and session.layout) or "windows"
        if not session:
            name = _free_name(folder, name or _recorded_name(folder), sessions)
            session = next((s for s in sessions if s.name == name), None)  # Only a restored one of ours.
        created = session is None
        if session:
            shown = tmux.run(*_settings_queries(), ["show-environment", "-t", session.id])
        else:
            session, shown = _new_session(folder, name or "")
        session = with_bare_shells_claimed(session)
        panes = {pane.name: _outcome(session, pane.name, folder, afresh) for pane in PANES}
        commands = _pane_commands(session, folder, panes, land_on_board=created or not session.folder)
        tmux.run_script(
            [tmux.line(*_session_commands(session, folder, shown), *commands), *keys.key_table(shown)]
        )
        if "desk" in (layout, session.layout) and (
            moves := desk.arrange(listing.require_session(folder), layout)
        ):
            tmux.run(*moves)
    return Opened(session.name, created, dict.fromkeys(panes, "created") if created else panes)


def _recorded_name(folder: Path) -> str:
    if binding := find_binding(folder):
        return binding.session
    raise OfficeError("not-adopted", f"{folder} is not an office.", "Run `office --new` in the folder.")


def _configured_layout(folder: Path) -> str | None:
    try:
        from office.config import project

        return project.load(folder).layout
    except OfficeError:
        return None  # A broken file must not keep Repair, which names the fault, off the screen.
    except (ImportError, AttributeError):
        return None  # After an upgrade, R in an older pane loads this beside its own old modules.


def _settings_queries() -> list[Command]:
    return [keys.LIST_USER_KEYS, *pasting.LIST_PREFIXES, ["show-environment", "-g"]]


def _new_session(folder: Path, name: str) -> tuple[Session, str]:
    """A session with one ended pane, since its environment can be set only once it exists."""
    columns, rows = shutil.get_terminal_size()
    size = ["-x", str(max(columns, 20)), "-y", str(max(rows - 1, 5))]
    # A command without a target would act on the caller's own session, and the id is not known yet.
    draft = f"office-{os.urandom(6).hex()}"
    place, target = ["-s", draft, "-c", tmux.unformatted(str(folder))], ["-t", f"={draft}:"]
    options = {FOLDER_OPTION: listing.folder_value(folder), **_SESSION_OPTIONS}
    output = tmux.run(
        ["new-session", "-d", *size, *place, "-n", TITLES["shell"], "/bin/sh", "-c", ":"],
        ["set-option", "-p", *target, "remain-on-exit", "on"],
        ["set-option", "-p", *target, PANE_OPTION, "shell"],
        *(["set-option", *target, option, value] for option, value in options.items()),
        ["move-window", "-r", *target],
        ["rename-session", *target, "--", tmux.unformatted(name)],
        listing.LIST_PANES,
        *_settings_queries(),
    )
    session = listing.require_session(folder, listing.parse(output))
    return session._replace(panes=[session.panes[0]._replace(dead=True)]), output


def _outcome(session: Session, name: str, folder: Path, afresh: bool) -> Outcome:
    if not (pane := session.pane(name)):
        return "created"
    if not pane_state(session, name, folder).ok:
        return "replaced"
    return "replaced" if afresh and not (name == "shell" and running_in(session, pane)) else "adopted"


def _session_commands(session: Session, folder: Path, shown: str) -> list[Command]:
    options = {FOLDER_OPTION: listing.folder_value(folder), **_SESSION_OPTIONS}
    return [
        *(["set-option", "-t", session.id, option, value] for option, value in options.items()),
        pasting.guess_command(session.id, shown),
        *environment_commands(session.id, shown),
        *status_commands(session.id),
    ]


def _pane_commands(
    session: Session, folder: Path, outcomes: dict[str, Outcome], land_on_board: bool
) -> list[Command]:
    taken = {pane.window_index for pane in session.panes}
    commands: list[Command] = []
    in_turn = ["-e", f"{startup.VARIABLE}={_head_start(folder)}"] if land_on_board else []
    for name in sorted(outcomes, key=lambda name: name != "board"):
        start = ["-c", tmux.unformatted(str(folder)), *in_turn, *pane_command(name, folder)]
        if pane := session.pane(name):
            target = pane.id
            if outcomes[name] == "replaced":
                commands.append(["respawn-pane", "-k", "-t", target, *start])
        else:
            target = f"{session.id}:{desk.free_index(NUMBERS[name], taken)}"
            commands.append(["new-window", "-d", "-t", target, "-n", TITLES[name], *start])
        commands += _pane_options(target, name)
        if name == "board" and land_on_board:
            commands += [["select-window", "-t", target], ["select-pane", "-t", target]]
    return commands


def _head_start(folder: Path) -> Path:
    marker = head_start_marker(folder)
    private_dir(marker.parent)
    marker.touch()
    return marker


def _pane_options(target: str, name: str) -> list[Command]:
    ended = f"#[reverse] {TITLES[name]} has ended{_HOW_IT_ENDED}. Press Enter to start it again. #[default]"
    options = {
        PANE_OPTION: name,
        "remain-on-exit": "on",
        "remain-on-exit-format": ended,
        "allow-rename": "off",
    }
    return [
        # -q: tmux 3.2 has no remain-on-exit-format.
        *(["set-option", "-q", "-p", "-t", target, option, value] for option, value in options.items()),
        *label_commands(target, name),
    ]
