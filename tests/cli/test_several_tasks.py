from functools import partial

from office.tasks.lookup import get_task
from tests.support.model import close, say
from tests.support.tasks import change, unassigned


def test_verbs_take_several_keys_and_one_refusal_does_not_stop_the_rest(office, sandbox):
    run = partial(sandbox.json, "task", cwd=office.folder)
    one, two = (unassigned(office, name).key for name in ("One", "Two"))
    coded, rival = (change(office, name, {"a": f"{name}\n"}).key for name in ("Coded", "Rival"))

    assert run("cancel", one, "NO-1", status=1)["error"] == "no-such-task"
    assert get_task(office, one).status == "todo"
    assert [each["assignee"] for each in run("assign", one, two, "me")] == ["me", "me"]
    assert run("assign", one, "no")["assignee"] is None
    assert [each["error"] for each in run("assign", one, two, status=1)] == ["no-model", "no-model"]
    assert [each["error"] for each in run("retry", one, two, status=1)] == ["nothing-to-retry"] * 2

    refused, closed = run("close", coded, one, status=1)
    assert (refused["error"], closed["state"]) == ("not-closable", "closed")
    assert run("close", one)["state"] == "closed"

    assert {each["key"]: each["overlaps"] for each in run("list")}[coded] == [rival]
    assert run("show", coded)["overlaps"] == [rival]
    assert [each["state"] for each in run("cancel", two, rival)] == ["gone", "gone"]
    assert run("show", coded)["overlaps"] == []


def test_research_is_accepted_releases_its_dependent_and_needs_a_word_again_after_another_run(
    model, office, sandbox
):
    run = partial(sandbox.json, "task", cwd=office.folder)
    model.script(close("Use SQLite."), say("Finished."))
    research = run("new", "Which database?")["key"]
    after = run("new", "Use it", "--blocker", research, "--assign", "me")["key"]
    assert run("wait", research)["state"] == "nothing committed"

    assert run("close", research)["state"] == "closed"

    assert run("show", after)["state"] == "by hand"
    run("tell", research, "And why?")
    assert run("wait", research)["state"] == "nothing committed"
    assert run("show", after)["state"] == "by hand"
