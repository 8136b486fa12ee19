"""docs/CLEAN-TESTS.md, on real tmux, Paperclip, Pi and ocr, with a scripted model."""

import os
import re
import socket
from functools import partial

import pytest

from tests.support.clean import PANES, file_task, from_adopted_folder_to_merged_work, go_to, pane_pids, row
from tests.support.confined import assert_was_confined
from tests.support.model import commit, hang
from tests.support.sandbox import ROOT
from tests.support.terminal import tmux
from tests.support.waiting import DEADLINE

TITLES = ("Shell", "Board", "New task", "Agents", "Work", "Costs", "Project", "Repair")


def test_a_new_project_goes_from_a_folder_to_merged_work(unstarted_server, model, sandbox, terminal):
    folder = sandbox.repo("test-alpha")
    printed = sandbox.run(folder, "--new", "test-alpha").stdout.splitlines()
    assert re.fullmatch(r"project: test-alpha created \([-0-9a-f]{36}\)", printed[0])
    assert printed[1:] == [
        f"folder:  {folder}",
        "session: test-alpha",
        f"machine: {socket.gethostname()}",
        *(f"wrote    {folder}/.harness/{name}" for name in ("harness.toml", "check.sh", "NOTES.md")),
        "session: test-alpha (created; show it with: office attach test-alpha)",
        *(f"  {name:<8} created  {title}" for name, title in zip(PANES, TITLES, strict=True)),
        "workspaces in use: 8",
    ]
    terminal.office("attach", "test-alpha")
    from_adopted_folder_to_merged_work(terminal, sandbox, model, folder, "test-alpha")
    [task] = sandbox.json("-C", folder, "task", "list")
    assert (task["status"], task["merged"]) == ("done", True)
    assert len(sandbox.json("-C", folder, "task", "show", task["key"])["runs"]) == 1


def test_the_first_test_passes_with_only_a_claude_login(only_claude, company, model, sandbox, terminal):
    folder = sandbox.repo("test-alpha")
    terminal.office(folder, "--new", "--attach")
    from_adopted_folder_to_merged_work(terminal, sandbox, model, folder, "test-alpha")
    assert {request.path.rpartition("/")[2] for request in model.requests} == {"messages"}
    assert_was_confined(partial(sandbox.json, "-C", folder))  # Adoption on a terminal turns the sandbox on.


@pytest.mark.parametrize("harness_name", ["codex", "opencode"], indirect=True)
def test_and_with_only_the_login_of_another_harness(harness_name, company, model, sandbox, terminal):
    folder = sandbox.repo("test-alpha")
    terminal.office(folder, "--new", "--attach")
    from_adopted_folder_to_merged_work(terminal, sandbox, model, folder, "test-alpha")
    assert [agent["harness"] for agent in sandbox.json("-C", folder, "agent", "list")] == [harness_name]
    assert_was_confined(partial(sandbox.json, "-C", folder))


def test_an_existing_repository_joins_its_project_beside_another_office(
    company, api, model, sandbox, terminal
):
    alpha, beta = sandbox.repo("test-alpha"), sandbox.root / "code" / "test-beta"
    sandbox.run(alpha, "--new", "test-alpha")
    alpha_panes = pane_pids("test-alpha")
    sandbox.git(sandbox.root, "-c", "safe.directory=*", "clone", "-q", ROOT, beta)
    sandbox.git(beta, "switch", "-qC", "main")
    main = sandbox.git(beta, "rev-parse", "main")
    # Adoption tries the clone's check, which would be this whole suite.
    os.environ["PYTEST_ADDOPTS"] = "tests/base/test_text.py"
    workspace = {"sourceType": "local_path", "cwd": str(beta), "isPrimary": True}
    made = api.post(f"/companies/{company.id}/projects", {"name": "Beta", "workspace": workspace})

    adopted = sandbox.json(beta, "--project", "Beta", "--session", "test-beta")
    assert (adopted["project"]["id"], adopted["session"]) == (made["id"], "test-beta")
    assert sandbox.git(beta, "status", "--short", "--untracked-files=all").splitlines() == [
        f"?? .harness/{name}" for name in ("NOTES.md", "check.sh", "harness.toml")
    ]
    assert pane_pids("test-alpha") == alpha_panes

    terminal.office("attach", "test-beta", size=(200, 50))
    terminal.wait_for("no tasks in this project")
    go_to(terminal, "project")
    terminal.wait_for(str(beta))
    terminal.press(")")
    machine = re.escape(socket.gethostname())
    terminal.wait_for(*(re.compile(rf"{f}.*{machine}|{machine}.*{f}") for f in (alpha, beta)))

    title, thinking = "Add a line to README.md", hang()
    readme = (beta / "README.md").read_text()
    model.script(commit({"README.md": f"{readme}One more line.\n"}), thinking, when=title)
    file_task(terminal, title)
    assert thinking.reached.wait(2 * DEADLINE), terminal.screen()  # The set-up step installs its packages.
    go_to(terminal, "work")
    terminal.wait_for("README.md", "1 file", "+1 -0", "One more line.")

    go_to(terminal, "board")
    [task] = sandbox.json("-C", beta, "task", "list")
    sandbox.run("-C", beta, "task", "note", task["key"], "Not needed after all")
    terminal.press("c")
    terminal.wait_for(re.compile(rf"Cancel.*{task['key']}"))
    terminal.press("y")
    terminal.wait_for(re.compile(r"Done +1"), row(title, "gone"), "Not needed after all")
    shown = sandbox.json("-C", beta, "task", "show", task["key"])
    assert (shown["status"], [run["status"] for run in shown["runs"]]) == ("cancelled", ["cancelled"])
    assert sandbox.git(beta, "rev-parse", "main") == main

    for pane in tmux("list-panes", "-s", "-t", "=test-beta:", "-F", "#{pane_id}").split():
        tmux("respawn-pane", "-k", "-t", pane, "/bin/sh")
    assert sandbox.json(beta)["panes"] == {**dict.fromkeys(PANES, "replaced"), "shell": "adopted"}
    terminal.wait_for(row(title, "gone"))
    assert pane_pids("test-alpha") == alpha_panes
