"""An agent ends its turn with the task open. Whatever started that turn, one reminder follows."""

from office.agents.logs import RunLog
from office.paperclip import issues
from office.status.detail import load_detail
from office.tasks import actions
from office.tasks.answers import answer
from office.tasks.lookup import get_task
from office.tasks.own_words import FROM_OFFICE
from office.tasks.state import State
from tests.support.model import ask, call, close, commit, fail, finish, hang, say
from tests.support.reviews import is_review
from tests.support.runs import after_a_sweep, rest, start, statuses
from tests.support.tasks import change, merge, shown
from tests.support.waiting import DEADLINE


def turns(model, title):
    """The prompts that were paid for."""
    return [
        each.prompt for each in model.requests if title in each.prompt and not (each.turn or is_review(each))
    ]


def first_turn_of(title):
    return lambda request: title in request.prompt and len(request.prompts) == 1


def test_one_labelled_reminder_follows_and_the_task_then_rests(model, office, sandbox):
    blocker = change(office, "Blocker", {"blocker.txt": "b\n"})
    merge(office, blocker.key)
    model.script(say("That is all."))
    model.script(commit({"a.txt": "a\n"}), say("Committed."), when=first_turn_of("Forgetful"))
    model.script(ask("Which colour?", "red"), say("Waiting."), when=first_turn_of("Answered"))
    model.script(*finish({"b.txt": "b\n"}), when=first_turn_of("Told"))
    model.script(call("mcp__office__set_status", status="blocked", comment="No key."), when="Stuck")
    forgetful, stuck = (start(office, title, blockers=(blocker.key,)) for title in ("Forgetful", "Stuck"))
    answered, told = start(office, "Answered"), start(office, "Told")
    answer(office, rest(office, answered), ["red"])
    actions.tell(office, rest(office, told), "More.")
    expected = [(forgetful, State.READY, 2), (answered, State.STOPPED, 3), (told, State.READY, 3)]
    assert [rest(office, task).state for task, _, _ in expected] == [state for _, state, _ in expected]

    after_a_sweep(office)

    for task, state, runs in expected:
        now, thread = shown(office, task.id), load_detail(office, task.key).thread
        paid = turns(model, task.title)
        assert (now.state, statuses(now), len(paid)) == (state, ["succeeded"] * runs, runs), task.title
        assert "## office wrote\n\nYour turn ended with the task still open" in paid[-1]
        assert "The person wrote" not in paid[-1] and FROM_OFFICE not in paid[-1]
        assert [(each.kind, each.author) for each in thread if each.kind not in ("person", "agent")] == [
            ("office", "office")
        ]
        assert "office started this run" in RunLog(office, now.last_run.id).read_all().entries[0].text
    assert (rest(office, stuck).reason, len(turns(model, "Stuck"))) == ("the agent is blocked: No key.", 1)
    said = sandbox.run("task", "show", told.key, cwd=office.folder).stdout
    assert "\noffice, " in said and "Paperclip" not in said and FROM_OFFICE not in said

    model.script(*finish({"c.txt": "c\n"}))
    resumed = [actions.retry(office, answered), actions.tell(office, forgetful, "Close it.")]
    assert [rest(office, task).status for task in resumed] == ["done", "done"]


def test_a_prod_of_paperclips_reaches_no_model(model, office):
    model.script(say("That is all."))
    task = rest(office, start(office))
    prod = {"source": "automation", "reason": "issue_continuation_needed", "payload": {"issueId": task.id}}

    office.api.post(f"/agents/{task.agent_id}/wakeup", prod)

    task = rest(office, actions.once_woken(office, task))
    assert (task.state, task.status, len(statuses(task))) == (State.STOPPED, "blocked", 3)
    assert len(model.requests) == 2
    assert "no model was called" in RunLog(office, task.last_run.id).read_all().entries[0].text


def test_a_message_that_came_meanwhile_takes_the_reminders_place(harness_name, model, office):
    model.script(waiting := hang(), say("That is all."))
    model.script(close(), when="Also this.")
    task = start(office)
    assert waiting.reached.wait(DEADLINE)
    issues.add_comment(office.api, task.id, "Also this.", task.id)
    waiting.release()

    task = rest(office, task)

    assert (task.status, len(statuses(task))) == ("done", 2)
    assert "office" not in [each.kind for each in load_detail(office, task.key).thread]


def test_a_run_that_fails_after_an_answer_is_not_repeated(model, office):
    model.script(fail(401))
    model.script(ask("Which colour?", "red"), say("Waiting."), when=first_turn_of("Answered"))
    task = rest(office, answer(office, rest(office, start(office, "Answered")), ["red"]))

    after_a_sweep(office)

    task = get_task(office, task.id)
    assert (task.state, statuses(task)) == (State.FAILED, ["failed", "succeeded"])
