import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from office.base.errors import OfficeError
from office.session import build, listing, liveness
from office.session.layout import PANES, pane_command
from tests.support.sessions import (
    NAMES,
    offline_office,
    outcomes,
    pane,
    pane_text,
    pids,
    process,
    wait_for_shell,
    windows,
)
from tests.support.terminal import tmux
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("terminal")]


def states(folder):
    return {state.name: state.state for state in liveness.inspect(folder)}


def test_only_the_right_process_is_adopted(sandbox):
    folder, other = offline_office(sandbox), offline_office(sandbox, "other")
    assert states(folder) == outcomes("missing")

    assert build.open_session(folder, "app") == ("app", True, outcomes("created"))
    assert windows(folder) == [(number, title) for number, (_, title) in enumerate(PANES, 1)]
    assert tmux("display", "-p", "-t", "=app:", "#{@office_pane}") == "board\n"
    first = pids(folder)
    assert build.open_session(folder, "app") == ("app", False, outcomes("adopted"))
    assert pids(folder) == first

    tmux("respawn-pane", "-k", "-t", pane(folder, "board").id, "sh", "-i")
    tmux("respawn-pane", "-k", "-t", pane(folder, "new").id, *pane_command("new", other))
    tmux("respawn-pane", "-k", "-t", pane(folder, "agents").id, *pane_command("costs", folder))
    tmux("respawn-pane", "-k", "-t", pane(folder, "shell").id, "cat", "-")
    tmux("kill-pane", "-t", pane(folder, "costs").id)
    os.kill(first["work"], signal.SIGKILL)
    wrong = {"board": "other", "new": "other", "agents": "other", "work": "dead", "costs": "missing"}
    wait_for(lambda: states(folder) == outcomes("live", **wrong), lambda: states(folder))

    mended = dict.fromkeys(wrong, "replaced") | {"costs": "created"}
    assert build.open_session(folder, "app").panes == outcomes("adopted", **mended)
    assert states(folder) == outcomes("live")
    assert [title for _, title in windows(folder)] == [title for _, title in PANES]


def test_rebuild_spares_a_busy_shell_and_the_users_own_panes(sandbox):
    folder = offline_office(sandbox)
    build.reopen(folder)
    tmux("new-window", "-d", "-t", "=app:", "-n", "logs", "cat", "-")
    tmux("split-window", "-d", "-t", pane(folder, "board").id, "cat", "-")
    own = [p.pid for p in listing.require_session(folder).panes if not p.name]
    wait_for_shell(folder)
    before = pids(folder)

    assert sandbox.json("rebuild", cwd=folder)["panes"] == outcomes("replaced")
    assert not set(before.values()) & set(pids(folder).values())

    wait_for_shell(folder)
    shell = process(folder, "shell")
    tmux("send-keys", "-t", pane(folder, "shell").id, "sleep 600 &", "Enter")
    wait_for(lambda: [child for child in shell.children() if child.name() == "sleep"], "the job")
    assert build.rebuild(folder).panes == outcomes("replaced", shell="adopted")
    assert pids(folder)["shell"] == shell.pid
    assert [p.pid for p in listing.require_session(folder).panes if not p.name] == own

    refusal = sandbox.json("close", cwd=folder, status=1)
    assert refusal["error"] == "needs-confirmation"
    assert "sleep 600 in window Shell" in refusal["message"] and "in window logs" in refusal["message"]
    assert sandbox.json("close", "--yes", cwd=folder) == {"session": "app", "closed": True}
    assert sandbox.json("close", cwd=folder) == {"session": None, "closed": False}


def test_sessions_of_others_are_never_taken_over_or_killed(sandbox):
    first, second = offline_office(sandbox, "a/test"), offline_office(sandbox, "b/test")
    strange = sandbox.root / "line\nbreak"
    strange.mkdir()
    tmux("new-session", "-d", "-s", "test", "-n", "Board", "-c", first, "sh", "-i")
    tmux("new-session", "-d", "-s", "test-alpha", "-c", strange, "sh", "-i")

    def foreign():
        return [(s.name, [(p.pid, p.name) for p in s.panes]) for s in listing.sessions() if not s.folder]

    before = foreign()
    assert not build.close(first)
    assert (build.reopen(first).session, build.reopen(second).session) == ("test-3", "test-2")
    tmux("rename-session", "-t", "=test-3:", "mine now")
    assert build.reopen(first) == ("mine now", False, outcomes("adopted"))
    build.rename(first, "test")
    assert listing.require_session(first).name == "test-3"

    assert build.close(first)
    assert [session.folder for session in listing.sessions() if session.folder] == [second]
    assert foreign() == before


