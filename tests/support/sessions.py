"""Offices for tests of tmux itself: adopted on paper, so their panes run but reach no Paperclip."""

import json
import uuid

import psutil

from office.base.clock import now
from office.records.offices import Binding, save_binding
from office.session import build, listing, liveness
from office.session.layout import PANES
from tests.support.terminal import tmux
from tests.support.waiting import wait_for

NAMES = [pane.name for pane in PANES]


def offline_office(sandbox, path="app", session=None, layout="windows"):
    folder, project_id = sandbox.repo(path), str(uuid.uuid4())
    session = build.free_name(folder, session or folder.name)
    options = {"project": folder.name, "project_id": project_id, "base": "main", "layout": layout}
    lines = [f"{name} = {json.dumps(value)}\n" for name, value in {"version": 1, **options}.items()]
    (folder / ".harness").mkdir()
    (folder / ".harness" / "harness.toml").write_text("".join(lines))
    save_binding(
        Binding(
            folder=str(folder),
            project_id=project_id,
            project_name=folder.name,
            company_id="c",
            adopted_at=now(),
            session=session,
        )
    )
    return folder


def pane(folder, name):
    return listing.require_session(folder).pane(name)


def pids(folder):
    return {state.name: state.pid for state in liveness.inspect(folder)}


def process(folder, name):
    """The pane's process, once it is past tmux's fork."""
    return psutil.Process(pids(folder)[name])


def pane_text(folder, name):
    return tmux("capture-pane", "-p", "-J", "-S", "-", "-t", pane(folder, name).id)


def wait_for_shell(folder):
    """Wait until Shell has become the user's shell, and that is through its start-up files."""
    word = uuid.uuid4().hex[:8]
    wait_for(lambda: "machine:" in pane_text(folder, "shell"), "Shell's box", every=0.05)
    tmux("send-keys", "-t", pane(folder, "shell").id, f"echo ready''{word}", "Enter")
    wait_for(lambda: f"ready{word}" in pane_text(folder, "shell"), "the shell's answer", every=0.05)


def windows(folder):
    """Each window's number and name, in order."""
    return list(
        {p.window_id: (p.window_index, p.window_name) for p in listing.require_session(folder).panes}.values()
    )


def outcomes(usual, **others):
    return dict.fromkeys(NAMES, usual) | others
