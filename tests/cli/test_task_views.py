from office.tasks.filing import Draft, file_task
from tests.support.model import finish
from tests.support.tasks import change


def test_diff_and_open(office, sandbox):
    def run(*words, **options):
        return sandbox.run("task", *words, cwd=office.folder, **options)

    task = change(office, "Add notes", {"notes.txt": "one\x1b[2J\n"})
    assert "+++ b/notes.txt\n@@ -0,0 +1 @@\n+one␛[2J\n" in run("diff", task.key).stdout
    second = sandbox.commit(task.worktree, {"more.txt": "two\n"})
    (task.worktree / "left.txt").write_text("three\n")
    new = run("diff", task.key, "--new", "--stat")
    assert new.stdout == "more.txt  +1 -0  (new)\n" and "left.txt" in new.stderr
    assert "+three" in run("diff", task.key, "--uncommitted").stdout
    one = sandbox.json("task", "diff", task.key, "--commit", second[:8], cwd=office.folder)
    assert [file["path"] for file in one["files"]] == ["more.txt"] and len(one["commits"]) == 2
    assert "is not one commit" in run("diff", task.key, "--commit", "main", status=1).stderr

    assert run("open", task.key).stdout == f"{task.worktree}\n"
    shell = run("open", task.key, "--with", "shell", stdin="pwd; echo port $OFFICE_PORT")
    assert shell.stdout.startswith(f"{task.worktree}\nport ") and shell.stdout.split()[-1].isdecimal()
    assert "left.txt" in run("open", task.key, "--with", "editor", env={"EDITOR": "ls"}).stdout


def test_log(model, office, sandbox):
    model.script(*finish({"a.txt": "a\n"}))
    task = file_task(office, Draft(title="Write a"))
    followed = sandbox.run("task", "log", task.key, "--follow", cwd=office.folder).stdout
    assert "agent    Finished." in followed and "== succeeded; 2,000 in, 200 out; $0.009" in followed
    [run] = sandbox.json("task", "log", task.key, "--run", "last", cwd=office.folder)
    assert {"prompt", "tool-call", "tool-result", "text"} <= {entry["kind"] for entry in run["entries"]}
    assert sandbox.run("task", "log", task.key, "--raw", cwd=office.folder).stdout.startswith("{")
    assert (
        sandbox.json("task", "log", task.key, "--run", "zz", cwd=office.folder, status=1)["error"]
        == "no-such-run"
    )