def test_names_and_folders_stay_text(sandbox):
    name = "-v1.2: C#Sharp #(touch ran) #[x] é日;"
    folder = offline_office(sandbox, name)
    (sandbox.root / "link").symlink_to(folder)
    os.environ["LC_ALL"] = "C"

    assert build.open_session(sandbox.root / "link", name).session == "-v1_2_ C#Sharp #(touch ran) #[x] é日;"
    assert build.open_session(folder, name).panes == outcomes("adopted")
    assert process(folder, "board").cwd() == str(folder)
    wait_for_shell(folder)
    assert f"project: {name}" in pane_text(folder, "shell")
    assert not list(sandbox.root.rglob("ran")) and not os.path.lexists("ran")

    shutil.rmtree(folder)
    with pytest.raises(OfficeError, match="is gone"):
        build.reopen(folder)
    assert sandbox.json("-C", folder, "close")["closed"]


def test_panes_get_the_callers_environment_on_a_server_started_earlier(sandbox, monkeypatch):
    folder = offline_office(sandbox)
    stale = {"OFFICE_HOME": "/stale", "XDG_DATA_HOME": "/stale", "PAPERCLIP_API_KEY": "old", "EDITOR": "ed"}
    with monkeypatch.context() as earlier:
        for name, value in stale.items():
            earlier.setenv(name, value)
        tmux("new-session", "-d", "-s", "earlier", "cat", "-")
    untouched = tmux("show-environment", "-g")
    os.environ.update({"PAPERCLIP_API_KEY": "new", "EDITOR": "vi -c 'a;b' $x\n~"})

    build.reopen(folder)
    for name in NAMES[1:]:
        found = process(folder, name).environ()
        assert (found["OFFICE_HOME"], found["EDITOR"]) == (str(sandbox.office_home), os.environ["EDITOR"])
        assert not found.keys() & {"XDG_DATA_HOME", "PAPERCLIP_API_KEY"}
    assert tmux("show-environment", "-g") == untouched


def test_racing_commands_open_one_session_whose_server_holds_no_token(sandbox):
    folder = offline_office(sandbox)
    os.environ["PAPERCLIP_API_KEY"] = "a-secret-token"
    with ThreadPoolExecutor() as pool:
        opened = list(pool.map(build.reopen, [folder] * 4))
    assert sorted(result.created for result in opened) == [False, False, False, True]
    assert [len(session.panes) for session in listing.sessions()] == [8]
    assert "a-secret-token" not in tmux("show-environment", "-g") + tmux("show-environment", "-t", "=app:")


def test_a_session_restored_as_bare_shells_is_recognised(sandbox):
    folder = offline_office(sandbox)
    # What tmux-resurrect restores: names and working directories, but no option and no program.
    tmux("new-session", "-d", "-s", "app", "-n", "Shell", "-c", folder, "sh", "-i")
    for _, title in PANES[1:]:
        tmux(
            "new-window",
            "-t",
            "=app:",
            "-n",
            title,
            "-c",
            folder,
            *(["cat", "-"] if title == "Costs" else ["sh", "-i"]),
        )
    busy = tmux("display", "-p", "-t", "=app:Costs", "#{pane_pid}")

    assert build.reopen(folder) == ("app", False, outcomes("replaced", shell="adopted", costs="created"))
    assert states(folder) == outcomes("live")
    assert [p.pid for p in listing.require_session(folder).panes if not p.name] == [int(busy)]


def test_without_tmux_the_next_step_is_named(sandbox):
    folder = offline_office(sandbox)
    bare = {"PATH": str(sandbox.bin), "OFFICE_RUNTIME": str(sandbox.root / "none")}
    assert sandbox.json("rebuild", cwd=folder, env=bare, status=1)["error"] == "no-tmux"
