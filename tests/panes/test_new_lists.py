"""Importing from New task, by keys in a real terminal."""

from office.tasks.lookup import list_tasks
from tests.support.remote import Hosted

ROWS = "ID\tTitle\tBlockers\tVerify\nb\tUse [/b] it\ta\tmake test\na\tMake it\t\t\n"


def test_a_pasted_list_a_file_and_github_are_shown_and_then_filed(office, sandbox, terminal):
    Hosted(sandbox, office.folder).github.issues = [{"number": 7, "title": "It crashes", "labels": ["bug"]}]
    (office.folder / "bad.csv").write_text("id,title,blockers\na,A,b\nb,B,a\n")
    terminal.office("pane", "new", cwd=office.folder)
    terminal.wait_for("● live")

    terminal.paste(ROWS)
    terminal.wait_for("File 2 tasks?", "Use [/b] it", "verify: make test")
    terminal.press("s")
    terminal.wait_for("Importing did not work", "model")
    terminal.press("Enter")
    terminal.wait_for("ID Title Blockers Verify")
    assert list_tasks(office) == []
    terminal.press("F2")
    terminal.wait_for("This form")
    terminal.press("Enter")
    terminal.wait_for("File 2 tasks?")
    terminal.press("y")
    terminal.wait_for("Filed 2 tasks", "what is to be done")
    make, use = sorted(list_tasks(office), key=lambda task: task.number)
    assert (make.state, use.waits_for, use.verify) == ("todo", [make.key], "make test")

    terminal.press("F2")
    terminal.wait_for("A file")
    terminal.type("\rbad.csv\r")
    terminal.wait_for("Nothing was filed.", "bad.csv, line 2: The blockers form a cycle")
    terminal.press("n")
    terminal.wait_gone("Nothing was filed.")
    terminal.press("F2")
    terminal.wait_for("A file")
    terminal.type("GitHub\rbug\r")
    terminal.wait_for("File 1 task?", "#7  It crashes")
    terminal.press("y")
    terminal.wait_for("Filed 1 task")

    terminal.paste(ROWS)
    terminal.wait_for("Nothing new to file.", "Already filed (2)")
    assert len(list_tasks(office)) == 3
