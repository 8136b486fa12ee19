from functools import partial
from pathlib import Path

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
