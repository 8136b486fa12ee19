from office.records.offices import forget_binding
from office.status.overview import Item, Survey, offices, other_projects
from office.tasks.filing import Draft, file_task
from tests.support.model import hang
from tests.support.panes import unreachable
from tests.support.waiting import wait_for


def test_without_offices_ls_says_how_to_make_one(sandbox):
    assert sandbox.json("ls") == []
    assert "--new" in sandbox.run("ls").stdout


def test_a_run_is_seen_in_any_project_and_an_absent_server_is_never_zero(sandbox, model, office):
    other = sandbox.adopt(sandbox.repo("other"))
    model.script(hang())
    task, survey = file_task(office, Draft(title="Think")), Survey()
    running = (Item(task.key, "Think", "Builder"),)
    wait_for(lambda: [row.running for row in survey.look(offices())] == [running, ()], "the run")

    with unreachable():
        listed = sandbox.json("ls")
        assert [(row["running"], row["needs_you"]) for row in listed] == [(None, None)] * 2
        assert "office server start" in listed[0]["problem"]
        assert sandbox.run("ls").stdout.splitlines()[1].split()[3:5] == ["?", "?"]

    forget_binding(office.folder)
    (found,) = other_projects(other, offices())
    assert (found.state, found.folder, found.needs_you) == ("not adopted", str(office.folder), None)
    assert [item.key for item in found.running] == [task.key]
