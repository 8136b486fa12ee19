from functools import partial
from pathlib import Path

from tests.support.tasks import change

FIELDS = {"id", "key", "title", "description", "status", "merged", "worktree", "branch", "base"}


def test_a_task_from_filing_to_cancelling_by_commands_alone(office, sandbox):
    run, ask = (partial(call, cwd=office.folder) for call in (sandbox.run, sandbox.json))
    assert run("task", "list").stdout == "no tasks in this project\n"
    title = "Fix \x1b[31m$(this)"
    new = ask("task", "new", title, "--description", "-", "--assign", "no", stdin="\ufeffC:\\new\r\nline")
    assert set(new) >= FIELDS
    assert (new["title"], new["description"], new["worktree"]) == (title, "C:\\new\nline", None)
    key = new["key"]
    assert "Fix ␛[31m$(this)" in run("task", "list").stdout

    worktree = Path(ask("task", "take", key)["worktree"])
    sandbox.commit(worktree, {"a.txt": "a\n"})
    assert sandbox.json("task", "wait", key, cwd=worktree)["state"] == "ready to merge"
    second = ask("task", "new", "Then", "--blocker", key, "--assign", "me")["key"]
    assert ask("task", "wait", second, "--timeout", "0", status=1)["error"] == "timeout"
    assert ask("task", "edit", key, "--priority", "low")["priority"] == "low"
    run("task", "note", key, "Seen twice")
    assert "Seen twice" in sandbox.run("-C", office.folder, "task", "show", key).stdout

    assert ask("task", "cancel", key)["status"] == "cancelled"
    assert [task["key"] for task in ask("task", "list", "--needs-you")] == [second]
    assert ask("task", "show", "NOPE-1", status=1)["error"] == "no-such-task"


def test_options_are_read_and_changed(office, sandbox):
    ask = partial(sandbox.json, cwd=office.folder)
    assert ask("config", "set", "check", "make test") == {"check": "make test"}
    assert ask("config", "set", "copy", ".env, .env.local") == {"gate.copy": [".env", ".env.local"]}
    assert "main" in ask("config", "set", "base", "mian", status=1)["fix"]
    assert ask("config", "get", "base") == "main"
    (office.folder / ".harness" / "harness.toml").write_text("version = 1\nbsae = 'main'\n")
    assert ask("task", "list", status=1)["error"] == "bad-config"


def test_a_merge_by_hand_is_seen_and_work_after_it_is_not_called_merged(office, sandbox):
    task = change(office, "Mine", {"a.txt": "a\n"})
    sandbox.git(office.folder, "merge", "-q", task.branch)
    assert sandbox.json("task", "wait", task.key, cwd=office.folder)["merged"] is True
    sandbox.commit(task.worktree, {"b.txt": "b\n"})
    shown = sandbox.json("task", "show", task.key, cwd=office.folder)
    assert (shown["merged"], shown["state"]) == (False, "ready to merge")


def test_a_token_from_standard_input_is_checked_before_it_is_stored(shared_server, sandbox):
    stored = sandbox.office_home / "data" / "tokens.json"
    login = partial(sandbox.json, "login", shared_server.url, "--with-token")
    assert login(stdin="pcp_board_wrong\n", status=1)["error"] == "unauthorized"
    assert not stored.exists()
    assert login(stdin=f"{shared_server.token}\n")["admin"] is True
    assert stored.stat().st_mode & 0o777 == 0o600
